"""Taking turns: one thread of one process at a time answers a subject's messages."""

import os
import socket
import threading
import time
import uuid

from turnchart.store.records import Line
from turnchart.store.sql import Transaction

_LEASE = 120 * 10**6
"""Microseconds after which the claim of a host that has died or hung is over."""
_HOST, _RUN = socket.gethostname(), uuid.uuid4().hex[:8]


class Claim:
    """One thread's attempt at the right to answer a stored message, with any that wait beside it."""

    def __init__(self) -> None:
        self.holder = f"{os.getpid()} {_RUN} {threading.get_ident()} {_HOST}"
        self.burst: list[Line] | None = None
        """The messages to answer. It is None while it must wait, and empty if they are another's to answer."""
        self._nested = False

    def take(self, transaction: Transaction, message: Line) -> None:
        """Try once, and set `burst`. The transaction must have locked the subject."""
        # A lease runs on the real clock, whichever clock the charts have.
        subject, now = message.subject, time.time_ns() // 1000
        lines = transaction.lines(subject, after=transaction.last_taken_up(subject))
        waiting = [each for each in lines if each.role == "user"]
        own = next((e for e in transaction.lines_with_id(subject, "user", message.id) if e.seq == message.seq), None)
        holder = transaction.holder(subject, now)
        if own is None or own.status == "answered":
            self.burst = []
        elif holder and holder != self.holder and _is_alive(holder):
            # The call that stored the newest message is waiting too, and will answer this one with it.
            self.burst = [] if own in waiting[:-1] else None
        else:
            self._nested = holder == self.holder
            transaction.hold(subject, self.holder, now + _LEASE)
            self.burst = [message if each == own else each for each in (waiting if own in waiting else [own])]
            transaction.drop_unsent(lines, {each.seq for each in self.burst[:-1]})

    def renew(self, transaction: Transaction, subject: str) -> bool:
        """Begin the lease again, or return False if it has run out and another has taken over."""
        transaction.subject_row(subject)
        if is_ours := transaction.holder(subject, 0) == self.holder:
            transaction.hold(subject, self.holder, time.time_ns() // 1000 + _LEASE)
        return is_ours

    def release(self, transaction: Transaction, *, answered: bool = True) -> None:
        """Let the next message have its turn. A burst that is not `answered` is answered with that one."""
        assert self.burst
        if not self._nested:
            transaction.release(self.burst[0].subject, self.holder)
        transaction.update_lines(self.burst if answered else (), status="answered")
        self.burst = []


def _is_alive(holder: str) -> bool:
    """A process on this host can be asked, so that a restart need not wait for its lease to end."""
    pid, run, _, host = holder.split(" ", 3)
    if host != _HOST or os.name != "posix":
        return True
    if int(pid) == os.getpid():
        return run == _RUN
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
