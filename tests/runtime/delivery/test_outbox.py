import pytest
from chatting import SEPARATOR, Chat
from databases import db_fixture  # noqa: F401

from turnchart.runtime import InvalidSetting, Outbox, Retries, Undeliverable
from turnchart.runtime.conversation.delivery import NoSuchDelivery


@pytest.fixture
def chat(db):
    with Chat(db) as chat:
        yield chat


def box(chat, **retries):
    return Outbox(chat.runtime, Retries(**retries), channels=["message"])


def states(outbox):
    return [(each.status, each.note) for each in outbox.rows() if each.channel == "message"]


def test_n1_a_case_is_raised_only_when_all_its_messages_have_gone_out_in_order(chat):
    case, outbox = chat.case(), box(chat)
    chat.evening()
    for intent in ("reminder", "separator", "opener"):
        (delivery,) = outbox.lease()
        assert (delivery.effect.intent, case.state, outbox.lease()) == (intent, "pending", [])
        outbox.ack(delivery)
    outbox.ack(delivery.id)
    assert (case.state, chat.log().count("delivered")) == ("raised", 1)


def test_n1_an_opener_without_its_separator_raises_nothing(chat):
    case = chat.case()
    chat.evening()

    def sink(delivery):
        if delivery.text == SEPARATOR:
            raise Undeliverable("no emoji here")

    assert [each.effect.intent for each in box(chat).drain(sink)] == ["reminder", "opener"]
    assert case.state == "pending"


def test_a_lease_that_runs_out_is_given_again_under_the_same_id(chat):
    chat.evening()
    outbox = box(chat, attempts=2)
    (first,) = outbox.lease()
    chat.wait(seconds=59)
    assert outbox.lease() == []
    chat.wait(seconds=1)
    (second,) = outbox.lease()
    assert (second.id, second.attempt) == (first.id, 2)
    assert outbox.fail(first, "too late").note is None
    chat.wait(seconds=60)
    assert (outbox.lease(), states(outbox)) == ([], [("dead", "its last lease ran out unacknowledged")])


def test_failures_back_off_become_a_dead_letter_and_can_be_retried(chat):
    chat.evening()
    outbox = box(chat, attempts=4, backoff="10s", max_backoff="25s")
    for most in (10, 20, 25, 25):
        failed = outbox.fail(outbox.lease()[0], OSError("down"))
        assert 0.8 * most <= (failed.next_at - chat.now).total_seconds() <= most and outbox.lease() == []
        chat.now = failed.next_at
    assert (outbox.lease(), states(outbox)) == ([], [("dead", "OSError: down")])
    outbox.retry(failed.id)
    assert [each.id for each in outbox.drain(lambda delivery: None)] == [failed.id]
    with pytest.raises(NoSuchDelivery, match="already done"):
        outbox.drop(failed.id)


def test_one_failing_subject_delays_no_other(chat):
    chat.evening("ann", "bo")
    sent = box(chat).drain(lambda delivery: 1 / (delivery.subject != "ann"))
    assert [each.subject for each in sent] == ["bo"]


@pytest.mark.parametrize(
    ("until", "expiry", "why"),
    [
        ("02T22:00", "6h", "G1: it met quiet hours"),
        ("03T09:00", "1d", "G1: it met quiet hours"),
        ("02T21:41", "10m", "it expired after 10m"),
    ],
)
def test_g1_stale_messages_are_dropped_and_hold_up_nothing(chat, until, expiry, why):
    case = chat.case()
    chat.evening()
    case.send("defer", {"task": "macros"})
    chat.until(until)
    outbox = Outbox(chat.runtime, Retries(expiry=expiry))
    assert {each.channel for each in outbox.drain(lambda delivery: None)} == {"file"}
    assert (states(outbox), case.state) == ([("dropped", why)] * 3, "pending")
    assert outbox.rows(statuses=["pending"]) == []


@pytest.mark.parametrize("events", [["message"], ["crisis", "crisis_cleared"]])
def test_g1_a_dead_letter_is_not_revived_after_the_user_wrote_or_a_crisis(chat, events):
    chat.evening()
    outbox = box(chat)
    dead = outbox.fail(outbox.lease()[0], "down", final=True)
    for event in events:
        chat.machine("outreach").send(event)
    retried = outbox.retry(dead.id)
    assert retried.status == "dropped" and retried.note.startswith("G1") and outbox.lease() == []


def test_what_was_never_leased_cannot_be_acknowledged(chat):
    chat.evening()
    with pytest.raises(NoSuchDelivery, match="never leased"):
        box(chat).ack(box(chat).rows()[0].id)


@pytest.mark.parametrize("settings", [{"lease": "soon"}, {"backoff": "0s"}, {"attempts": 0}, {"expiry": 5}])
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InvalidSetting, match=next(iter(settings))):
        Retries(**settings)
