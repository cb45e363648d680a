"""For `verify --system`: an expert, a plan, and a judge of how the plan may change.

Every value that anyone comes up with is a new number, so the judge can tell from the texts alone whose it is.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from random import Random
from typing import Any

from turnchart.machines.companion.negotiation import Negotiation
from turnchart.machines.companion.outreach import Outreach
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.manners.cast import MannersCast
from turnchart.runtime.system.cast import SUBJECT, Cast, Meaning, whole_turn
from turnchart.runtime.system.record import Broken, Bubble, Message, Move

FIELD, FIRST_VALUE = "Daily steps", "7000"
AGREE, REFUSE, HESITATE, COUNTER, NO_STANCE = (
    f"negotiation_{event}" for event in ("agree", "refuse", "hesitate", "counter", "no_stance")
)
_VALUE = re.compile(r"\b\d{5}\b")
_EXPERT = ("file", "edit", "redate", "rename", "remove", "restore")
_LAST_MESSAGE, _LAST_VALUE = 1001, 99999


class CompanionCast(Cast):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._manners = MannersCast(*arguments)
        self._active = self.engine.registry.has(Negotiation)
        self._plan, self._case = self.folder / "PLAN.md", self.folder / "A-INTERVENTION.md"
        self._removed: str | None = None
        self._filed = self.now()
        """When the expert last touched the file."""
        self._values: list[str | None] = []
        """What the plan has said."""
        self._own: dict[str, datetime] = {}
        """The values of the user's counter-offers, and when each was written."""
        self._checked = self.now()
        self._set_plan(FIRST_VALUE)

    def opening(self, random: Random) -> Iterator[Move]:
        if self.engine.registry.has(Outreach) and random.random() < 0.7:
            yield {"move": "host", "machine": Outreach.machine, "event": "enroll"}

    def stirring(self, random: Random, runtime: BaseRuntime) -> Iterator[Move]:
        with runtime.view(SUBJECT) as view:
            cases = view.peers(Negotiation.machine, ["pending", "raised", "negotiating"]) if self._active else None
        if cases == [] and random.random() < 0.5:
            yield {"move": "expert", "does": "file", "value": _new_value(random)}
        elif cases and random.random() < 0.1:
            yield {"move": "expert", "does": "edit", "value": _new_value(random)}

    def meanings(self, random: Random, runtime: BaseRuntime) -> list[Meaning]:
        counter = (COUNTER, {"changes": {FIELD: str(_new_value(random))}})
        stances = [*[(AGREE, {})] * 6, *[(REFUSE, {})] * 4, *[(HESITATE, {})] * 2, counter, *[(NO_STANCE, {})] * 8]
        others: list[Meaning] = [("checkin_mood", {"word": "tired", "valence": "negative"})]
        return [*stances, *others, ("negotiation_observe", {"clear": True})] if self._active else others

    def moves(self, random: Random) -> list[Move]:
        gone = not self._case.exists()
        deeds = ["file", "file", "file", "restore"] if gone else ["file", "edit", "edit", "redate", "rename", "remove"]
        valued = {"value": _new_value(random)}
        expert = [{"move": "expert", "does": each} | (valued if each in ("file", "edit") else {}) for each in deeds]
        person = {"move": "person"} | (valued if self._values[-1] is None or random.random() < 0.7 else {})
        return [*expert, person] if self._active else []

    def ending(self) -> Iterator[Move]:
        if self._active:
            yield from ({"move": "person", "value": FIRST_VALUE}, {"move": "expert", "does": "remove"})
            yield from ({"move": "wait", "time": "2d"}, {"move": "expert", "does": "file", "value": _LAST_VALUE})
            yield from whole_turn(_LAST_MESSAGE)

    def play(self, move: Move) -> bool:
        if move["move"] == "expert" and move["does"] in _EXPERT:
            self._expert(move["does"], move.get("value"))
        elif move["move"] == "person":
            self._set_plan(str(move["value"]) if "value" in move else None)
        else:
            return False
        return True

    def arguments(self, runtime: BaseRuntime, message: Message, tool: str) -> dict[str, Any]:
        """The case whose terms the user had seen last."""
        if not self._active or tool not in (AGREE, REFUSE, HESITATE, COUNTER):
            return {}
        value = self._last_seen(message.written)
        with runtime.view(SUBJECT) as view:
            cases = [each for each in view.peers(Negotiation.machine, ["filed"]) if each.data.ever_offered]
        meant = [each for each in cases if value in (*each.data.terms.values(), *each.data.applied.values())]
        best = max(meant, key=lambda each: (each.data.in_force, each.data.attended_at or each.data.at), default=None)
        return {"key": best.key} if best else {}

    # The judge

    def check_bubble(self, bubble: Bubble) -> None:
        say = bubble.say
        if say.intent == "opener" and (hold := self._manners.hold()):
            raise Broken("no proposal is put in a hold", f"“{say.text}” was sent {hold}")
        if say.intent == "acknowledge" and any(each not in self._values for each in _VALUE.findall(say.text)):
            raise Broken("a change that was not made is not confirmed", f"“{say.text}” was sent")

    def check(self, move: Move) -> None:
        found = re.search(rf"{FIELD}: (\d+)", self._plan.read_text("utf-8"))
        value, since, self._checked = found[1] if found else None, self._checked, self.now()
        message = self.record.messages.get(move.get("message", 0))
        tool = move.get("tool") if message else None
        if message and tool == COUNTER:
            self._own |= dict.fromkeys(_VALUE.findall(str(move.get("data"))), message.written)
        if value != self._values[-1]:
            if tool in (REFUSE, HESITATE, COUNTER) and value in self._values:
                pass
            elif message and tool == AGREE and self._could_agree(message, value):
                self._check_yes(message, value)
            else:
                self._check_default(value, since, move)
            self._values.append(value)
        if move["move"] == "reply" and message and message.number == _LAST_MESSAGE:
            self._check_comes_up()
        if message and tool == REFUSE and message.reports[REFUSE] > since and not move.get("careless"):
            self._check_refusal(message, value)

    def _could_agree(self, message: Message, value: str | None) -> bool:
        """A reply that the host has neither confirmed nor reported lost may have arrived, for all anyone can know."""
        handed = (each for each in self._showing(value) if each.first_handed < message.written)
        own = self._own.get(value or "", message.written) < message.written
        return own or any(each.arrived or (each.from_turn and not each.failed) for each in handed)

    def _check_yes(self, message: Message, value: str | None) -> None:
        seen = self._last_seen(message.written, confirmed=True)
        latest = max((each.handed for each in self._showing(value)), default=self._own.get(value or "", self.now()))
        if seen not in (None, value) and all(each.arrived and each.arrived > latest for each in self._showing(seen)):
            raise Broken("a yes applies the terms that were shown last", f"the user had seen {seen}, and got {value}")
        for later in self.record.reported(REFUSE):
            if later.written > message.written and self._last_seen(later.written, confirmed=True) == value:
                happened = f"message {later.number} refused {value}, and the earlier {message.number} applied it"
                raise Broken("the latest word wins", happened)

    def _check_default(self, value: str | None, since: datetime, move: Move) -> None:
        arrivals = [each.arrived for each in self._showing(value) if each.arrived]
        if not arrivals:
            raise Broken("no value is written that was not shown", f"the plan says {value}, which never arrived")
        policy, first = self.engine.settings.policy, min(arrivals)
        silences = sum(each.written > first for each in self.record.reported(NO_STANCE))
        # Nobody can tell that a clock is wrong until it is put right.
        waited = self.now() - first >= policy.min_notice or move["move"] == "wrong_clock"
        if not waited and silences < policy.no_stance_limit:
            happened = f"the plan says {value} after {silences} silences, and no yes written since it arrived"
            raise Broken("a change needs a yes, or else time or silence", happened)
        # The expert may file the same value as a new case, which is then put afresh.
        put = first if self._filed < first else max(arrivals)
        for message in self.record.messages.values():
            if message.written > put and message.begun and message.begun <= since:
                objected = {REFUSE, HESITATE, COUNTER} & message.reports.keys()
                if objected or not {NO_STANCE, AGREE} & message.reports.keys():
                    what = "objected" if objected else "was never read"
                    happened = f"the plan says {value} by default, though message {message.number} {what}"
                    raise Broken("nothing is accepted by default after an objection or an unread message", happened)

    def _check_refusal(self, message: Message, value: str | None) -> None:
        stances = self.record.reported(AGREE, REFUSE, HESITATE, COUNTER)
        if stances[-1] is message and value and self._last_seen(message.written) == value:
            raise Broken(
                "after a refusal the plan is as before", f"message {message.number} refused {value}, which stays"
            )

    def _check_comes_up(self) -> None:
        text = self._case.read_text("utf-8") if self._case.exists() else ""
        waited = all(
            (self.now() - each.written).days >= 2
            for each in self.record.messages.values()
            if each.number < _LAST_MESSAGE
        )
        free = waited and self._values[-1] and not self._manners.hold()
        if free and str(_LAST_VALUE) in text and not self._showing(str(_LAST_VALUE)):
            raise Broken("nothing blocks for ever", "after two quiet days, a new proposal did not come up")

    def _showing(self, value: str | None) -> list[Bubble]:
        return [each for each in self.record.bubbles.values() if value in _VALUE.findall(each.say.text)]

    def _last_seen(self, before: datetime, *, confirmed: bool = False) -> str | None:
        seen = [
            (each.arrived, place, found[0])
            for place, each in enumerate(self.record.bubbles.values())
            if each.arrived and each.arrived < before and (each.confirmed or not confirmed)
            if (found := _VALUE.findall(each.say.text))
        ]
        return max(seen)[2] if seen else None

    # The files

    def _set_plan(self, value: str | None) -> None:
        self._plan.write_text("- Water: 2 l\n" + (f"- {FIELD}: {value}\n" if value else ""), "utf-8")
        self._values.append(value)

    def _expert(self, deed: str, value: int | None) -> None:
        case, at, self._filed = self._case, f"at={self.now().isoformat()} ", self.now()
        text = case.read_text("utf-8") if case.exists() else None
        if deed == "file":
            text = f"<!-- intervention kind=plan-change {at}-->\n## Summary\nMore.\n## Changes\n- {FIELD}: {value}\n"
        elif deed == "restore":
            text = text or self._removed
        elif text and deed == "edit":
            text = re.sub(rf"{FIELD}: \d+", f"{FIELD}: {value}", text, count=1)
        elif text and deed == "redate":
            text = re.sub(r"at=\S+ ", at, text, count=1)
        elif text:
            case.unlink()
            self._removed, text = (text, None) if deed == "remove" else (self._removed, text)
            self._case = case.with_name(f"A{case.name}") if deed == "rename" else case
        if text:
            self._case.write_text(text, "utf-8")


def _new_value(random: Random) -> int:
    return random.randrange(10_000, _LAST_VALUE)
