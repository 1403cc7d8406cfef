# conda env create -f environment.yml
# For the benchmarks' R bnlearn, add: conda install -n bn-repro -c conda-forge r-bnlearn
name: bn-repro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[test]
