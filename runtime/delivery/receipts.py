"""Telling a chart that what it said has really gone out."""

from collections.abc import Iterator
from datetime import datetime

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.effects import Say
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.store.records import Entry
from turnchart.store.sql import Transaction


def send_receipt(runtime: BaseRuntime, subject: str, seq: int, say: Say, at: datetime | None) -> Result | None:
    """Send the receipt of a `say` of log entry `seq`, once however often this is called.

    None is sent if the chart has since asked for the same receipt for other words: it would confirm those, unseen.
    """
    if (receipt := say.receipt) is None:
        return None
    with runtime.store.reading() as transaction:
        later = (effect for entry in entries_after(transaction, subject, seq) for effect in entry.effects)
        if any(each.get("receipt") == to_full(receipt) and each.get("text") != say.text for each in later):
            return None
    machine = runtime.machine(receipt.machine, subject, receipt.key or None)
    return machine.send(receipt.event, id=f"receipt/{seq}/{receipt.event}", at=at)


def entries_after(transaction: Transaction, subject: str, seq: int) -> Iterator[Entry]:
    while page := transaction.entries(subject, after=seq, limit=200):
        yield from page
        seq = page[-1].seq
