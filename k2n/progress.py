"""Progress of long work, on stderr in a terminal and in place in a notebook."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm.std import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 2.0


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Yield `items`, with a bar that appears once they have taken a moment and then clears."""
    # Jupyter paints stderr red, and the paint stays when the bar has cleared.
    stream = sys.stdout if type(sys.stderr).__module__.startswith("ipykernel") else sys.stderr
    return tqdm(items, label, total, leave=False, file=stream, delay=QUIET_SECONDS, mininterval=0.5)
