"""A user's own options for PySR, which reach every search that runs while they are in force."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

from k2n.errors import InputError

IN_FORCE: ContextVar[Mapping[str, Any]] = ContextVar("pysr", default=MappingProxyType({}))


@contextmanager
def pysr_options(**options: Any) -> Iterator[None]:
    """Pass options of `pysr.PySRRegressor` to every search by the `pysr` engine in a `with` block.

    They replace k2n's own. PySR runs in another process, so each must be a number, a text, or a
    list or dict of those. For example, `with pysr_options(niterations=100): ...`.
    """
    try:
        json.dumps(options)
    except TypeError as error:
        raise InputError(f"Options for PySR must be plain data: {error}.") from None
    token = IN_FORCE.set({**IN_FORCE.get(), **options})
    try:
        yield
    finally:
        IN_FORCE.reset(token)
