"""`Agent`, through the `openai` package and a real HTTP server."""

import asyncio
import json
import threading

import pytest
from answering import answer
from chatting import SEPARATOR, Chat

from turnchart import machines as tc
from turnchart.runtime import Agent, AsyncAgent, AsyncRuntime, Notes, OpenAIModel

OPENER = "I'd like to suggest a small change to your plan: steps a to 8000. How does that sound?"
TIRED = {"checkin": {"did": "mood", "word": "tired", "valence": "negative"}}


class Talk(Chat):
    def __init__(self, model, agent=None, **settings):
        super().__init__(**{"policy": {"locale": "en"}} | settings)
        self.model, self.sent, self.failing = model, [], None
        hand_off = lambda _, handoff: self.sent.append(f"[{handoff.to}]")  # noqa: E731
        self.agent = Agent(self.runtime, OpenAIModel("scripted"), self.send, **{"hand_off": hand_off} | (agent or {}))

    def send(self, _subject, text):
        if self.failing is not None and self.failing in text:
            raise ConnectionError("the channel is down")
        self.sent.append(text)

    def write(self, text, reading=None, *drafts, id=None):
        """What the agent sends in reply."""
        self.wait(minutes=1)
        self.model.readings, self.model.drafts = [{} if reading is None else reading], list(drafts)
        self.sent.clear()
        self.agent.handle("mei", text, id=id)
        return list(self.sent)

    def changes(self):
        return [e for entry in self.runtime.store.log("mei") for e in entry.effects if e["type"] == "update_plan"]


@pytest.fixture
def talk(model):
    with Talk(model) as opened:
        yield opened


def test_a_check_in_is_read_and_worded_in_two_requests_with_no_tools(talk, model):
    talk.say("checkin_start")
    assert talk.write("Running on fumes", TIRED, "Tired, huh. Want to tell me?") == ["Tired, huh. Want to tell me?"]
    assert talk.machine("checkin").state == "following"
    assert [("response_format" in each, "tools" in each) for each in model.asked] == [(True, False), (False, False)]


@pytest.mark.parametrize(
    "drafts", [[500], [""], ['{"a": 1}'], ["x" * 3000], ["Sleep well."], ["I checked my records. Why?"] * 2, [b"[]"]]
)
def test_a_draft_that_will_not_do_gives_way_to_the_charts_words(talk, drafts):
    talk.say("checkin_start")
    assert talk.write("tired", TIRED, *drafts) == ["I hear you. Do you feel like telling me about it?"]


def test_a_draft_that_breaks_a_rule_is_tried_again_with_the_advice(talk, model):
    assert talk.write("hi", {}, "By the way, hello.", "Hello.") == ["Hello."]
    assert "Do not open with an aside" in model.asked[-1]["messages"][0]["content"]


def test_a_model_leads_into_the_terms_but_neither_names_them_nor_asks(talk, model):
    case = talk.case()
    draft = "Nice lunch. Shall we keep things as they are? I set 8,000 steps."
    assert talk.write("lunch", {}, draft) == ["Nice lunch.", SEPARATOR, OPENER]
    talk.write("yes", {"negotiation": "agree"})
    assert case.state == "applying" and "Do not say that it is done" in json.dumps(model.asked[-1])


def test_after_a_doubt_the_chart_has_the_last_word(talk):
    talk.case()
    talk.write("lunch")
    sent = talk.write("hmm", {"negotiation": "hesitate"}, "I see. Shall we drop it?")
    assert sent[0] == "I see." and "your call" in sent[1] and len(sent) == 2


def test_a_yes_to_the_models_own_question_is_not_for_the_plan(talk):
    case = talk.case()
    talk.write("lunch")
    talk.write("it was soup", {"negotiation": "no_stance"})
    draft = "Lentils are good. Want a recipe?"
    assert talk.write("lentil soup", {"negotiation": "no_stance"}, draft) == [draft]
    assert "8000" in talk.write("yes", {"negotiation": "agree"})[-1] and case.state == "raised"


