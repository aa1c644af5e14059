# From the top of a checkout: conda env create --file envs/environment.yaml
name: climrepro
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable ..
