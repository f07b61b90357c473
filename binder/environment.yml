# Binder's own Python and ipykernel are too old. postBuild installs srlab and the rest of what it needs.
name: srlab
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - ipykernel>=7.4
  - jupyterlab>=4.2
  - pocl
  - pyopencl
