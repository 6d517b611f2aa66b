"""Saved Horizons vector tables, in every layout, give back the motion that was written in them."""

import json
from importlib.resources import files

import numpy as np
import pytest

from k2n.arrays import body_rms
from k2n.data import bundled
from k2n.data.files import read_trajectories
from k2n.data.horizons import parse_reply
from k2n.errors import InputError

TIMES_S = np.arange(80) * 7 * 3600.0


def save(folder, *texts):
    paths = [folder / f"reply{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def assert_true_motion(data, centre=None):
    truth = bundled.at(data.times, data.names).accelerations
    if centre:
        truth = truth - bundled.at(data.times, [centre]).accelerations
    assert data.has_units and data.epoch_jd == bundled.EPOCH_JD and data.trusted.all()
    assert not any("axes turn" in warning for warning in data.warnings)
    assert np.all(body_rms(data.accelerations - truth) <= 1e-5 * body_rms(truth))


@pytest.mark.parametrize("layout", ["csv", "labelled", "bare"])
@pytest.mark.parametrize("old", [False, True])
def test_units_planes_and_headers_may_all_differ(horizons_text, tmp_path, layout, old):
    earth = horizons_text("earth", TIMES_S, units="AU-D", ecliptic=True, layout=layout, old=old)
    moon = horizons_text("moon", TIMES_S, layout=layout, old=old)
    data = read_trajectories(save(tmp_path, earth, "\ufeff" + moon.replace("\n", "\r\n")))
    assert data.names == ("earth", "moon")
    assert_true_motion(data)


def test_replies_may_be_joined_split_or_wrapped_in_json(horizons_text, tmp_path):
    joined = horizons_text("earth", TIMES_S) + horizons_text("moon", TIMES_S[:41])
    wrapped = json.dumps({"result": horizons_text("moon", TIMES_S[40:])})
    data = read_trajectories(save(tmp_path, joined, wrapped))
    assert len(data) == 74
    assert_true_motion(data)


def test_a_centre_that_is_a_body_is_added_at_the_origin(horizons_text, tmp_path):
    data = read_trajectories(save(tmp_path, horizons_text("moon", TIMES_S, centre="earth")))
    assert data.names == ("moon", "earth") and not data.positions[:, 1].any()
    assert_true_motion(data, centre="earth")


def test_mixed_centres_are_refused(horizons_text, tmp_path):
    texts = horizons_text("venus", TIMES_S), horizons_text("moon", TIMES_S, centre="earth")
    with pytest.raises(InputError, match="mixed centres.*reply0.*barycenter.*reply1.*earth"):
        read_trajectories(save(tmp_path, *texts))


@pytest.mark.parametrize("old", [False, True])
def test_a_frame_of_date_is_read_with_a_warning_that_it_turns(horizons_text, tmp_path, old):
    text = horizons_text("io", TIMES_S, centre="jupiter", old=old)
    if old:
        text = text.replace("Earth Mean Equator and Equinox of Reference Epoch", "Node of Date")
    else:
        text = text.replace(": ICRF", ": IAU_JUPITER body equator and node of date")
    data = read_trajectories(save(tmp_path, text))
    assert data.names == ("io", "jupiter")
    assert "reply0.txt" in data.warnings[0] and "axes turn" in data.warnings[0]


SPOILED = {
    "cut short": lambda text: text[:-300],
    "orbital elements": lambda text: text.replace("cartesian states", "osculating elements"),
    "light time": lambda text: text.replace("GEOMETRIC", "ASTROMETRIC"),
    "Julian dates in TDB": lambda text: text.replace("JDTDB", "JDUT"),
    "line 14: .* missing a number": lambda text: text.replace("2444239.791666667", "n.a."),
    "error reply.*exceeds 90024": lambda _: '{"error": "Projected output length exceeds 90024"}',
    "error reply.*499 Mars": lambda _: "Multiple major-bodies match\n 4 Mars Barycenter\n 499 Mars",
}


@pytest.mark.parametrize("message", SPOILED)
def test_bad_replies_are_refused_with_the_file_and_the_cause(horizons_text, tmp_path, message):
    with pytest.raises(InputError, match=f"reply0.txt.*{message}"):
        read_trajectories(save(tmp_path, SPOILED[message](horizons_text("moon", TIMES_S))))


def real_reply(name):
    """One of the replies from the real service that astroquery installs."""
    pytest.importorskip("astroquery")
    path = files("astroquery") / "jplhorizons" / "tests" / "data" / name
    if not path.is_file():
        pytest.skip("this astroquery ships without its sample replies")
    return path.read_text()


def test_a_real_ecliptic_table_is_turned_to_the_icrf():
    (reply,) = parse_reply(real_reply("ceres_vectors_single.txt"), "Ceres")
    x, y, z = reply.table.iloc[0, 2:5]
    assert (reply.target, reply.centre, reply.frame) == ("1 ceres", "sun", "ICRF")
    # Horizons gives Ceres's ecliptic z on 2000-01-01 as 0.4628376 au; this is the ecliptic's pole.
    assert np.dot([x, y, z], [0, -0.397777156, 0.917482062]) == pytest.approx(0.4628376, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ceres_elements_range.txt", "orbital elements"),
        ("ceres_ephemerides_range.txt", "observer table"),
        ("tlist_error.txt", "no TLIST values"),
    ],
)
def test_real_replies_of_other_kinds_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        parse_reply(real_reply(name), name)
