"""The form for an expert's questions: one ask, one give (N6)."""

from typing import Any

from turnchart.machines.core.forms import Form
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation import events


class Questions(Form):
    def clear(self, chart: Any) -> None:
        """A case that is picked up again keeps its answers."""

    def missing(self, chart: Any) -> list[str]:
        return list(chart.data.open_questions)

    def take(self, chart: Any, event: Any) -> dict[str, bool]:
        """Keep the answer, and give a tip for it."""
        is_early = _crossed_the_question(chart)
        answered = keep(chart, event)
        if not is_early:
            chart.say("tip")
        return dict.fromkeys(answered, True)

    def ask(self, chart: Any, field: str, again: bool) -> None:
        if isinstance(chart._step.event, events.Answer) and not _crossed_the_question(chart):
            chart._say_topic("ask")


def keep(chart: Any, answer: events.Answer) -> list[str]:
    """Store an answer, and return the questions that it counts for.

    One that names an answered question corrects it, and uses up no other. One that was written before the last
    question was asked adds to the answer before it.
    """
    case, text = chart.data, one_line(answer.text)
    spelled = {_bare(each) for each in answer.questions}
    named = [each for each in dict.fromkeys([*case.questions, *case.answers]) if _bare(each) in spelled]
    asked = case.answer_asking or next(iter(case.open_questions), "")
    if _crossed_the_question(chart) or asked in case.answers:
        last = next(reversed(case.answers))
        named, text = (named, text) if named else ([last], f"{case.answers[last]} {text}")
    elif case.answers.keys().isdisjoint(named):
        named = [asked, *named]
    chart._heard()
    case.answers, case.stance = case.answers | dict.fromkeys(named, text), None
    return named


def corrects(chart: Any, answer: events.Answer) -> bool:
    return not {_bare(each) for each in answer.questions}.isdisjoint(map(_bare, chart.data.answers))


def _crossed_the_question(chart: Any) -> bool:
    opener = chart._asked
    return bool(chart.data.answers) and opener.answered is not None and chart.world.written < opener.asked


def _bare(question: str) -> str:
    return "".join(filter(str.isalnum, question.casefold()))


QUESTIONS = Questions(events.Answer, yields=("say:tip", "say:ask"), rule="N6")
