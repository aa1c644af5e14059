# One machine. Jobs start only while their declared memory fits the budget: set it to what you can spare.
cores: all
resources:
  mem_mb: 16000
keep-going: true
