"""The negotiation's one question: putting its terms to the user, and asking `authorise` about them (N1, N4)."""

import json
from copy import deepcopy
from datetime import datetime, timedelta

import attrs

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.consent import Conversation, Grant, authorise
from turnchart.machines.core.effects import Receipt, Say
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Question, UserMessage, digest
from turnchart.machines.core.step import World
from turnchart.machines.core.wording import one_line
from turnchart.machines.negotiation.asides import needs_wording
from turnchart.machines.negotiation.data import Case

MACHINE, OPENER = "negotiation", "opener"
_DAY, _REPEATS_A_DAY = timedelta(days=1), 2


def terms_of(case: Case) -> dict[str, str]:
    """All that the user must have been shown for their answer to count."""
    return dict.fromkeys(case.questions, "") if case.kind == "checkin" else case.terms


def conversation_of(world: World, question: Question | None, yes: UserMessage | None = None) -> Conversation:
    """A question, with those of all the subject's cases."""
    others = (each.questions[OPENER] for each in world.peers(MACHINE, ["case"]) if OPENER in each.questions)
    return Conversation(question, others, yes)


class WithOpener(CompanionChart[Case]):
    @property
    def _opener(self) -> Question | None:
        return self._step.instance.questions.get(OPENER)

    @property
    def _asked(self) -> Question:
        """The same, once the case has been put."""
        return self._step.instance.questions[OPENER]

    # Asking

    def _put_terms(self) -> Receipt:
        """Note that the terms are being said. Their `say` must carry the receipt."""
        earlier = self._opener
        receipt = self._ask(OPENER, sorted(terms_of(self.data).items()))
        if earlier and earlier.fields == terms_of(self.data):
            self._asked.arrived = earlier.arrived
        else:
            self._restate_terms()
        return receipt

    def _restate_terms(self) -> None:
        """New terms have had no unread message, but an objection to the case still stands."""
        opener, terms = self._asked, terms_of(self.data)
        objected = max((each.written for each in opener.replies.stances.values() if each.objects), default=None)
        opener.terms, opener.fields, opener.replies.unread = digest(sorted(terms.items())), terms, []
        if objected:
            opener.take_stance(objected, objects=True)

    def _may_repeat(self) -> bool:
        """Unless the user returns to it, it is put again twice a day at most (N2). This counts the time."""
        if (opener := self._opener) is None or opener.status == "void":
            return True
        recent = [at for at in opener.repeats if self.now - at < _DAY]
        opener.repeats = [*recent, self.now][:_REPEATS_A_DAY]
        return len(recent) < _REPEATS_A_DAY

    def _say_topic(self, intent: str) -> None:
        """Word it from the changes or the next question. The summary is the expert's, and is never quoted (G4)."""
        case, receipt = self.data, self._put_terms()
        self.mark("negotiation")
        if case.kind == "plan-change":
            self.say(intent, "changes" if case.changes else "open_change", receipt=receipt, changes=self._terms())
        elif not case.open_questions:
            self.say(intent, "open_question", receipt=receipt)
        else:
            asking = case.answer_asking = case.open_questions[0]  # type: ignore[attr-defined]
            question = one_line(asking).rstrip("?？。.")
            if needs_wording(asking):
                brief = self.phrase("unworded_brief", question=json.dumps(question, ensure_ascii=False))
                self.emit(Say(intent, "", brief, proactive=self.world.proactive, receipt=receipt))
            else:
                self.say(intent, "question", receipt=receipt, question=question)

    def _terms(self, terms: dict[str, str] | None = None) -> str:
        added = set(self.data.added)
        worded = (
            self.phrase("addition" if name in added else "change", field=name.rpartition(" / ")[2], value=value)
            for name, value in (terms or self.data.terms).items()
        )
        return self.phrase("list_separator").join(worded)

    # What has come of it

    def _can_answer(self) -> bool:
        return self._opener is not None and self._opener.obstacle(self.world.written, stand_in=True) is None

    def _was_put(self) -> bool:
        return self._opener is not None and (self._opener.arrived is not None or self._can_answer())

    def _needs_wording(self) -> bool:
        return self.data.kind == "checkin" and any(map(needs_wording, self.data.open_questions[:1]))

    def _heard(self) -> None:
        """The user has returned to it, which may make up for a missing receipt (N1)."""
        opener, written = self._asked, self.world.written
        if self._can_answer():
            opener.confirm(opener.asked)
        opener.answered, opener.repeats = max(written, opener.answered or written), []
        opener.replies.silences = []

    def _after_silence(self) -> Question:
        """The question as it will be once the message in hand has been noted as a silence."""
        opener = deepcopy(self._asked)
        opener.take_aside(self.world.message, self.policy.silence_gap)
        return opener

    def _authorise(self, opener: Question | None, now: datetime, yes: UserMessage | None = None) -> Grant | Refusal:
        verdict = authorise(terms_of(self.data), conversation_of(self.world, opener, yes), now, self.policy)
        return attrs.evolve(verdict, rule="N1" if yes else "N4") if isinstance(verdict, Refusal) else verdict

    def _twins(self) -> list[Instance]:
        """The same terms under another date or name of the file, which to the user are one proposal (N9)."""
        case, terms = self.data, self.data.terms
        others = (each for each in self.world.peers(MACHINE, ["case"]) if each.key != self.key)
        same = (each for each in others if terms and OPENER in each.questions and each.data.terms == terms)
        return [each for each in same if "withdrawn" in (case.gone, each.data.gone)]

    def _local_now(self) -> datetime:
        """With a fixed offset, as it will be once stored."""
        return datetime.fromisoformat(self.now.astimezone(self.zone).isoformat())
