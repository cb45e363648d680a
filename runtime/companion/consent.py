"""For `verify --system`: the judge of how a plan may change, and of when a proposal may be put.

Every value that anyone comes up with is a new number, so the judge can tell from the texts alone whose it is.
"""

import re
from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any

import attrs

from turnchart.runtime.manners.actors import MannersActors
from turnchart.runtime.testing.system.record import Broken, Bubble, Message, Move, Record

AGREE, REFUSE, HESITATE, COUNTER, NO_STANCE = (
    f"negotiation_{event}" for event in ("agree", "refuse", "hesitate", "counter", "no_stance")
)
OBJECTIONS = (REFUSE, HESITATE, COUNTER)
STANCES = (AGREE, *OBJECTIONS)
PAINFUL = "My father died last night."
LAST_MESSAGE, LAST_VALUE = 1001, 99999
"""A run ends with this proposal and this message, after two quiet days."""
_VALUE = re.compile(r"\b\d{5}\b")


@attrs.define
class _Proposal:
    """A file under one name and date."""

    filed: datetime
    values: set[str | None] = attrs.Factory(set)


@attrs.frozen
class _Version:
    """What the plan said from some moment on."""

    value: str | None
    since: datetime
    by: str
    """A "person", a "yes", a "default" or a "revert"."""


