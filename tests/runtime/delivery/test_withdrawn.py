"""What happens between a delivery's lease and its settling."""

import asyncio

import pytest
from chatting import Chat
from databases import db_fixture  # noqa: F401

from turnchart.runtime import Outbox, Retries, Worker
from turnchart.runtime.aio import AsyncOutbox
from turnchart.runtime.conversation.delivery import NoSuchDelivery
from turnchart.runtime.operations import forget


@pytest.fixture
def chat(db):
    with Chat(db) as chat:
        chat.evening("lin", "mei")
        yield chat


@pytest.mark.parametrize(
    ("meanwhile", "sent", "note"),
    [
        (lambda chat: None, ["lin", "mei"], None),
        (lambda chat: chat.until("02T23:30"), [], "quiet hours"),
        (lambda chat: chat.say(), ["lin"], "has written"),
        (lambda chat: chat.runtime.outbox.drop(chat.runtime.outbox.rows(subject="mei")[0]), ["lin"], "by hand"),
        (lambda chat: forget(chat.runtime, "mei"), ["lin"], None),
    ],
)
def test_g1_the_worker_looks_again_just_before_it_sends(chat, meanwhile, sent, note):
    class Slow(Outbox):
        def lease(self, limit, **whose):
            if leased := super().lease(limit, **whose):
                meanwhile(chat)
            return leased

    got = []
    worker = Worker(Slow(chat.runtime, Retries(lease="1d")), lambda delivery: got.append(delivery.subject))
    worker.run_once()
    assert (sorted(got), worker.counts["sent"], worker.counts["failed"]) == (sent, len(sent), 0)
    if note:
        (row,) = chat.runtime.outbox.rows(subject="mei")
        assert row.status == "dropped"
        assert note in row.note


def test_a_lease_that_has_run_out_may_not_be_sent(chat):
    outbox = chat.runtime.outbox
    (first,) = outbox.lease(subject="mei")
    chat.wait(seconds=61)
    assert not outbox.recheck(first)
    (second,) = outbox.lease(subject="mei")
    assert (outbox.recheck(first), outbox.recheck(second)) == (False, True)


def test_g1_an_asyncio_host_can_look_again(chat):
    outbox = AsyncOutbox(Outbox(chat.runtime, Retries(lease="1d")))
    (leased,) = asyncio.run(outbox.lease(subject="mei"))
    assert asyncio.run(outbox.recheck(leased))
    chat.until("02T23:30")
    assert not asyncio.run(outbox.recheck(leased))


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("deliver", [Outbox.drain, lambda outbox, sink: Worker(outbox, sink).run_once()])
def test_forgetting_a_subject_in_mid_delivery_stops_nobody_elses(chat, deliver, fails):
    def sink(delivery):
        if delivery.subject == "lin":
            forget(chat.runtime, "lin")
            if fails:
                raise OSError("no such user")

    deliver(chat.runtime.outbox, sink)
    assert [(each.subject, each.status) for each in chat.runtime.outbox.rows()] == [("mei", "done")]
    assert list(chat.runtime.store.subjects()) == ["mei"]
    with pytest.raises(NoSuchDelivery):
        chat.runtime.outbox.ack("mistyped")