@pytest.mark.parametrize("reading", [500, "Sure!", "{}", b"<html>", b'{"choices": []}', {"negotiation": "unclear"}])
def test_nothing_is_accepted_by_default_after_a_message_that_was_not_read(talk, reading):
    talk.case()
    talk.write("lunch")
    assert talk.write("please don't", reading, 500)
    talk.wait(days=3)
    talk.runtime.tick()
    assert talk.changes() == []


def test_but_true_silence_still_accepts(talk):
    talk.case()
    talk.write("lunch")
    talk.wait(days=3)
    talk.runtime.tick()
    assert len(talk.changes()) == 1


def test_a_model_that_times_out_gives_a_safe_reply_and_nothing_is_pitched(talk):
    case, release = talk.case(), threading.Event()
    talk.agent.model.client = talk.agent.model.client.with_options(timeout=0.2, max_retries=0)
    (reply,) = talk.write("my mother died", lambda: release.wait() and {}, lambda: release.wait() and "")
    release.set()
    assert reply.startswith("Sorry") and case.state == "pending"


def test_a_refusal_is_no_reply(talk):
    refusal = json.dumps({"choices": [{"message": {"content": "No.", "refusal": "I can't help."}}]}).encode()
    assert talk.write("hi", {}, refusal)[0].startswith("Sorry")


def test_a_crisis_is_handed_off_before_anything_is_sent_and_points_to_help(talk):
    talk.case()
    talk.failing = ""
    unchecked = "Are you okay? Are you safe?"
    with pytest.raises(ConnectionError):
        talk.write("...", {"may_be_suicidal": True}, unchecked, id="m")
    assert talk.sent == ["[crisis]"]
    talk.failing = None
    assert talk.write("...", 500, "Another draft.", id="m")[:2] == ["[crisis]", unchecked]
    assert "emergency" in talk.sent[2] and len(talk.sent) == 3


def test_a_handoff_that_raises_does_not_cost_the_user_their_reply(model):
    with Talk(model, {"hand_off": lambda *_: 1 / 0}) as talk, pytest.raises(ZeroDivisionError):
        talk.write("...", {"may_be_suicidal": True}, 500)
    assert len(talk.sent) == 1 and "emergency" in talk.sent[0]


def test_a_retry_resends_only_what_failed(talk):
    case, talk.failing = talk.case(), "8000"
    with pytest.raises(ConnectionError):
        talk.write("lunch", {}, "Nice lunch.", id="m")
    assert talk.sent == ["Nice lunch.", SEPARATOR] and case.state == "pending"
    talk.failing = None
    assert talk.write("lunch", {}, "Lovely lunch.", id="m") == [OPENER] and case.state == "raised"


def test_a_crisis_that_comes_while_the_model_writes_stops_the_proposal(talk):
    talk.case()
    assert talk.write("lunch", {}, lambda: talk.machine("outreach").send("crisis") and "Nice.") == ["Nice."]


@pytest.mark.parametrize(("draft", "kept"), [("Evening! How did today go?", True), (500, False), ("Night.", False)])
def test_it_words_what_it_says_first(talk, model, draft, kept):
    talk.evening()
    (fixed,) = talk.runtime.outbox.rows()
    model.drafts = [draft]
    talk.agent.worker().run_once()
    assert talk.sent == [draft if kept else fixed.text]


@pytest.mark.parametrize("meanwhile", [lambda talk: talk.turn(), lambda talk: talk.wait(hours=4)])
def test_what_it_was_about_to_say_first_is_dropped_if_the_user_writes_or_night_falls(talk, model, meanwhile):
    talk.evening()
    (queued,) = talk.runtime.outbox.rows()
    model.drafts = [lambda: [meanwhile(talk), "How did today go?"][1]]
    talk.agent.worker().run_once()
    assert talk.sent == [] and len(model.asked) == 1
    assert queued.id in [each.id for each in talk.runtime.outbox.rows(statuses=["dropped"])]


