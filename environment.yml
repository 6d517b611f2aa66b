# The environment with real PySR. conda-forge's pysr 0.16.8 carries its Julia packages, so nothing
# is downloaded at run time; it is what holds Python, NumPy, pandas and torch at these versions.
name: k2n
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pysr=0.16.8
  - julia=1.10.4
  - scikit-learn=1.5.2
  # k2n
  - astropy-base=7.2.0
  - astroquery=0.4.11
  - filelock=4.2.0
  - jinja2=3.1.6
  - joblib=1.6.0
  - jplephem=2.24
  - matplotlib-base=3.10.9
  - numba=0.68.0
  - numpy=1.26.4
  - openpyxl=3.1.5
  - pandas=2.3.3
  - platformdirs=4.13.0
  - pooch=1.9.0
  - pyarrow=17.0.0
  - pyerfa=2.0.1.5
  - pytorch-cpu=2.4.1
  - scipy=1.17.1
  - sympy=1.14.0
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - typer=0.27.3
  # The book
  - jupyter-book=1.0.4.post1
  - jupyterlab=4.6.4
  - jupytext=1.19.1
  - myst-nb=1.4.0
  - papermill=2.7.0
  - plotly=7.1.0
  - pydata-sphinx-theme=0.16.1
  - sphinx=7.4.7
  - sphinx-book-theme=1.2.0
  - sphinxcontrib-bibtex=2.6.5
  - pip
  - pip:
      - sphinx-exercise==1.2.1
      - sphinx-mathjax-offline==0.0.2
