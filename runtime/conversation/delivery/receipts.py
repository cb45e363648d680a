"""Telling a chart what became of something that it said."""

from collections.abc import Iterator
from datetime import datetime

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.effects import Receipt, Say
from turnchart.machines.core.events import info_of
from turnchart.machines.core.questions import Report
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.store.records import Entry
from turnchart.store.sql import Transaction


def send_receipt(
    runtime: BaseRuntime, subject: str, seq: int, say: Say, at: datetime | None, instead: type[Report] | None = None
) -> Result | None:
    """Send the receipt of a `say` of log entry `seq`, once however often this is called.

    `instead` says that it is not known to have arrived, which only a question needs to hear.
    """
    receipt = say.receipt
    if receipt is None or (instead and not receipt.data):
        return None
    if _is_moot(runtime, subject, receipt) if receipt.data else _was_reworded(runtime, subject, seq, say):
        return None
    event = info_of(instead).name if instead else receipt.event
    id = f"receipt/{seq}/{event}" + (f"/{say.intent}" if receipt.data else "")
    return runtime.machine(receipt.machine, subject, receipt.key or None).send(event, receipt.data, id=id, at=at)


def is_outdated(runtime: BaseRuntime, subject: str, say: Say) -> bool:
    """Whether it asks about terms that have changed since."""
    if say.receipt is None or not say.receipt.data:
        return False
    with runtime.view(subject) as view:
        question = view.peer(say.receipt.machine, say.receipt.key).questions.get(say.receipt.data["intent"])
    return question is None or question.edition != say.receipt.data["edition"]


def entries_after(transaction: Transaction, subject: str, seq: int) -> Iterator[Entry]:
    while page := transaction.entries(subject, after=seq, limit=200):
        yield from page
        seq = page[-1].seq


def _is_moot(runtime: BaseRuntime, subject: str, receipt: Receipt) -> bool:
    """A receipt for older terms matters only if they came after the newer ones, which it then unsettles."""
    with runtime.view(subject) as view:
        question = view.instance(receipt.machine, receipt.key).questions.get(receipt.data["intent"])
    return question is None or (question.edition != receipt.data["edition"] and not question.arrived)


def _was_reworded(runtime: BaseRuntime, subject: str, seq: int, say: Say) -> bool:
    """The chart has since asked for the same receipt for other words: this one would confirm those, unseen."""
    assert say.receipt
    address = to_full(say.receipt)
    del address["data"]
    with runtime.store.reading() as transaction:
        later = [effect for entry in entries_after(transaction, subject, seq) for effect in entry.effects]
    return any(
        address.items() <= each.get("receipt", {}).items() and each["text"] != say.text
        for each in later
        if each["type"] == "say"
    )
