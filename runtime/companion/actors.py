"""For `verify --system`: an expert who files proposals, a person who edits the plan, and a user who takes a stance."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from turnchart.machines.core.times import read_duration
from turnchart.machines.negotiation import Negotiation
from turnchart.machines.negotiation.opener import OPENER
from turnchart.machines.outreach import Outreach
from turnchart.runtime.companion.plan_judge import (
    AGREE,
    COUNTER,
    HESITATE,
    LAST_MESSAGE,
    LAST_VALUE,
    NO_STANCE,
    OBJECTION_STANDS,
    OTHER_TERMS,
    PAINFUL,
    REFUSE,
    STANCES,
    UNDO,
    PlanJudge,
)
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.manners.actors import MannersActors
from turnchart.runtime.testing.system.actors import SUBJECT, Actors, Meaning, whole_turn
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.record import DOUBT, NO, NO_TEXT, SMALL_TALK, UNCLEAR, YES, Bubble, Message, Move

FIELD, FIRST_VALUE = "Daily steps", "7000"
_EXPERT = ("file", "edit", "redate", "rename", "remove", "restore")
_WORDS = {AGREE: YES, REFUSE: (*NO, UNDO), HESITATE: DOUBT, NO_STANCE: SMALL_TALK}
_ANY_WORDS = (*YES, *NO, *DOUBT, *SMALL_TALK, *UNCLEAR, NO_TEXT)


class CompanionActors(Actors):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._judge = PlanJudge(self.record, self.engine.settings.policy, MannersActors(*arguments), self.now)
        self._active = self.engine.registry.has(Negotiation)
        self._plan, self._case = self.folder / "PLAN.md", self.folder / "A-INTERVENTION.md"
        self._removed: str | None = None
        self._noticed: str | None = FIRST_VALUE
        self._set_plan(FIRST_VALUE)

    def opening(self, dice: Dice) -> Iterator[Move]:
        if self.engine.registry.has(Outreach) and dice.random() < 0.7:
            yield {"move": "host", "machine": Outreach.machine, "event": "enroll"}

    def random_moves(self, dice: Dice, runtime: BaseRuntime) -> Iterator[Move]:
        """Most of what can go wrong does so while a proposal is open."""
        if not self._active:
            return
        plan = self._value()
        was, self._noticed = self._noticed, plan
        if plan != was and dice.sometimes("second thoughts", 0.25):
            stance = dice.choice(_stances(dice))
            yield from whole_turn(next(dice.numbers), self.words(dice, *stance) or NO_TEXT, *stance)
        is_open = self._has_case(runtime, "pending", "raised", "negotiating")
        if not plan and dice.random() < 0.4:
            yield {"move": "person", "value": _new_value(dice)}
        if not is_open and dice.random() < 0.5:
            yield _filing(dice, _new_value(dice))
            if dice.sometimes("bereaved", 0.1):
                yield from whole_turn(next(dice.numbers), PAINFUL)
        elif is_open and dice.sometimes("edit", 0.12):
            yield {"move": "expert", "does": "edit", "value": _new_value(dice)}
        elif is_open and dice.sometimes("person", 0.06):
            yield {"move": "person"}

    def meanings(self, dice: Dice, runtime: BaseRuntime) -> list[Meaning]:
        stances = _stances(dice) + [(NO_STANCE, {})] * (8 if self._has_case(runtime, "raised") else 1)
        others: list[Meaning] = [("checkin_mood", {"word": "tired", "valence": "negative"})]
        return [*stances, *others, ("negotiation_observe", {"clear": True})] if self._active else others

    def words(self, dice: Dice, tool: str | None, data: dict[str, Any]) -> str | None:
        """The model may have misheard them altogether."""
        if tool is None or (tool in (*STANCES, NO_STANCE) and dice.sometimes("misheard", 0.15)):
            return dice.choice(_ANY_WORDS)
        if tool == COUNTER:
            return f"{OTHER_TERMS} {data['changes'][FIELD]}"
        return dice.choice(_WORDS[tool]) if tool in _WORDS else None

    def moves(self, dice: Dice) -> list[Move]:
        deeds = ["redate", "rename", "remove"] if self._case.exists() else ["restore"]
        expert = [_filing(dice, _new_value(dice)), *({"move": "expert", "does": each} for each in deeds)]
        return [*expert, {"move": "person", "value": _new_value(dice)}] if self._active else []

    def ending(self, dice: Dice) -> Iterator[Move]:
        if self._active:
            yield from ({"move": "person", "value": FIRST_VALUE}, {"move": "expert", "does": "remove"})
            yield {"move": "wait", "time": f"{OBJECTION_STANDS.days}d", "down": True}
            yield from ({"move": "wait", "time": "2d"}, _filing(dice, LAST_VALUE))
            yield from whole_turn(LAST_MESSAGE, SMALL_TALK[0])
            yield from dice.choice((whole_turn(LAST_MESSAGE + 1, YES[0], AGREE), [{"move": "wait", "time": "25h"}]))

    def play(self, move: Move) -> bool:
        if move["move"] == "expert" and move["does"] in _EXPERT:
            ahead = read_duration(move["ahead"]) if "ahead" in move else timedelta(0)
            self._expert(move["does"], move.get("value"), ahead)
        elif move["move"] == "person":
            self._set_plan(str(move["value"]) if "value" in move else None)
        else:
            return False
        return True

    def arguments(self, runtime: BaseRuntime, message: Message, tool: str) -> dict[str, Any]:
        """The case whose terms the user had seen last."""
        if not self._active or tool not in STANCES:
            return {}
        value = self._judge.last_seen(message.written)
        with runtime.view(SUBJECT) as view:
            cases = [each for each in view.peers(Negotiation.machine, ["case"]) if OPENER in each.questions]
        meant = [each for each in cases if value in (*each.data.terms.values(), *each.data.applied.values())]
        best = max(meant, key=lambda each: (each.data.in_force, each.questions[OPENER].asked), default=None)
        return {"key": best.key} if best else {}

    def check_bubble(self, bubble: Bubble) -> None:
        self._judge.check_plan(self._value())
        self._judge.check_bubble(bubble)

    def check(self, move: Move) -> None:
        self._judge.check_plan(self._value())
        self._judge.check(move)

    def _value(self) -> str | None:
        return _value_in(self._plan.read_text("utf-8"))

    def _has_case(self, runtime: BaseRuntime, *states: str) -> bool:
        with runtime.view(SUBJECT) as view:
            return self._active and bool(view.peers(Negotiation.machine, states))

    def _set_plan(self, value: str | None) -> None:
        self._plan.write_text("- Water: 2 l\n" + (f"- {FIELD}: {value}\n" if value else ""), "utf-8")
        self._judge.note_plan(value)

    def _expert(self, deed: str, value: int | None, ahead: timedelta) -> None:
        case, at = self._case, f"at={(self.now() + ahead).isoformat()} "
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
            self._judge.note_file((self._case.name, text.partition("\n")[0]), _value_in(text))


def _stances(dice: Dice) -> list[Meaning]:
    counter = (COUNTER, {"changes": {FIELD: str(_new_value(dice))}})
    return [*[(AGREE, {})] * 6, *[(REFUSE, {})] * 4, *[(HESITATE, {})] * 3, counter]


def _filing(dice: Dice, value: int) -> Move:
    dated = {"ahead": "30d"} if dice.sometimes("postdated", 0.2) else {}
    return {"move": "expert", "does": "file", "value": value} | dated


def _value_in(text: str) -> str | None:
    found = re.search(rf"{FIELD}: (\d+)", text)
    return found[1] if found else None


def _new_value(dice: Dice) -> int:
    return dice.randrange(10_000, LAST_VALUE)
