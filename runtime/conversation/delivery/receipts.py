"""What became of a message from the agent: the one path by which turns and the outbox say so."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.effects import Receipt, Say
from turnchart.machines.core.events import info_of
from turnchart.machines.core.questions import ReceiptEvent, SayFailed, SayHandedOver
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import ChartError, SnapshotError
from turnchart.runtime.conversation.record import RECENT
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject, gist, log
from turnchart.store.records import Entry, Fate, Line
from turnchart.store.sql import Transaction

_REPORTS: dict[Fate, type[ReceiptEvent]] = {"handed_over": SayHandedOver, "failed": SayFailed, "dropped": SayFailed}


def report(
    runtime: BaseRuntime,
    bubbles: Sequence[Line],
    ids: Collection[str],
    fate: Fate,
    at: datetime | None,
    first: Callable[[Transaction], object] | None = None,
) -> list[Result]:
    """Store the fate of those `bubbles` that have these ids, and tell each chart that asked for a receipt.

    A chart hears that a message has arrived once those before it in its entry have arrived too. `first` is more work
    for the transaction that stores the fates.
    """
    changed = [each for each in bubbles if each.id in ids and each.status != "arrived"]
    results = []
    # The receipts go first: a kill in between repeats a message, where the other order would lose its receipt.
    for bubble in (each for each in bubbles if "receipt" in each.details):
        own = [each for each in bubbles[: bubbles.index(bubble)] if each.seq == bubble.seq and each.text != ""]
        arrived = (bubble in changed or bubble.status == "arrived") and all(
            each in changed or each.status in ("arrived", "handed_over") for each in own
        )
        if arrived and any(each in changed for each in (*own, bubble)) if fate == "arrived" else bubble in changed:
            try:
                results.append(
                    send_receipt(runtime, bubble.subject, bubble.seq, say_of(bubble), at, _REPORTS.get(fate))
                )
            except (ChartError, SnapshotError) as error:
                log.error("%s cannot be told what became of message %s: %s", bubble.machine, bubble.id, gist(error))
    if changed or first:
        now = to_micros(at or runtime.now())
        with runtime.store.writing() as transaction:
            if first:
                first(transaction)
            for each in changed:
                went_out = fate in ("arrived", "handed_over") and each.status != "handed_over"
                transaction.update_lines([each], status=fate, at=now if went_out else each.at)
                # One that goes out very late is the last thing said, so the next turn must find it.
                if went_out and transaction.subject_row(each.subject):
                    transaction.move_to_end(each, RECENT // 2)
    # A heading's own receipt, which says only that it need not be repeated, is of no interest to the host.
    return [each for each in results if each and (fate != "arrived" or each.event != info_of(SayHandedOver).name)]


def say_of(bubble: Line) -> Say:
    details = bubble.details
    receipt = Receipt(**details["receipt"]) if "receipt" in details else None
    verbatim, options = details.get("verbatim", False), details.get("options", [])
    return Say(bubble.intent, bubble.text or "", verbatim=verbatim, options=options, receipt=receipt)


def send_receipt(
    runtime: BaseRuntime,
    subject: str,
    seq: int,
    say: Say,
    at: datetime | None,
    instead: type[ReceiptEvent] | None = None,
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


def is_outdated(subject: Subject, say: Say) -> bool:
    """Whether it asks about terms that have changed since."""
    if say.receipt is None or not say.receipt.data:
        return False
    question = subject.peer(say.receipt.machine, say.receipt.key).questions.get(say.receipt.data["intent"])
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
