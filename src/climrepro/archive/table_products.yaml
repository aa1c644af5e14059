# Products that are published as tables. The keys are those of products.yaml.
HadCRUT:
  match: '^HadCRUT'
  anomaly: true
  headerless_columns: 12
HadCRUT-names:
  variables:
    tas: [{name: Anomaly}]
  ignore_columns: ['confidence limit', '^fraction of area', 'uncertainty']
