"""`answers=` and a turn's receipts, on a chart of one's own. The clock stands still unless a test moves it."""

import asyncio
from datetime import UTC, datetime, timedelta

import attrs
import pytest

from turnchart.machines import Chart, SayDelivered, State, action, host_event, stay, user_event
from turnchart.machines.errors import ChartError, InvalidChart, InvalidEvent
from turnchart.runtime import AsyncRuntime, Runtime, Turn
from turnchart.runtime.operations import doctor
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import write_trace
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.runtime.testing.verification.regress import regress

NOON = datetime(2026, 3, 3, 12, tzinfo=UTC)
WORDS = {"en": {"thanks": {"text": "Thanks."}, "confirm": {"text": "Refund {amount}?"}}}


@user_event("ask")
class Ask:
    amount: int


@host_event("offer", proactive=True)
class Offer:
    amount: int


@user_event("yes", answers="confirm")
class Yes: ...


@user_event("no", answers="confirm")
class No: ...


@attrs.define
class Refunds:
    amount: int = 0


class Refund(Chart[Refunds]):
    machine = "refund"
    accepts = (Ask, Offer, Yes, No)
    wording = WORDS

    idle = State(initial=True)
    confirming = State()
    paid = State()
    cancelled = State()

    ask = confirming.from_(idle, confirming, paid, on="propose")
    offer = idle.to(confirming, on="propose")
    yes = paid.from_(confirming, cancelled)
    no = cancelled.from_(confirming, paid)

    @action("say:thanks", "say:confirm")
    def propose(self, event):
        self.data.amount = event.amount
        self.say("thanks")
        self.say("confirm", amount=event.amount)


class Shop:
    def __init__(self, db, chart=Refund):
        self.now = NOON
        self.runtime = Runtime.open(
            db, timezone="UTC", machines=[chart], packs=(), policy={"locale": "en"}, clock=lambda: self.now
        )
        self.refund = self.runtime.machine("refund", "ana")

    def turn(self, **options):
        return self.runtime.turn("ana", **options)

    def asked(self, amount=5, **options):
        turn = self.turn(**options)
        assert turn.call("refund_ask", {"amount": amount}).accepted
        turn.finish()
        return turn

    def yes(self, **options):
        return self.turn(text="Yes", **options).call("refund_yes")


@pytest.fixture
def shop(tmp_path):
    """Whatever a test did must come out the same from the log, and from the trace that the log exports."""
    shop = Shop(tmp_path / "a.db")
    yield shop
    runtime = shop.runtime
    assert doctor(runtime, replay=True).checks["replay"] == 0
    assert regress(runtime.store, runtime.registry).diverged == 0
    write_trace(tmp_path / "a.jsonl", export_trace(runtime.store, "ana"))
    assert [each for step in replay_file(tmp_path / "a.jsonl", runtime.engine) for each in step.mismatches] == []
    runtime.close()


def texts(turn):
    return [each.text for each in turn.outgoing]


def test_a_model_cannot_confirm_its_own_proposal(shop):
    turn = shop.asked()
    assert "refund_yes" not in [tool["name"] for tool in turn.tools]
    assert not turn.call("refund_yes").accepted
    turn.delivered()
    assert "after this message was written" in turn.call("refund_yes").reason
    assert shop.yes().state == "paid"


def test_a_question_with_no_receipt_cannot_be_answered(shop):
    shop.asked()
    assert "nothing confirms" in shop.yes().reason


def test_a_message_that_crossed_with_the_question_does_not_answer_it(shop):
    first = shop.asked()
    second = shop.turn()
    first.delivered()
    assert not second.call("refund_yes").accepted
    assert not Turn.resume(shop.runtime, "ana", second.id).call("refund_yes").accepted


def test_a_message_counts_from_when_it_was_written(shop):
    shop.now += timedelta(minutes=1)
    shop.asked().delivered()
    shop.turn(id="late", at=NOON)
    assert not Turn.resume(shop.runtime, "ana", "late").call("refund_yes").accepted
    assert not shop.refund.send("yes", at=NOON).accepted
    assert shop.refund.send("yes").accepted


def test_a_yes_is_for_the_latest_terms_only_once_they_have_arrived(shop):
    shop.asked(5).delivered()
    second = shop.asked(500)
    assert not shop.yes().accepted
    shop.now += timedelta(seconds=1)
    second.delivered()
    assert (shop.yes().state, shop.refund.data.amount) == ("paid", 500)


def test_the_same_words_for_a_second_deal_must_arrive_again(shop):
    shop.asked().delivered()
    shop.yes()
    assert not shop.asked().call("refund_yes").accepted


