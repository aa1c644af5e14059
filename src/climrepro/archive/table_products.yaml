# Products that are published as tables. The keys are those of products.yaml, and docs/tables.md lists the files.
HadCRUT:
  match: '^HadCRUT'
  anomaly: true
  headerless_columns: 12
HadCRUT-names:
  variables:
    tas: [{name: Anomaly}]
  ignore_columns: ['confidence limit', '^fraction of area', 'uncertainty']
CRU-text:
  table:
    # A year of values with three decimals, and the same year's coverage in whole percent.
    signature: '\A\s*(\d{4})( +-?\d*\.\d{3}){13} *\n\s*\1( +\d+){12,13} *$'
    columns: &months [year, Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec]
    coverage_rows: true
    variables: {HadSST: tos}
    units: degC
    missing: [-9.999]
    anomaly: true
CRU-countries:
  table:
    signature: '^Climatic Research Unit Country File'
    variables:
      'parameter = Mean Temp': tas
      'parameter = Max\w* Temp': tasmax
      'parameter = Min\w* Temp': tasmin
      'parameter = Precip': pr
      'parameter = Cloud': clt
      '': other
    anomaly: false
GISTEMP-text:
  table:
    signature: '(?s)Temperature (Index|Anomalies) in 0\.01 degrees Celsius.*^Year +Jan +Feb'
    columns: [year, Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec, J-D]
    units: degC
    factor: 0.01
    anomaly: true
GISTEMP-zones-text:
  table:
    signature: '(?s) in \.?0?\.?01 degrees Celsius.*^Year +Glob +NHem +SHem'
    columns: [year, Glob, NHem, SHem]
    use: Glob
    units: degC
    factor: 0.01
    anomaly: true
GISTEMP-graph-text:
  table:
    signature: '^Year +No_Smoothing +Lowess\(5\)\s*$'
    columns: [year, No_Smoothing, Lowess(5)]
    units: degC
    anomaly: true
GISTEMP-csv:
  table:
    signature: '^"?Year\W+(Jan\W.*\WDec\W+J-D\b|Glob\W+NHem\W+SHem\W|No_Smoothing\W+Lowess)'
    use: Glob
    units: degC
    anomaly: true
Berkeley-monthly:
  table: &berkeley
    signature: '^% *Year, +Month, +Anomaly, +Unc\.'
    columns: [year, month, Monthly Anomaly]
    until: '^%.* with Sea Ice Temperature Inferred from Water'
    variables: {TMAX: tasmax, TMIN: tasmin}
    units: degC
    anomaly: true
    note: Berkeley Earth's first series was read; where there are two, it has air temperature over sea ice
Berkeley-annual:
  table:
    <<: *berkeley
    signature: '^% *Year, +Annual Anomaly, +Annual Unc\.'
    columns: [year, Annual Anomaly]
NOAAGlobalTemp-monthly:
  match: 'aravg\.mon\.'
  table: &noaa
    signature: '\A\s*\d{4} '
    columns: [year, month, value]
    variables: {'aravg\.\w+\.ocean\.': tos}
    units: K
    missing: [-999]
    anomaly: true
NOAAGlobalTemp-annual:
  match: 'aravg\.ann\.'
  table:
    <<: *noaa
    columns: [year, value]
ERSST-Nino:
  table:
    signature: '^ *YR +MON +NINO1\+2 +ANOM +NINO3 +ANOM +NINO4 +ANOM +NINO3\.4 +ANOM'
    columns: [year, month, NINO1+2, NINO1+2 ANOM, NINO3, NINO3 ANOM, NINO4, NINO4 ANOM, NINO3.4, NINO3.4 ANOM]
    variables: {'': tos}
    units: degC
    anomaly: false
