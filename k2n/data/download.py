"""Vectors from the JPL Horizons service: in pieces, one request at a time, retried and cached."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from time import sleep

import joblib
import numpy as np

from k2n.arrays import Array
from k2n.data import bundled
from k2n.data.columns import rows_of
from k2n.data.horizons import parse_reply
from k2n.errors import InputError, require
from k2n.progress import track

KNOWN_IDS = bundled.ALL_IDS | {"phoebe": 609}
PAPER_BODIES = (*(name for name in bundled.BODIES if name not in ("pluto", "charon")), "phoebe")
EPOCHS_PER_REQUEST = 40_000  # A reply holds at most 90,024.
PAUSES_S = (1, 2, 4, 8, 16)
TIMEOUT_S = 120
# With no moons, Mercury and Venus are their own barycentres, and Horizons answers with their ids.
ANSWERED_AS = {"1": "199", "2": "299"}


def download(
    bodies: Sequence[str], times_s: Array, step_s: float
) -> Iterator[tuple[Sequence[str], Array, Array]]:
    """Names, times and barycentric ICRF states (times, bodies, 6) in km and s, piece by piece.

    `bodies` are names that k2n knows, or anything that Horizons takes as a target.
    """
    service = require("astroquery.jplhorizons", "horizons")
    if step_s % 60:
        raise InputError("Horizons takes steps of whole minutes only.")
    if odd := [body for body in bodies if re.search("[\"'\\n]", body)]:
        raise InputError(f"{odd[0]!r} cannot be a Horizons target. Use its id number.")
    commands = {body: str(KNOWN_IDS.get(body.lower(), body)) for body in bodies}
    ids = [ANSWERED_AS.get(command, command) for command in commands.values()]
    if twice := [body for body, own in zip(bodies, ids, strict=True) if ids.count(own) > 1]:
        raise InputError(f"A body was asked for twice, as {' and '.join(map(repr, twice))}.")
    pieces = np.split(times_s, range(EPOCHS_PER_REQUEST, len(times_s), EPOCHS_PER_REQUEST))
    fetch = joblib.Memory(Path(service.Horizons.cache_location, "k2n"), verbose=0).cache(_fetch)
    found: dict[str, Array] = {}
    requests = product(pieces, bodies)
    for piece, body in track(requests, "Asking Horizons", len(pieces) * len(bodies)):
        name, states = fetch(service.conf.horizons_server, commands[body], piece, step_s)
        name = body.lower() if body.lower() in KNOWN_IDS else name
        if name in found:
            raise InputError(f"{name!r} was asked for twice, the second time as {body!r}.")
        found[name] = states
        if len(found) == len(bodies):
            yield list(found), piece, np.stack(list(found.values()), axis=1)
            found = {}


def _ask(command: str, times_s: Array, step_s: float) -> str:
    """The text of one reply, after waiting out a busy server or a broken connection."""
    # Horizons wants the stop after the start, and a spare second keeps the last time from rounding.
    span_s = times_s[0], max(times_s[-1], times_s[0] + step_s) + 1
    # Day numbers, because it reads a date before October 1582 in the Julian calendar.
    start, stop = (f"JD{bundled.EPOCH_JD + time_s / bundled.DAY_S:.9f}" for time_s in span_s)
    epochs = {"start": start, "stop": stop, "step": f"{round(step_s / 60)}m"}
    service = require("astroquery.jplhorizons", "horizons")
    query = service.Horizons(id=command, location="500@0", epochs=epochs)
    query.TIMEOUT = TIMEOUT_S
    for pause_s in (*PAUSES_S, None):
        try:
            reply = query.vectors_async(refplane="frame", cache=False)
        except OSError as error:  # Every error that `requests` raises is one.
            trouble = type(error).__name__
        else:
            is_cut_short = "$$SOE" in reply.text and "$$EOE" not in reply.text
            if reply.status_code < 500 and reply.status_code != 429 and not is_cut_short:
                return str(reply.text)
            trouble = "a reply cut short" if is_cut_short else f"HTTP {reply.status_code}"
        if pause_s is not None:
            sleep(pause_s)
    raise InputError(
        f"Horizons did not answer for {command!r} in {len(PAUSES_S) + 1} tries ({trouble}). "
        "What has arrived is saved: run the same command again to resume."
    )


def _fetch(server: str, command: str, times_s: Array, step_s: float) -> tuple[str, Array]:
    """One body's name and states, once they are known to be the body and the times asked for.

    This is what is cached, for each `server`, because errors also come as HTTP 200.
    """
    reply = parse_reply(_ask(command, times_s, step_s), f"The answer for {command!r}")[0]
    # Horizons falls back on asteroid numbers, so the id of a planet or moon must come back.
    expected = ANSWERED_AS.get(command, command)
    if command in map(str, KNOWN_IDS.values()) and reply.target_id != expected:
        raise InputError(f"Horizons was asked for body {command} but sent {reply.target!r}.")
    table = reply.table.iloc[: len(times_s)]
    sent_s = (table["time [d]"].to_numpy() - bundled.EPOCH_JD) * bundled.DAY_S
    if len(sent_s) != len(times_s) or np.abs(sent_s - times_s).max() > 1e-3:
        raise InputError(f"Horizons sent other times for {command!r} than were asked for.")
    return reply.target, rows_of(table, command).numbers.drop(columns="time").to_numpy()