def test_older_terms_neither_confirm_newer_ones_nor_stay_to_be_sent(shop):
    first, second = shop.asked(5), shop.asked(500)
    assert texts(first) == ["Thanks."]
    assert first.delivered() == [] and not shop.yes().accepted
    assert second.delivered()[0].accepted


def test_older_terms_that_arrive_last_unsettle_the_newer(shop):
    first = shop.asked(5)
    shop.asked(500).delivered()
    first.delivered()
    assert "ask it again" in shop.yes().reason


def test_the_latest_word_is_the_latest_written(shop):
    shop.asked().delivered()
    older, newer = shop.turn(), shop.turn()
    assert newer.call("refund_no").accepted
    assert "latest word" in older.call("refund_yes").reason


def test_a_host_that_sends_events_itself_gives_the_receipt_too(shop):
    receipt = shop.refund.send("ask", {"amount": 5}).effects[-1].receipt
    assert not shop.refund.send("yes").accepted
    assert shop.refund.send(receipt.event, receipt.data).accepted
    assert not shop.refund.send("say_delivered").accepted
    assert shop.refund.send("yes").state == "paid"


def test_the_outbox_gives_the_receipt_when_it_is_acknowledged(shop):
    shop.refund.send("offer", {"amount": 5})
    outbox = shop.runtime.outbox
    outbox.ack(outbox.lease()[0])
    (question,) = outbox.lease()
    assert not shop.refund.send("yes").accepted
    outbox.ack(question)
    assert shop.refund.send("yes").accepted


def test_a_retry_sends_only_what_failed(shop):
    turn = shop.asked(id="m")
    thanks, question = turn.outgoing
    assert turn.delivered(ids=[thanks.id]) == []
    turn.failed([question.id])
    assert "ask it again" in shop.yes().reason
    shop.now += timedelta(seconds=1)
    retry = Turn.resume(shop.runtime, "ana", "m")
    assert retry.outgoing == [question] and question.to_dict()["id"] == question.id
    retry.delivered([question.id])
    assert turn.outgoing == [] and turn.failed([question.id]) == []
    assert shop.yes().accepted and shop.runtime.outbox.rows() == []


def test_the_receipt_waits_for_the_bubbles_before_it(shop):
    turn = shop.asked()
    thanks, question = turn.outgoing
    assert turn.delivered(question.id) == []
    assert [each.event for each in turn.delivered(thanks.id)] == ["say_delivered"]


@pytest.mark.parametrize("ids", [["nope"], [1], 7])
def test_an_id_that_is_not_the_turns_confirms_nothing(shop, ids):
    turn = shop.asked()
    with pytest.raises(InvalidEvent, match="id"):
        turn.delivered(ids)
    assert texts(turn) == ["Thanks.", "Refund 5?"]


def test_an_async_turn_sends_bubble_by_bubble(shop):
    async def talk():
        turn = await AsyncRuntime(shop.runtime).turn("ana")
        await turn.call("refund_ask", {"amount": 5})
        await turn.finish()
        await turn.delivered(ids=[turn.outgoing[0].id])
        await turn.failed([turn.outgoing[0].id])
        return texts(turn)

    assert asyncio.run(talk()) == ["Refund 5?"]


def test_a_chart_can_act_on_the_arrival(tmp_path):
    class Waiting(Chart[Refunds]):
        machine = "refund"
        accepts = (Ask, Yes, SayDelivered)
        wording = WORDS
        sending, waiting, paid = State(initial=True), State(), State(final=True)
        ask = stay(sending, on="propose")
        say_delivered = sending.to(waiting)
        yes = waiting.to(paid)
        propose = Refund.propose

    shop = Shop(tmp_path / "a.db", Waiting)
    assert shop.asked().delivered()[0].state == "waiting" and shop.yes().state == "paid"


def test_mistakes_in_a_chart_are_named(tmp_path):
    @user_event("yes", answers="confrim")
    class Misspelt: ...

    def chart(answer, receipt):
        class Odd(Chart[Refunds]):
            machine = "refund"
            accepts = (Ask, answer)
            wording = WORDS
            idle = State(initial=True)
            ask, yes = stay(idle, on="propose"), stay(idle)

            @action("say:confirm")
            def propose(self):
                self.say("confirm", amount=1, receipt=receipt)

        return Odd

    with pytest.raises(InvalidChart, match=r"confrim.*confirm"):
        Shop(tmp_path / "a.db", chart(Misspelt, None))
    with pytest.raises(ChartError, match="Leave out receipt="):
        Shop(tmp_path / "a.db", chart(Yes, Offer)).refund.send("ask", {"amount": 1})
