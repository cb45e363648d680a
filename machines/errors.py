"""Errors that users can act on. Each message names the cause and the place."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class TurnchartError(Exception):
    """The base of every error that turnchart raises on purpose."""


class InvalidEvent(TurnchartError):
    """An unknown machine or event, or a bad payload. Nothing was stored."""


class InvalidSetting(TurnchartError):
    """A bad zone, policy, wording or configuration file."""


class InvalidChart(TurnchartError):
    """A chart that cannot be run durably as it is declared."""


class ChartError(TurnchartError):
    """A guard or an action failed. Nothing was stored."""


class SnapshotError(TurnchartError):
    """A stored instance does not fit its chart."""


class StoreError(TurnchartError):
    """The database cannot be opened, read or written."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches

    names = sorted(known)
    shown = str(name)[:60]
    nearest = get_close_matches(shown.lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Known: {', '.join(names)}." if 0 < len(names) <= 30 else ""
    return f"unknown {what} {shown!r}.{hint}{listing}"


@contextmanager
def needing(extra: str, error: type[TurnchartError] = InvalidSetting) -> Iterator[None]:
    """Turn a failed import into an error that says how to install the extra."""
    try:
        yield
    except ImportError as cause:
        raise error(f'this needs the extra {extra}: pip install ".[{extra}]" in the clone ({cause})') from None