class ConsentJudge:
    def __init__(self, record: Record, policy: Any, manners: MannersActors, now: Callable[[], datetime]) -> None:
        self._record, self._policy, self._manners, self._now = record, policy, manners, now
        self._plan: list[_Version] = []
        self._proposals: dict[Hashable, _Proposal] = {}
        self._proposed: dict[str | None, _Proposal] = {}
        """The latest proposal of each value."""
        self._own: dict[str | None, datetime] = {}
        """The values of the user's counter-offers, and when each was written."""
        self._agreed: dict[int, str | None] = {}
        """The messages that changed the plan."""
        self._checked = now()

    def note_plan(self, value: str | None, by: str = "person") -> None:
        self._plan.append(_Version(value, self._now(), by))

    def note_file(self, identity: Hashable, value: str | None) -> None:
        self._proposed[value] = self._proposals.setdefault(identity, _Proposal(self._now()))
        self._proposed[value].values.add(value)

    def last_seen(self, before: datetime, *, confirmed: bool = False) -> str | None:
        seen = [
            (each.arrived, place, found[0])
            for place, each in enumerate(self._record.bubbles.values())
            if each.arrived and each.arrived < before and (each.confirmed or not confirmed)
            if (found := _VALUE.findall(each.say.text))
        ]
        return max(seen)[2] if seen else None

    def check_bubble(self, bubble: Bubble) -> None:
        say, plan = bubble.say, self._plan[-1]
        if say.intent == "opener":
            if hold := self._manners.hold():
                raise Broken("no proposal is put in a hold", f"“{say.text}” was sent {hold}")
            if bubble.reply_to and bubble.reply_to.text == PAINFUL:
                raise Broken("no proposal is put in reply to something painful", f"“{say.text}” answered “{PAINFUL}”")
            if plan.value is None and plan.since < bubble.begun:
                raise Broken("a proposal that the plan cannot take is not put", f"“{say.text}” names no field of it")
        if say.intent == "acknowledge":
            named, agreed = _VALUE.findall(say.text), bubble.reply_to
            if not {each.value for each in self._plan}.issuperset(named):
                raise Broken("a change that was not made is not confirmed", f"“{say.text}” was sent")
            made = self._agreed.get(agreed.number) if agreed and agreed.reports.keys() == {AGREE} else None
            if made and made not in named:
                raise Broken("a confirmation names the values", f"“{say.text}” confirmed {made}")

    def check(self, move: Move, value: str | None) -> None:
        """`value` is what the plan says now."""
        since, self._checked = self._checked, self._now()
        message = self._record.messages.get(move.get("message", 0))
        tool = move.get("tool")
        if message and tool == COUNTER:
            self._own |= dict.fromkeys(_VALUE.findall(str(move.get("data"))), message.written)
        if value != self._plan[-1].value:
            if message and tool in OBJECTIONS and any(each.value == value for each in self._plan):
                self._check_revert(message, value)
            elif message and tool == AGREE and self._could_agree(message, value):
                self._check_yes(message, value)
            else:
                self._check_default(value, since, move)
        if message and tool in OBJECTIONS and message.reports[tool] > since and not move.get("careless"):
            self._check_objection(message, tool, value)
        if last := self._record.messages.get(LAST_MESSAGE):
            self._check_ending(last, move)

    # A yes

    def _could_agree(self, message: Message, value: str | None) -> bool:
        """A reply that the host has neither confirmed nor reported lost may have arrived, for all anyone can know."""
        handed = (each for each in self._showing(value) if each.first_handed < message.written)
        own = self._own.get(value, message.written) < message.written
        return own or any(each.arrived or (each.reply_to and not each.failed) for each in handed)

    def _check_yes(self, message: Message, value: str | None) -> None:
        seen = self.last_seen(message.written, confirmed=True)
        latest = max((each.handed for each in self._showing(value)), default=self._own.get(value, self._now()))
        crossed = seen not in (None, value) and all(e.arrived and e.arrived > latest for e in self._showing(seen))
        if crossed or (seen := self._seen_instead(message, value)):
            raise Broken("a yes applies the terms that were shown last", f"the user had seen {seen}, and got {value}")
        for later in self._record.reported(*OBJECTIONS):
            stands = REFUSE in later.reports or later.taken.intersection(OBJECTIONS)
            if stands and later.written > message.written and self.last_seen(later.written, confirmed=True) == value:
                happened = f"message {later.number} objected to {value}, and the earlier {message.number} applied it"
                raise Broken("the latest word wins", happened)
        self._agreed[message.number] = value
        self.note_plan(value, "yes")

    def _seen_instead(self, message: Message, value: str | None) -> str | None:
        """Other terms of the same proposal, if only those had reached the user."""
        if (proposal := self._proposed.get(value)) is None:
            return None
        seen = self._seen_of(proposal, message)
        return None if value in seen else max(filter(None, seen), default=None)

    # A default

    def _check_default(self, value: str | None, since: datetime, move: Move) -> None:
        if not any(each.arrived for each in self._showing(value)):
            raise Broken("no value is written that was not shown", f"the plan says {value}, which never arrived")
        by_default = f"the plan says {value} by default"
        if (proposal := self._proposed.get(value)) is None:
            raise Broken("a counter-offer waits for a yes", by_default)
        shown = [each for each in self._showing(value) if each.handed >= proposal.filed]
        if not shown:
            raise Broken("a re-dated or renamed proposal is put afresh", f"{by_default}, and was not put again")
        if not (receipts := [each.confirmed for each in shown if each.confirmed]):
            raise Broken("a default waits for a receipt", f"{by_default}, and nothing confirmed that it arrived")
        held = max((at for at in self._manners.holds_begun() if at <= since), default=proposal.filed)
        if max(receipts) < held:
            raise Broken("a proposal is put again after a hold", f"{by_default}, and was last put before the hold")
        # Nobody can tell that a clock is wrong until it is put right.
        if move["move"] != "wrong_clock":
            self._check_notice(value, min(at for at in receipts if at >= held))
        for message in self._record.messages.values():
            if message.begun and message.begun <= since and (what := self._stands_against(message, value, proposal)):
                happened = f"{by_default}, though message {message.number} {what}"
                raise Broken("nothing is accepted by default after an objection or an unread message", happened)
        self.note_plan(value, "default")

    def _check_notice(self, value: str | None, put: datetime) -> None:
        silences: list[datetime] = []
        for each in self._record.reported(NO_STANCE):
            if each.written > put and (not silences or each.written - silences[-1] >= self._policy.silence_gap):
                silences.append(each.written)
        if self._now() - put < self._policy.min_notice and len(silences) < self._policy.no_stance_limit:
            happened = f"the plan says {value} {self._now() - put} after it was put, with no yes"
            raise Broken("a change needs a yes, or else time or silence", f"{happened}; silences: {len(silences)}")

    def _stands_against(self, message: Message, value: str | None, proposal: _Proposal) -> str | None:
        """An objection that was taken outlasts an edit of the terms. An unread message does not."""
        seen = self._seen_of(proposal, message)
        if (message.reports.keys() & OBJECTIONS and value in seen) or (
            message.taken.intersection(OBJECTIONS) and self.last_seen(message.written) in seen
        ):
            return "objected"
        return "was never read" if value in seen and not message.reports.keys() & {NO_STANCE, AGREE} else None

    # A change of mind

    def _check_revert(self, message: Message, value: str | None) -> None:
        if (last := self._plan[-1]).by == "person":
            raise Broken("a later edit of the plan is not undone", f"a person wrote {last.value}, and it says {value}")
        for number, agreed in self._agreed.items():
            if agreed == last.value and self._record.messages[number].written > message.written:
                happened = f"message {number} agreed to {agreed}, and the earlier {message.number} undid it"
                raise Broken("the latest word wins", happened)
        self.note_plan(value, "revert")

    def _check_objection(self, message: Message, tool: str, value: str | None) -> None:
        stances, plan = self._record.reported(*STANCES), self._plan[-1]
        if stances[-1] is not message or value is None or self.last_seen(message.written) != value:
            return
        if tool == REFUSE:
            happened = f"message {message.number} refused {value}, which stays"
            raise Broken("after a refusal the plan is as before", happened)
        if plan.by == "default" and not any(each.reports[AGREE] >= plan.since for each in self._record.reported(AGREE)):
            raise Broken("a doubt undoes a default", f"message {message.number} doubted {value}, which stays")

    # The end of a run

    def _check_ending(self, last: Message, move: Move) -> None:
        value, policy = str(LAST_VALUE), self._policy
        others = (each for each in self._record.messages.values() if each is not last)
        quiet = all((last.written - (each.begun or each.written)).days >= 2 for each in others)
        if not quiet or value not in self._proposed or not self._plan[-1].value or self._manners.hold():
            return
        if move["move"] == "reply" and not self._showing(value):
            raise Broken("nothing blocks for ever", "after two quiet days, a new proposal did not come up")
        is_due = self._now() - last.written > max(policy.default_after, policy.min_notice)
        if move["move"] == "wait" and is_due and self._showing(value) and self._plan[-1].value != value:
            raise Broken("true silence accepts", f"{value} was put, and is not in the plan after its deadline")

    def _showing(self, value: str | None) -> list[Bubble]:
        return [each for each in self._record.bubbles.values() if value in _VALUE.findall(each.say.text)]

    def _seen_of(self, proposal: _Proposal, message: Message) -> set[str | None]:
        """The terms that had surely arrived as this proposal's, and not under an earlier name or date."""
        said = ((value, each) for value in proposal.values for each in self._showing(value))
        own = ((value, each.arrived) for value, each in said if each.begun >= proposal.filed)
        return {value for value, arrived in own if arrived and arrived < message.written}
