# The four events of Bevacqua et al. (2023). The paper does not publish its regions: these are approximations.
hot_dry:
  title: Hot-dry seasons
  drivers:
    - {variable: tas, period: warm season, tail: high, percentile: 90}
    - {variable: pr, period: warm season, tail: low, percentile: 10}
  region: SAS
precipitation_wind:
  title: Precipitation-wind days
  drivers:
    # Twice a year: 100 (1 - 2/365).
    - {variable: pr, period: day, tail: high, percentile: 99.45205479452055}
    - {variable: sfcWind, period: day, tail: high, percentile: 99.45205479452055}
  region: {lat: [37, 42], lon: [-9.5, -6.2]}
  storyline_months: DJF
drought:
  title: Three-year droughts
  drivers:
    - {variable: mrso, period: year, tail: low, percentile: 20}
  consecutive_years: 3
  region: CNA
breadbaskets:
  title: Soybean-region droughts
  drivers:
    - {variable: mrso, period: year, tail: low, percentile: 25}
  across:
    USA: {lat: [36, 47], lon: [-100, -82]}
    Brazil: {lat: [-30, -10], lon: [-58, -46]}
    Argentina: {lat: [-38, -30], lon: [-65, -58]}
    China: {lat: [32, 50], lon: [113, 132]}
    India: {lat: [17, 26], lon: [73, 82]}
