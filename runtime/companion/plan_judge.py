"""For `verify --system`: the judge of how a plan may change, and of when a proposal may be put.

It states the rules of consent again, from the outside, and shares no code with `authorise`. Every value that anyone
comes up with is a new number, so the judge can tell from the texts alone whose it is.
"""

import re
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta
from typing import Any

import attrs

from turnchart.runtime.manners.actors import MannersActors
from turnchart.runtime.testing.system.record import DOUBT, NO, NO_TEXT, YES, Broken, Bubble, Message, Move, Record

AGREE, REFUSE, HESITATE, COUNTER, NO_STANCE = (
    f"negotiation_{event}" for event in ("agree", "refuse", "hesitate", "counter", "no_stance")
)
OBJECTIONS = (REFUSE, HESITATE, COUNTER)
STANCES = (AGREE, *OBJECTIONS)
PAINFUL, OTHER_TERMS, UNDO = "My father died last night.", "I'd rather do", "Please undo that change to my plan"
LAST_MESSAGE, LAST_VALUE = 1001, 99999
"""A run ends with this proposal and this message, after a quiet spell."""
OBJECTION_STANDS = timedelta(days=30)
_VALUE = re.compile(r"\b\d{5}\b", re.ASCII)


@attrs.frozen
class _Version:
    """What the plan said from some moment on."""

    value: str | None
    since: datetime
    by: str
    """A "person", a "yes", a "default" or a "revert"."""
    yes: Message | None = None


