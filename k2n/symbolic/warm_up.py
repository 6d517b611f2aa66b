"""`python -m k2n.symbolic.warm_up` makes Julia compile PySR, once for each installation."""

import numpy as np

from k2n.symbolic import search

if __name__ == "__main__":
    x = np.linspace(1, 2, 20)
    search({"x": x}, x**2, engine="pysr", operators="+,*", transforms=False, effort=0.05)
    print("PySR is ready.")
