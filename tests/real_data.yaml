# The whole workflow on real files. CLIMREPRO_TEST_DATA names their folder.
results: results
folders:
  data: ${CLIMREPRO_TEST_DATA}
datasets:
  MPI-GE: {files: "${data}/gmst/MPI-GE/tsurf_gm_yy_1850_2015_{member}.nc", variables: {tas: tsurf}}
  CESM1-LE: {files: "${data}/gmst/TS_*.nc", variables: {tas: gts_ann_allcesmle}}
  IPSL-CM6A-LR: {files: "${data}/gmst/tables/IPSL-CM6A-LR.csv"}
  MIROC6: {files: "${data}/gmst/tables/MIROC6.csv"}
  CanESM2: {files: "${data}/gmst/tables/CanESM2.csv"}
  PCM: {files: "${data}/pcm/TREFHT.{member}.atm.1890-1999ANN.nc"}
  HadCRUT4: {files: "${data}/hadcrut/HadCRUT.4.6.0.0.annual_ns_avg.txt"}
  HadCRUT4-grid: {files: "${data}/hadcrut/HadCRUT.4.5.0.0.annual_converted.nc"}
  HadCRUT5: {files: "${data}/hadcrut/HadCRUT.5.0.1.0.analysis.ensemble_series.global.annual.csv"}
  CMIP6-series: {files: "${data}/cmip-series/cmip6_global_annual.csv"}
  ACCESS: {files: "${data}/access/*.nc"}
ranks:
  ensembles: [MPI-GE, CESM1-LE, IPSL-CM6A-LR, MIROC6, CanESM2, PCM]
  observations: [HadCRUT4, HadCRUT4-grid, HadCRUT5]
  years: [1850, 2019]
constraints:
  ensembles: [CMIP6-series]
  paper_control_years: true
  published: [CMIP5, CMIP6]
compound:
  ensembles: [ACCESS]
  historical: [2000, 2014]
ecs:
  models: ${data}/cmip-series/cmip5_sensitivity_and_warming.csv