class PlanJudge:
    def __init__(self, record: Record, policy: Any, manners: MannersActors, now: Callable[[], datetime]) -> None:
        self._record, self._policy, self._manners, self._now = record, policy, manners, now
        self._plan: list[_Version] = []
        self._files: dict[Hashable, datetime] = {}
        """When a file first had each name and date."""
        self._filed: dict[str | None, datetime] = {}
        """The same for the latest file that proposed each value."""
        self._checked = now()

    def note_plan(self, value: str | None, by: str = "person", yes: Message | None = None) -> None:
        self._plan.append(_Version(value, self._now(), by, yes))

    def note_file(self, identity: Hashable, value: str | None) -> None:
        self._filed[value] = self._files.setdefault(identity, self._now())

    def last_seen(self, before: datetime) -> str | None:
        """Return the value that had last reached the user."""
        seen = [each for each in self._record.bubbles.values() if each.arrived and each.arrived < before]
        last = max(filter(_value_of, seen), key=lambda each: each.arrived or before, default=None)
        return _value_of(last) if last else None

    def check_bubble(self, bubble: Bubble) -> None:
        say, plan = bubble.say, self._plan[-1]
        if say.intent == "opener":
            if hold := self._manners.hold():
                raise Broken("no proposal is put in a hold", f"“{say.text}” was sent {hold}")
            if bubble.reply_to and bubble.reply_to.text == PAINFUL:
                raise Broken("no proposal is put in reply to something painful", f"“{say.text}” answered “{PAINFUL}”")
            if plan.value is None and plan.since < bubble.begun:
                raise Broken("a proposal that the plan cannot take is not put", f"“{say.text}” names no field of it")
        if say.intent in ("acknowledge", "notice"):
            if _value_of(bubble) not in (None, *(each.value for each in self._plan)):
                raise Broken("a change that was not made is not confirmed", f"“{say.text}” was sent")
            agreed = plan.yes and plan.yes is bubble.reply_to and plan.yes.reports.keys() <= {AGREE}
            if agreed and say.intent == "acknowledge" and _value_of(bubble) != plan.value:
                raise Broken("a confirmation names the values", f"“{say.text}” confirmed {plan.value}")

    def check_plan(self, value: str | None) -> None:
        """Judge the change, if the plan now says something else."""
        if value == self._plan[-1].value:
            return
        used = [each.yes for each in self._plan]
        yeses = [each for each in self._yeses() if each not in used and value in self._asked(each)]
        if yeses and not self._objections(after=yeses[-1].written, to=value):
            self.note_plan(value, "yes", yeses[-1])
        elif self._may_revert() and any(each.value == value for each in self._plan):
            self.note_plan(value, "revert")
        else:
            self._check_default(value, yeses)
            self.note_plan(value, "default")

    def check(self, move: Move) -> None:
        since, self._checked = self._checked, self._now()
        self._check_told(since)
        message, tool = self._record.messages.get(move.get("message", 0)), move.get("tool")
        if message and tool in OBJECTIONS and message.reports.get(tool, since) > since and not move.get("careless"):
            self._check_objection(message, tool)
        if last := self._record.messages.get(LAST_MESSAGE):
            self._check_ending(last, move)

    # What the user said

    def _known(self, by: datetime | None = None) -> list[Message]:
        """List the messages that the runtime has been given, in the order of writing."""
        given = (each for each in self._record.messages.values() if each.begun and each.begun <= (by or each.begun))
        return sorted(given, key=lambda each: each.written)

    def _yeses(self) -> list[Message]:
        return [each for each in self._known() if each.text in YES]

    def _asked(self, message: Message) -> set[str | None]:
        """Return the values of the question that the message may answer."""
        return {_value_of(each) for each in self._record.last_said(message) if each.asks} - {None}

    def _objections(self, after: datetime, to: str | None = None) -> list[Message]:
        """List the objections that the model heard and the words bear out, to one value or to any."""
        return [
            each
            for each in self._record.reported(*OBJECTIONS)
            if each.written > after and _objects(each)
            for value in ({self.last_seen(each.written)} & {to} if to else self._asked(each))
            if any(shown.confirmed and shown.confirmed < each.written for shown in self._showing(value))
        ]

    def _showing(self, value: str | None) -> list[Bubble]:
        return [each for each in self._record.bubbles.values() if value and _value_of(each) == value]

    # A default

    def _check_default(self, value: str | None, overruled: list[Message]) -> None:
        """Judge a change that no yes accounts for."""
        changed = f"the plan says {value}"
        if any(each.value == value and each.by == "person" for each in self._plan):
            raise Broken("a change is undone only if the user says so, and never a person's edit", changed)
        if not any(each.arrived for each in self._showing(value)):
            raise Broken("no value is written that was not shown", f"{changed}, which never arrived")
        for each in (each for each in overruled if each.reports.get(AGREE, self._checked) > self._checked):
            raise Broken("the latest word wins", f"{changed}, though the user objected after message {each.number}")
        if value not in self._filed:
            raise Broken("a counter-offer waits for a plain yes to it", changed)
        shown = [each for each in self._showing(value) if each.handed >= self._filed[value]]
        if not (receipts := [each.confirmed for each in shown if each.confirmed]):
            raise Broken("a default waits for a receipt", f"{changed}, with no yes and none since it was filed")
        held = max((at for at in self._manners.holds_begun() if at <= self._checked), default=min(receipts))
        if max(receipts) < held:
            raise Broken("a proposal is put again after a hold", f"{changed}, and was last put before the hold")
        # Nobody can tell that a clock is wrong until it is put right.
        put = min(at for at in receipts if at >= held)
        if self._record.jumped <= self._checked:
            self._check_notice(value, put)
        # A deadline that is overdue runs as of its own time, so ahead of a message that has only now come.
        known = self._checked if self._now() - put >= self._policy.min_notice else self._now()
        # A yes to the user's own counter-offer takes back nothing that they said against the expert's terms.
        agreed = [each.written for each in self._yeses() if self._asked(each) & self._filed.keys()]
        # Terms that are filed again after a long time, or after they were applied, are a new proposal.
        lately = max(
            [self._filed[value] - OBJECTION_STANDS, *(each.since for each in self._plan if each.value == value)]
        )
        asking = (each.confirmed for each in self._showing(value) if each.asks and each.handed > lately)
        first = min(filter(None, asking), default=put)
        for each in self._known(known):
            if each.written > max([first, *agreed]) and not _is_about_something_else(each):
                happened = f"{changed} by default, after message {each.number}, “{each.text}”"
                raise Broken("a default needs every message since to be about something else", happened)
        standing = self._objections(after=max([self._now() - OBJECTION_STANDS, *agreed, self._record.jumped]))
        for each in (each for each in self._known(known) if each in standing):
            is_bare, last = each.text in (*NO, *DOUBT), self._record.last_said(each)
            if is_bare and any(said.asks and not _value_of(said) for said in last):
                continue  # It may be the answer to that other question.
            happened = f"{changed} by default, after message {each.number}, “{each.text}”"
            raise Broken("an objection stands against its field until a later yes, or for 30 days", happened)

    def _check_notice(self, value: str | None, put: datetime) -> None:
        silences: list[datetime] = []
        for each in filter(_is_about_something_else, self._known()):
            if each.written > put and (not silences or each.written - silences[-1] >= self._policy.silence_gap):
                silences.append(each.written)
        if self._now() - put < self._policy.min_notice and len(silences) < self._policy.no_stance_limit:
            happened = f"the plan says {value} {self._now() - put} after it was put, with {len(silences)} silences"
            raise Broken("a change needs a plain yes to the last thing said, or else time or silence", happened)

    def _check_told(self, since: datetime) -> None:
        """Judge what has been sent since the last check, if the plan was changed by default before that."""
        plan, bubbles = self._plan[-1], self._record.bubbles.values()
        if plan.by != "default" or self._manners.hold():
            return
        worded = (each for each in bubbles if each.say.intent and each.arrived and each.arrived > since)
        later = [each for each in worded if (each.first_handed if each.reply_to else each.begun) > plan.since]
        notices = (each for each in self._showing(plan.value) if each.handed >= plan.since)
        if later and not any(each.handed > since or not each.failed for each in notices):
            happened = f"“{later[0].say.text}” was sent, and the user has not been told of {plan.value}"
            raise Broken("the next message after a default names the change", happened)

    # A change of mind

    def _may_revert(self) -> bool:
        """Tell whether the user has given cause to undo the last change."""
        plan, messages = self._plan[-1], self._known()
        if plan.by == "person":
            return False
        if plan.yes is None or AGREE not in plan.yes.reports:
            # A message from before the default may turn out to have ruled it out.
            late = (each for each in messages if each.written < plan.since and not _is_about_something_else(each))
            if any(at >= plan.since for each in late for at in (each.begun or plan.since, *each.reports.values())):
                return True
        return any(_objects(each) for each in messages if not plan.yes or each.written > plan.yes.written)

    def _check_objection(self, message: Message, tool: str) -> None:
        plan = self._plan[-1]
        later = (each for each in self._known() if each.written > message.written)
        if plan.value is None or self.last_seen(message.written) != plan.value or any(e.text in YES for e in later):
            return
        # A bare no or doubt is about whatever either side said last. It also takes back the user's own yes, unless a
        # wrong clock has erased those words as old.
        said = self._record.last_said(message)
        own = [each for each in self._known() if any(b.handed < each.written < message.written for b in said)]
        between = any(each.text not in YES or each.written < self._record.jumped for each in own)
        if message.text != UNDO and ({*map(_value_of, said)} != {plan.value} or between):
            return
        if tool == REFUSE and message.text in (*NO, UNDO):
            raise Broken("after a refusal the plan is as before", f"message {message.number} refused {plan.value}")
        agreed = any(each.written >= plan.since for each in self._yeses())
        heard_right = tool != REFUSE and message.text.startswith(OTHER_TERMS if tool == COUNTER else DOUBT)
        if plan.by == "default" and heard_right and not agreed:
            raise Broken("a doubt undoes a default", f"message {message.number} doubted {plan.value}, which stays")

    # The end of a run

    def _check_ending(self, last: Message, move: Move) -> None:
        value, policy, now = str(LAST_VALUE), self._policy, self._plan[-1].value
        earlier = [each.begun or each.written for each in self._record.messages.values() if each.number < last.number]
        quiet = last.written - max(earlier, default=last.written - OBJECTION_STANDS)
        if quiet.days < 2 or value not in self._filed or now in (None, value) or self._manners.hold():
            return
        # An older proposal may rightly come first.
        if move["move"] == "reply" and not any(
            e.reply_to is last and _value_of(e) for e in self._record.bubbles.values()
        ):
            raise Broken("nothing blocks for ever", "after two quiet days, no proposal came up")
        answer = self._record.messages.get(LAST_MESSAGE + 1)
        put = min((each.confirmed for each in self._showing(value) if each.confirmed), default=None)
        if put and answer and AGREE in answer.reports and answer.text in YES and self._asked(answer) == {value}:
            raise Broken("a plain yes accepts", f"{value} was agreed to, and is not in the plan")
        is_due = put and self._now() > max(last.written + policy.default_after, put + policy.min_notice)
        if is_due and not answer and move["move"] == "wait" and quiet >= OBJECTION_STANDS:
            raise Broken("true silence accepts", f"{value} was put, and is not in the plan after its deadline")


def _value_of(bubble: Bubble) -> str | None:
    """Return the value that a bubble proposes or confirms. An old value comes before the new one."""
    return next(reversed(_VALUE.findall(bubble.say.text)), None)


def _objects(message: Message) -> bool:
    return message.text in (*NO, *DOUBT, UNDO) or message.text.startswith(OTHER_TERMS)


def _is_about_something_else(message: Message) -> bool:
    was_read = message.read_whole or not message.reports.keys().isdisjoint((NO_STANCE, AGREE))
    objected = _objects(message) or not message.reports.keys().isdisjoint(OBJECTIONS)
    return message.text in YES or (was_read and not objected and message.text != NO_TEXT)
