"""The Horizons download, through astroquery, against a stand-in server on loopback."""

from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from astropy.time import Time

from k2n.data import bundled, download
from k2n.data.export import ephemeris
from k2n.errors import InputError

jplhorizons = pytest.importorskip("astroquery.jplhorizons")
NAMES = {str(naif_id): name for name, naif_id in bundled.NAIF_IDS.items()}
# What to send for an id that is no bundled body, and the title that the real service gives it.
OTHERS = {
    "1": ("mercury", "Mercury Barycenter (199)"),
    "2": ("venus", "Venus Barycenter (299)"),
    "3": ("earth barycentre", "Earth-Moon Barycenter (3)"),
    "609": ("iapetus", "Phoebe (609)"),  # Any path will do.
}
LINE_LIMIT = 50
SPAN = {"start": "2000-01-01", "stop": "2000-01-03T12:00", "step": "30m"}  # 121 epochs.


def seconds(text):
    """A time as Horizons reads it: a day number, or a date that is Julian before the reform."""
    if text.startswith("JD"):
        return (float(text[2:]) - bundled.EPOCH_JD) * 86400
    march_year = int(text[:4]) - (text[5:7] < "03")
    julian_lag_d = march_year // 100 - march_year // 400 - 2
    return bundled.seconds(text) + (text < "1582-10-15") * julian_lag_d * 86400


class Horizons(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {key: value.strip("\"'") for key, value in parse_qsl(urlsplit(self.path).query)}
        self.server.queries.append(query)
        mishap = self.server.mishaps.get(len(self.server.queries))
        if mishap == "hang up":
            return
        text = self.answer(query)
        self.send_response(mishap if isinstance(mishap, int) else 200)
        self.end_headers()
        self.wfile.write((mishap(text) if callable(mishap) else text).encode())

    def answer(self, query):
        start_s, stop_s = (seconds(query[key]) for key in ("START_TIME", "STOP_TIME"))
        times_s = np.arange(start_s, stop_s + 1e-9, 60 * int(query["STEP_SIZE"].removesuffix("m")))
        if not 1 < len(times_s) <= LINE_LIMIT:
            return f"API VERSION: 1.2\nProjected output length exceeds {LINE_LIMIT}"
        if query["COMMAND"] in OTHERS:
            body, label = OTHERS[query["COMMAND"]]
            return self.server.write(body, times_s, units="AU-D", label=label)
        if query["COMMAND"] not in NAMES:
            return "Multiple major-bodies match string\n 4 Mars Barycenter\n 499 Mars\n"
        ecliptic = query["REF_PLANE"] == "ECLIPTIC"
        centre = NAMES.get(query["CENTER"].split("@")[1])
        return self.server.write(NAMES[query["COMMAND"]], times_s, centre, "AU-D", ecliptic)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(horizons_text, tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Horizons) as server:
        server.queries, server.mishaps, server.pauses, server.write = [], {}, [], horizons_text
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/api"
        monkeypatch.setattr(type(jplhorizons.conf), "horizons_server", address)
        monkeypatch.setattr(jplhorizons.Horizons, "_cache_location", tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "EPOCHS_PER_REQUEST", 24)  # Half days are exact as JD.
        monkeypatch.setattr(download, "sleep", server.pauses.append)
        yield server
        server.shutdown()


def fetch(bodies="sun,599", **arguments):
    return ephemeris(**SPAN | arguments, bodies=bodies, source="horizons")


def assert_is_the_true_table(table):
    truth = ephemeris(**SPAN, bodies="sun,jupiter").iloc[:, :8]
    assert list(table.columns) == list(truth.columns) and list(table.body) == list(truth.body)
    np.testing.assert_allclose(table.drop(columns="body"), truth.drop(columns="body"), rtol=1e-14)


def test_pieces_join_into_barycentric_icrf_km_and_are_cached(server):
    assert_is_the_true_table(fetch())
    assert len(server.queries) == 12  # The last piece is a single epoch.
    assert_is_the_true_table(fetch())
    assert len(server.queries) == 12


def test_the_default_is_the_papers_31_bodies():
    bodies = set(fetch(None, stop="2000-01-01T01:00").body)
    assert bodies == {*bundled.BODIES, "phoebe"} - {"pluto", "charon"} and len(bodies) == 31


def test_the_barycentres_of_planets_with_no_moon_come_under_the_planets_ids():
    table, truth = fetch("10,1,2,3"), ephemeris(**SPAN, bodies="10,1,2,3")
    names = ["sun", "mercury barycenter", "venus barycenter", "earth-moon barycenter"]
    assert list(table.body[:4]) == names
    np.testing.assert_allclose(table["x [km]"], truth["x [km]"], rtol=0, atol=0.01)


@pytest.mark.parametrize("start", ["1500-03-01T00:20", "1582-10-14T23:10", "2004-02-29T07:31:07"])
def test_dates_are_gregorian_in_every_century_and_none_is_lost_to_rounding(start):
    stop = datetime.fromisoformat(start) + timedelta(minutes=7 * 90)
    table = fetch("sun", start=start, stop=stop.isoformat(), step="7m")
    expected_jd = Time(start, scale="tdb").jd + np.arange(91) * 7 / 1440
    np.testing.assert_allclose(table["time [d]"], expected_jd, rtol=0, atol=1e-8)


def test_trouble_is_waited_out_with_growing_pauses(server):
    server.mishaps = {2: 503, 3: "hang up", 4: 429, 5: lambda text: text[:-500]}
    assert_is_the_true_table(fetch())
    assert server.pauses == [1, 2, 4, 8]


def test_a_failed_download_keeps_the_old_file_and_resumes(server, tmp_path):
    out = tmp_path / "table.csv"
    out.write_text("earlier")
    server.mishaps = dict.fromkeys(range(4, 10), 503)
    with pytest.raises(InputError, match="HTTP 503.*resume"):
        fetch(out=out)
    assert out.read_text() == "earlier"
    assert_is_the_true_table(fetch())
    assert len(server.queries) == 9 + 9


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda _: 'No ephemeris for target "Sun" after 1999', "No ephemeris for target"),
        (lambda text: text.replace("Sun (10)", "10 Hygiea (A849 GA)"), "sent '10 hygiea'"),
        (lambda text: text.replace("2451544.5000", "2451544.4000"), "other times"),
    ],
)
def test_a_wrong_answer_is_refused_and_not_cached(server, mishap, message):
    server.mishaps = {1: mishap}
    with pytest.raises(InputError, match=message):
        fetch()
    assert_is_the_true_table(fetch())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bodies": "mar"}, "'mar'.*499 Mars"),
        ({"bodies": "sun,10"}, "twice"),
        ({"bodies": "1,mercury"}, "twice"),
        ({"bodies": 'a"b'}, "cannot be a Horizons target"),
        ({"step": "90s"}, "whole minutes"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fetch(**arguments)
