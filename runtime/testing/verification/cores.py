"""Shares numbered pieces of work among the machine's cores."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
_inherited: list[Callable[[int], Any]] = []


@contextmanager
def in_parallel(do: Callable[[int], T], pieces: int, jobs: int) -> Iterator[Iterator[T]]:
    """Give the results in order. Only a fork has the same charts, so where forking is unsafe one process does all."""
    jobs = min(jobs, pieces)
    if jobs < 2 or multiprocessing.get_all_start_methods() == ["spawn"] or threading.active_count() > 1:
        yield map(do, range(pieces))
        return
    with multiprocessing.get_context("fork").Pool(jobs, _inherit, [do]) as pool:
        yield pool.imap(_do_inherited, range(pieces))


def _inherit(do: Callable[[int], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _inherited.append(do)


def _do_inherited(number: int) -> Any:
    return _inherited[0](number)
