"""Progress of long work, on stderr in a terminal and in place in a notebook."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm.std import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 2.0


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Yield `items`, with a bar that appears once they have taken a moment and then clears."""
    return tqdm(items, desc=label, total=total, delay=QUIET_SECONDS, leave=False, mininterval=0.5)
