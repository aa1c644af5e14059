# Names and units of products that do not follow CMIP. The `products` section of a config adds to this table.
CAM:
  variables:
    tas: [{name: TREFHT}]
    ts: [{name: TS}]
    pr: [{name: PRECT}, {name: [PRECC, PRECL]}]
    psl: [{name: PSL}]
    sfcWind: [{name: WSPDSRFAV}, {name: U10, exact: true}]  # ERA5's u10 is one component.
    sftlf: [{name: LANDFRAC, units: "1", replaces: [fraction, unitless]}]
ECHAM:
  variables:
    tas: [{name: temp2}]
    ts: [{name: tsurf}]
HadCRUT-members:
  match: '^HadCRUT[._][45][._].*anomalies[._](?P<member>\d+)\.nc$'
HadCRUT-grids:
  variables:
    tas: [{name: tas_mean}, {name: temperature_anomaly, anomaly: true}]
ERA5:
  variables:
    tas: [{name: t2m}, {name: 2t}, {name: VAR_2T}]
    ts: [{name: skt}]
    psl: [{name: msl}]
    sfcWind: [{name: si10}]
    # Monthly means hold the accumulation of one day, and shorter steps that of one hour, however far apart they are.
    pr:
      - {name: tp, units: m day-1, step: month, replaces: m}
      - {name: tp, units: m hour-1, step: hour, replaces: m, accumulated: true}
      - {name: mtpr, accumulated: true}
      - {name: avg_tprate, accumulated: true}
    clt: [{name: tcc, units: "1", replaces: ["(0 - 1)", "~"]}]
    ta: [{name: t}]
    hur: [{name: r}]
    hus: [{name: q}]
    wap: [{name: w}]
    va: [{name: v}]
    rsdt: [{name: tisr, units: J m-2 day-1, step: month, replaces: [J m**-2, J m-2]}, {name: mtdwswrf}, {name: avg_tdswrf}]
    rlut:
      - {name: ttr, units: J m-2 day-1, step: month, replaces: [J m**-2, J m-2], factor: -1}
      - {name: mtnlwrf, factor: -1}
      - {name: avg_tnlwrf, factor: -1}
HadISST and ERSST:
  variables:
    tos: [{name: sst}]
    ts: [{name: sst}]
CERES-EBAF:
  variables:
    rsdt: [{name: solar_mon}]
    rsut: [{name: toa_sw_all_mon}]
    rsutcs: [{name: toa_sw_clr_c_mon}, {name: toa_sw_clr_mon}, {name: toa_sw_clr_t_mon}]
    rlut: [{name: toa_lw_all_mon}]
GPCP and GPCC:
  variables:
    pr: [{name: precip}]
GISTEMP grids:
  variables:
    tas: [{name: tempanomaly, anomaly: true}]
NOAAGlobalTemp grids:
  variables:
    tas: [{name: anom, anomaly: true, exact: true}]
NOAA PSL:
  match: '^air\.(mon\.anom|2x2|2m|sig995)'
  variables:
    tas: [{name: air}]
Berkeley Earth grids:
  match: '^(Land_and_Ocean|\w+_TAVG)_'
  variables:
    tas: [{name: temperature, anomaly: true}]
Berkeley Earth maxima:
  match: '_TMAX_'
  variables:
    tasmax: [{name: temperature, anomaly: true}]
Berkeley Earth minima:
  match: '_TMIN_'
  variables:
    tasmin: [{name: temperature, anomaly: true}]
Berkeley Earth renamed:
  match: '^(?!.*_TM(AX|IN)_).*\.nc4?$'
  variables:
    tas: [{name: temperature, exact: true}]
CRU TS and E-OBS:
  variables:
    tas: [{name: tmp, exact: true}, {name: tg}]
    tasmax: [{name: tmx, exact: true}, {name: tx}]
    tasmin: [{name: tmn, exact: true}, {name: tn}]
    pr: [{name: pre, exact: true}, {name: rr}]
    psl: [{name: pp}]
    sfcWind: [{name: fg}]
ISCCP:
  variables:
    clt: [{name: cltisccp}]
CMIP5:
  variables:
    siconc: [{name: sic}]
