# Names and units of products that do not follow CMIP. The `products` section of a config adds to this table.
CESM1-LE:
  match: '^b\.e\d+\.(?P<experiment>\w+)\.f\w+\.(?P<member>\d{3})\.cam\.h\d\.(?P<variable>\w+)\.(?P<dates>\d+-\d+)\.nc$'
  model: CESM1-CAM5
  experiments: {B20TRC5CNBDRD: historical, BRCP85C5CNBDRD: rcp85, B1850C5CN: piControl}
CAM:
  variables:
    tas: [{name: TREFHT}]
    ts: [{name: TS}]
    pr: [{name: PRECT}, {name: [PRECC, PRECL]}]
    psl: [{name: PSL}]
    sfcWind: [{name: WSPDSRFAV}, {name: U10}]
    sftlf: [{name: LANDFRAC, units: "1"}]
ECHAM:
  variables:
    tas: [{name: temp2}]
    ts: [{name: tsurf}]
HadCRUT-members:
  match: '^HadCRUT[._][45][._].*anomalies[._](?P<member>\d+)\.nc$'
HadCRUT-grids:
  variables:
    tas: [{name: tas_mean}, {name: temperature_anomaly}]
ERA5:
  variables:
    tas: [{name: t2m}]
    ts: [{name: skt}]
    psl: [{name: msl}]
    sfcWind: [{name: si10}]
    # Monthly means hold the accumulation of one day.
    pr: [{name: tp, units: m day-1, step: month}, {name: mtpr}, {name: avg_tprate}]
    clt: [{name: tcc, units: "1"}]
    ta: [{name: t}]
    hur: [{name: r}]
    hus: [{name: q}]
    wap: [{name: w}]
    va: [{name: v}]
    rsdt: [{name: tisr, units: J m-2 day-1, step: month}, {name: mtdwswrf}, {name: avg_tdswrf}]
    rlut:
      - {name: ttr, units: J m-2 day-1, step: month, factor: -1}
      - {name: mtnlwrf, factor: -1}
      - {name: avg_tnlwrf, factor: -1}
HadISST:
  variables:
    tos: [{name: sst}]
    ts: [{name: sst}]
CERES-EBAF:
  variables:
    rsdt: [{name: solar_mon}]
    rsut: [{name: toa_sw_all_mon}]
    rsutcs: [{name: toa_sw_clr_c_mon}, {name: toa_sw_clr_mon}]
    rlut: [{name: toa_lw_all_mon}]
GPCP:
  variables:
    pr: [{name: precip}]
ISCCP:
  variables:
    clt: [{name: cltisccp}]
CMIP5:
  variables:
    siconc: [{name: sic}]
