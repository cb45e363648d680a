"""A state that asks for a form."""

import attrs
import pytest

from turnchart import machines as tc
from turnchart.runtime import Runtime


@tc.user_event("book")
class Book:
    """The guest wants a table."""

    guests: int | None = None


BOOKING = tc.Form(
    "details",
    {
        "guests": tc.Field("How many.", kind=int, minimum=1, maximum=8),
        "room": tc.Field("Where.", choices=["Garden", "Hall"]),
        "code": tc.Field("Their card.", clean=str.upper, pattern=r"[A-Z]\d\d"),
    },
    tries=2,
)


class Table(tc.Chart):
    machine, accepts = "table", (Book,)
    wording = {
        "en": {
            "ask_guests": {"text": "How many?", "again": "One to eight?"},
            "ask_room": {"text": "Where will the {guests} sit?"},
            "ask_code": {"text": "Your card?"},
            "booked": {"text": "{guests}, {room}, {code}."},
            "sorry": {"text": "Please ring us."},
        }
    }
    idle, asking, booked = tc.State(initial=True), tc.State(form=BOOKING), tc.State(enter=tc.say("booked"))

    book = asking.from_(idle, booked)
    details = booked.to(asking)
    asking.to(booked, cond=BOOKING.filled)
    asking.to(idle, cond=BOOKING.gave_up, on=tc.say("sorry"))


@pytest.fixture
def send():
    with Runtime.open(":memory:", timezone="UTC", packs=(), machines=[Table, Quiz]) as runtime:

        def send(event, machine="table", **data):
            return [each.text for each in runtime.machine(machine, "sam").send(event, data).effects]

        yield send


def test_it_asks_for_one_field_a_message(send):
    assert send("book") == ["How many?"]
    assert send("details", guests=2) == ["Where will the 2 sit?"]
    assert send("details", room=" garden ") == ["Your card?"]
    assert send("details", code="a12") == ["2, Garden, A12."]


def test_it_takes_fields_in_any_order_and_several_at_once(send):
    send("book")
    assert send("details", code="B34", room="Hall") == ["How many?"]
    assert send("details", guests=3) == ["3, Hall, B34."]


def test_it_takes_what_the_opening_message_gave_and_forgets_the_last_time(send):
    assert send("book", guests=4) == ["Where will the 4 sit?"]
    send("details", code="B34", room="Hall")
    assert send("book") == ["How many?"]


def test_it_takes_corrections_during_and_after(send):
    send("book", guests=4)
    assert send("details", guests=5, room="Hall", code="B34") == ["5, Hall, B34."]
    assert send("details", room="Garden") == ["5, Garden, B34."]
    assert send("details", guests=50) == ["One to eight?"]
    assert send("details", guests=6) == ["6, Garden, B34."]


def test_it_gives_up_after_failures_in_a_row(send):
    send("book")
    assert send("details", guests=0) == ["One to eight?"]
    send("details", guests=1)
    assert send("details") == ["Where will the 1 sit?"]
    assert send("details", room="Roof") == ["Please ring us."]
    assert send("book") == ["How many?"]


def test_a_bare_message_becomes_the_field_that_was_asked_for():
    assert [BOOKING.payload("guests", text) for text in (" 4", "many")] == [{"guests": 4}, {}]


@tc.host_event("begin")
class Begin:
    questions: list[str]


@tc.user_event("answer")
class Answer:
    text: str


@attrs.define
class Sheet:
    questions: list[str] = attrs.Factory(list)


class Questions(tc.Form):
    def missing(self, chart):
        return chart.data.questions

    def take(self, chart, event):
        return {chart.data.questions.pop(0): True} if event.text else {}

    def ask(self, chart, field, again):
        chart.say("question", verbatim=field)


class Quiz(tc.Chart[Sheet]):
    machine, accepts, wording = "quiz", (Begin,), {"en": {"question.brief": "Ask.", "done.text": "Thanks."}}
    idle, asking = tc.State(initial=True), tc.State(form=Questions(Answer, yields=["say:question"]))
    begin = idle.to(asking, on="keep")
    asking.to(idle, cond="answer_filled", on=tc.say("done"))

    @tc.action()
    def keep(self, begin):
        self.data.questions = list(begin.questions)


def test_a_form_may_learn_its_fields_at_run_time(send):
    assert send("begin", "quiz", questions=["Why?", "When?"]) == ["Why?"]
    assert [send("answer", "quiz", text=text) for text in ("", "So.", "Now.")] == [["Why?"], ["When?"], ["Thanks."]]
