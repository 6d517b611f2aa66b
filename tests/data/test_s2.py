"""The download of S2's files, from a server on loopback that holds made-up ones."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from k2n.data import s2
from k2n.data.files import read_observations
from k2n.errors import UnavailableError

POSITIONS = "t,x,x_err,y,y_err\n" + "".join(f"{2000 + k},0.{k}1,0.01,0.2,0.01\n" for k in range(9))


@pytest.fixture
def served(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    for k, name in enumerate(s2.SHA256):
        text = (
            POSITIONS.replace("200", f"20{k}")
            if "astro" in name
            else f"t,vz,vz_err\n{2000 + k},5,1\n"
        )
        (folder / name).write_bytes(text.encode())
        monkeypatch.setitem(s2.SHA256, name, hashlib.sha256(text.encode()).hexdigest())
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(s2, "SOURCE", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(s2, "user_cache_path", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("K2N_DATA", raising=False)
        yield folder
        server.shutdown()


def test_the_files_are_downloaded_once_and_east_is_positive(served):
    first = s2.load()
    for path in served.iterdir():
        path.unlink()
    assert s2.load().equals(first) and first["dra [arcsec]"].max() < 0
    assert len(read_observations(first)) == 21


def test_a_changed_file_is_refused_and_not_kept(served, tmp_path):
    (served / "astrometry_NACO.csv").write_text("t,x\n")
    with pytest.raises(UnavailableError, match="not the published file"):
        s2.load()
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_a_failed_download_says_what_to_do(served):
    (served / "velocity_NACO.csv").unlink()
    with pytest.raises(UnavailableError, match=r"velocity_NACO\.csv failed.*K2N_DATA"):
        s2.load()


def test_a_folder_takes_the_place_of_the_download_and_is_checked_too(served, tmp_path, monkeypatch):
    monkeypatch.setenv("K2N_DATA", str(served))
    assert {path.parent for path in s2.fetch()} == {served} and not (tmp_path / "cache").exists()
    (served / "velocity_NACO.csv").write_text("t,vz\n")
    with pytest.raises(UnavailableError, match="in K2N_DATA is not the published"):
        s2.fetch()
