"""`authorise`, a rule at a time. Each case differs from a granted one in a single fact."""

from datetime import UTC, datetime, timedelta

import attrs
import pytest

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.consent import Conversation, Grant, Unclear, authorise, classify
from turnchart.machines.core.questions import Moment, Question, Replies, Stance, UserMessage

TERMS = {"Daily steps": "8,000"}
START = datetime(2026, 3, 2, tzinfo=UTC)


def hour(number):
    return Moment(START + timedelta(hours=number), 0)


def question(status="arrived", arrived=0, fields=TERMS, answered=None, **replies):
    replies = Replies(**{"waiting_since": START} | replies)
    arrival = None if arrived is None else hour(arrived)
    return Question("", hour(0), status, arrived=arrival, answered=answered, fields=fields, replies=replies)


def stance(at, objects=True, field="Daily steps"):
    return question(stances={field: Stance(hour(at), objects)})


def yes(asked=None, others=(), stand_in=True, **message):
    written = UserMessage(**{"written": hour(1), "words": "yes", "direct": True} | message)
    return authorise(TERMS, Conversation(asked or question(), others, written, stand_in), hour(2).at, Policy())


def default(asked=None, others=(), at=12):
    return authorise(TERMS, Conversation(asked or question(), others), hour(at).at, Policy())


GRANTED = {
    "a plain yes": (yes(), "yes"),
    "the host's own word": (yes(words=None, direct=False), "yes"),
    "a yes in place of a receipt": (yes(question("said", None)), "yes"),
    "a yes after an objection": (yes(others=[stance(0.5)]), "yes"),
    "a chosen option that looked like a doubt while it was unread": (yes(stance(1)), "yes"),
    "a yes after an earlier answer": (yes(question(answered=hour(0.5))), "yes"),
    "12 hours of silence": (default(), "default"),
    "two silences": (default(question(silences=[START, START]), at=1), "default"),
    "an objection of 30 days ago": (default(others=[stance(12 - 30 * 24)]), "default"),
    "an objection to another field": (default(others=[stance(-1, field="Bedtime")]), "default"),
    "an objection, and then a yes": (default(others=[stance(-1, objects=False), stance(-2)]), "default"),
}
REFUSED = {
    "never asked": authorise(TERMS, Conversation(None, yes=UserMessage(hour(1))), START, Policy()),
    "a yes to other values": yes(question(fields={"Daily steps": "9,000"})),
    "a yes before a later answer": yes(question(answered=hour(1.5))),
    "a yes before a later objection in another case": yes(others=[stance(1.5)]),
    "a yes before the question arrived": yes(question(arrived=1.5)),
    "a yes to a question that failed": yes(question("failed", None)),
    "the host's word for a question that failed": yes(question("failed", None), words=None),
    "no receipt, where one is needed": yes(question("said", None), stand_in=False),
    "a yes with no text": yes(words="withheld"),
    "a default of other values": default(question(fields={"Daily steps": "9,000"})),
    "a default with no receipt": default(question("handed_over", None)),
    "a default that was never raised": default(question(waiting_since=None)),
    "too little notice": default(at=11.99),
    "one silence": default(question(silences=[START]), at=1),
    "an unread message": default(question(unread=[7])),
    "its own objection": default(stance(1)),
    "an answer to it, however long ago": default(question(answered=hour(1)), at=100 * 24),
    "an objection of under 30 days ago": default(others=[stance(12.01 - 30 * 24)]),
    "an objection under another spelling": default(others=[stance(-1, field="Exercise / daily  STEPS")]),
    "one message taken both ways": default(others=[stance(-1), stance(-1, objects=False)]),
    "a yes, and then an objection": default(others=[stance(-2, objects=False), stance(-1)]),
}
UNCLEAR = {words: yes(words=words) for words in ("no", "undo", "doubt", "other", "blank")}
UNCLEAR["a yes to whatever was said last"] = yes(direct=False)


@pytest.mark.parametrize("name", GRANTED)
def test_it_is_granted(name):
    verdict, by = GRANTED[name]
    assert verdict == Grant(by)


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_and_not_worth_asking_about(name):
    assert not isinstance(REFUSED[name], Grant | Unclear) and REFUSED[name].reason


@pytest.mark.parametrize("name", UNCLEAR)
def test_it_is_worth_asking_once_more(name):
    assert isinstance(UNCLEAR[name], Unclear)


def test_a_turn_with_no_text_is_told_what_to_pass():
    assert "`text`" in REFUSED["a yes with no text"].reason


def test_it_changes_nothing():
    asked = stance(1)
    before = attrs.asdict(asked)
    default(asked), yes(asked)
    assert attrs.asdict(asked) == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *[("Yes please", "yes"), ("好的", "yes"), ("Ja", "yes"), ("Sleep on it", "yes"), ("Nein", "no")],
        *[("No way", "no"), ("Change it back", "undo"), ("Yes, but later", "doubt"), ("We had soup", "other")],
        *[(None, "withheld"), (" ", "blank"), ("We had soup. " * 2000, "blank")],
    ],
    ids=lambda each: str(each)[:20],
)
def test_words_are_classified_with_the_options_and_a_charts_own_phrases(text, words):
    assert classify(text, ["Ja", "Nein"], yeses=["sleep on it"]) == words
