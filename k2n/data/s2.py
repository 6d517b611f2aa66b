"""The star S2 round Sagittarius A*, 1992-2016. The files are downloaded once, and checked by hash.

The measurements are those of Gillessen et al. (2017, ApJ 837, 30), as Philipp Plewa publishes them
under the MIT licence. `python -m k2n.data.s2` fetches them ahead of time.
"""

import os
import sys
import warnings
from pathlib import Path

import pandas as pd
from platformdirs import user_cache_path

from k2n.errors import UnavailableError, require

SOURCE = (
    "https://raw.githubusercontent.com/pmplewa/GC-OrbitFit/"
    "4e5efc86cc95d36c7b9de689f34129be2dfcc5f4/"
)
SHA256 = {
    "astrometry_NACO.csv": "eee444fbda0cebc0e3b74e02a4b33650db5570c08bdcc116f2c386fbac92e2aa",
    "astrometry_SHARP.csv": "576eadf1d053f1ce89864a9f74351af3941ce883e0e162b6d3125eb19afc2a8e",
    "velocity_NACO.csv": "ac8a4f2d1022dd9379051900b5da5a725226cfa01523c1dc63a908ff3a8bdf8c",
    "velocity_OSIRIS.csv": "f33b5d30a810c91fc38c8930d68f1a5be715503cac44a4abe4aba346e4bdc9e3",
    "velocity_SINFONI.csv": "817421a2a612ccfd2530e65571fec8c1a7435bdc064c61f38cb3a88c90cf1441",
}
COLUMNS = {
    "t": "time [yr]",
    "x": "dra [arcsec]",
    "x_err": "dra_err",
    "y": "ddec [arcsec]",
    "y_err": "ddec_err",
    "vz": "rv [km/s]",
    "vz_err": "rv_err",
}
TIMEOUT_S = 10


def fetch() -> list[Path]:
    """The five files: from the folder `K2N_DATA` if it holds them, else downloaded and kept."""
    with warnings.catch_warnings(action="ignore"):  # In a notebook, its progress bar asks for more.
        pooch = require("pooch", "book")
    given, paths = os.environ.get("K2N_DATA"), []
    for name, digest in SHA256.items():
        if given and (path := Path(given, name)).is_file():
            if pooch.file_hash(str(path)) != digest:
                raise UnavailableError(f"{name} in K2N_DATA is not the published file.")
            paths.append(path)
            continue
        try:
            folder, download = (
                user_cache_path("k2n") / "s2",
                pooch.HTTPDownloader(timeout=TIMEOUT_S),
            )
            paths.append(Path(pooch.retrieve(SOURCE + name, digest, name, folder, None, download)))
        except (OSError, ValueError) as error:
            cause = "is not the published file" if type(error) is ValueError else "failed"
            raise UnavailableError(
                f"The observations of S2 are not at hand: the download of {SOURCE}{name} {cause}. "
                "Try again with a network, or set K2N_DATA to a folder that holds the five files."
            ) from error
    return paths


def load() -> pd.DataFrame:
    """The measurements as a sky table, in time order. Error bars are in their columns' units."""
    table = pd.concat(map(pd.read_csv, fetch())).sort_values("t", ignore_index=True)
    table["x"] *= -1  # The files count it to the west.
    return table[list(COLUMNS)].rename(columns=COLUMNS).assign(body="S2")


if __name__ == "__main__":
    try:
        fetch()
    except UnavailableError as missing:
        sys.stderr.write(f"{missing} The rest of the book does not need them.\n")
