# conda env create -f environment.yml && conda activate rpslab && make all
# The same libraries as pyproject.toml, which is the list that counts; a test keeps the two in step.
name: rpslab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - make
  - pip
  - beautifulsoup4>=4.13.1
  - click>=8.2
  - filelock>=3.13
  - fonttools>=4.47
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - llvmlite>=0.45
  - matplotlib-base>=3.9
  - nbconvert>=7.16.4
  - nbformat>=5.10
  - numba>=0.62
  - numpy>=2.0
  - olefile>=0.47
  - pandas>=2.2.2
  - pandoc>=3.6  # pip's is for Intel Macs even on Apple silicon
  - papermill>=2.6
  - patsy>=1.0.1
  - pillow>=10
  - platformdirs>=4.2
  - pooch>=1.8
  - pyarrow>=16
  - pydantic>=2.7
  - pygments>=2.17
  - pyreadstat>=1.3.4
  - rdata>=1.0
  - scipy>=1.14
  - seaborn>=0.13.2
  - statsmodels>=0.14.4
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typst-py>=0.15
  - pip:
      - nashpy>=0.0.41
      - pypandoc-binary>=1.15  # conda-forge has no package of this name
      - python-calamine>=0.12  # conda-forge's is older, and gives an error cell as an empty one