def test_it_archives_and_finds_notes(model, tmp_path):
    with Talk(model, workspace=tmp_path) as talk:
        note = {"did": "remember_this", "title": "Locker code", "summary": "The gym locker is the blue one."}
        talk.write("please remember my locker", {"request": note}, "I will.")
        assert [each.note.title for each in Notes(talk.runtime, "mei").search("locker")] == ["Locker code"]
        talk.write("which was it?", {"request": {"did": "look_up", "keywords": "locker"}}, "The blue one.")
    assert "blue one" in model.asked[-1]["messages"][0]["content"]


@tc.user_event("pedir")
class Ask:
    """El cliente pide un reembolso."""

    importe: int


@tc.user_event("si", answers="confirmar")
class Yes:
    """El cliente confirma."""


class Refund(tc.Chart):
    machine, accepts, conversation = "reembolso", (Ask, Yes), ("esperando",)
    wording = {"es": {"confirmar.text": "¿Devuelvo {importe} euros?", "confirmar.brief": "Pregunta."}}
    inicio, esperando, hecho = tc.State(initial=True), tc.State(), tc.State(final=True)
    pedir = inicio.to(esperando, on="preguntar")
    si = esperando.to(hecho)

    @tc.action("say:confirmar")
    def preguntar(self, ask: Ask):
        self.say("confirmar", importe=ask.importe)


def test_nor_is_it_for_your_own_charts_question(model):
    with Talk(model, packs=["manners"], machines=[Refund], policy={"locale": "es"}) as talk:
        talk.write("mis 20", {"request": {"did": "reembolso_pedir", "importe": 20}})
        assert talk.write("qué día", {}, "Vaya. ¿Estás bien?") == ["Vaya. ¿Estás bien?"]
        assert talk.write("sí", {"reembolso": "si"})[-1].startswith("¿Devuelvo 20 euros?")
        assert talk.machine("reembolso").state == "esperando"


def test_with_no_packs_it_asks_about_your_chart_alone(model):
    with Talk(model, {"fallback": "Un momento."}, packs=(), machines=[Refund], policy={"locale": "es"}) as talk:
        assert talk.write("hola", 500, 500) == ["Un momento."]
        asking = {"request": {"did": "reembolso_pedir", "importe": 20}}
        assert talk.write("mis 20", asking, "Claro. ¿Le va bien 30?") == ["Claro.", "¿Devuelvo 20 euros?"]
        talk.write("¿sí?", {"reembolso": "si"})
        assert talk.machine("reembolso").state == "esperando"
        talk.write("sí", {"reembolso": "si"})
        assert talk.machine("reembolso").state == "hecho"
    asked = json.dumps(model.asked)
    assert not [word for word in ("suicid", "grieving", "stop_", "checkin", "negotiation") if word in asked]


def test_on_asyncio_with_a_model_of_the_hosts_own():
    class Own:
        async def read(self, messages, schema):
            return answer(schema, may_be_suicidal="help" in messages[-1]["content"])

        def write(self, messages):
            return f"You said {messages[-1]['content']}."

    async def main():
        seen, loop = [], asyncio.get_running_loop()

        async def note(subject, what):
            assert asyncio.get_running_loop() is loop
            seen.append((subject, getattr(what, "to", what)))

        async with AsyncRuntime.open(":memory:", timezone="UTC") as runtime:
            agent = AsyncAgent(runtime, Own(), note, hand_off=note)
            working = asyncio.create_task(agent.work())
            await asyncio.gather(agent.handle("a", "hello"), agent.handle("b", "help"))
            working.cancel()
            await asyncio.wait([working])
        return seen

    seen = asyncio.run(main())
    assert ("a", "You said hello.") in seen
    assert [what for who, what in seen if who == "b"][:2] == ["crisis", "You said help."]
