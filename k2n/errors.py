"""What k2n raises when the user, not the program, has something to fix."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the cause; the command line prints it and exits with 2."""


class UnavailableError(InputError):
    """Data that must be downloaded cannot be had. Only the page that needs them is lost."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}, which comes with k2n's [{extra}] extra. "
            f'In a clone of k2n, run: pip install ".[{extra}]"'
        ) from error
