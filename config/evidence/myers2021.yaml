title: Myers et al. (2021) clouds
extends: sherwood2020
changes:
  # A marine low-cloud feedback of 0.19 ± 0.07 takes the place of the tropical and midlatitude parts.
  cloud_parts.tropical_marine_low_cloud: {mean: 0.19, sd: 0.07, source: "Myers et al. (2021), all marine low cloud"}
  cloud_parts.midlatitude_marine_low_cloud: {value: 0, source: included in the tropical part}
  process.cloud: {mean: 0.27, sd: 0.25, source: README of the code of Sherwood et al. (2020)}
