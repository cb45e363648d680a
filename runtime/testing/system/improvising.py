"""Making a scenario up, move by move, in view of where the run has got to."""

from collections.abc import Iterator
from datetime import timedelta

from turnchart.runtime.testing.system.agent_turn import STEPS
from turnchart.runtime.testing.system.channel import FATES
from turnchart.runtime.testing.system.dice import Dice
from turnchart.runtime.testing.system.record import SMALL_TALK, Move
from turnchart.runtime.testing.system.stage import Stage

EPISODES = 30
_WAITS = ("10s", "5m", "29m", "31m", "31m", "3h", "8h", "13h", "25h", "25h", "4d")
_LULLS = ("25h", "4d")
_FATES_OF_REPLIES = ("lost", "vanishes", "no_receipt", "delayed")
_OFFER = "I can send you a lentil recipe if you like."
_SECONDS_FROM_EDGE = (-15, -15, -2, 0, 1)
"""A slow worker straddles an edge from 15 seconds before it, and a turn from 2."""
_APPROACH = timedelta(minutes=2)
"""Longer than a lease, so that whatever was lost by then is ready again at the edge."""


class Improviser:
    def __init__(self, stage: Stage, dice: Dice) -> None:
        self._stage, self._dice = stage, dice
        self._faulty, self._talkative = dice.choice((0.05, 0.25, 0.5)), dice.choice((0.2, 0.45, 0.6, 0.8))
        self._careless, self._by_agent = dice.random() < 0.3, dice.choice((0, 0, 0.3, 1))
        self._put_off: list[Move] = []

    def moves(self) -> Iterator[Move]:
        dice, stage = self._dice, self._stage
        others = (*[self._wait] * 3, *[self._go_to_an_edge] * 3, *[self._other_move] * 3, self._host)
        for group in stage.actors:
            yield from group.opening(dice)
        for _ in range(EPISODES):
            for group in stage.actors:
                yield from group.random_moves(dice, stage.host.runtime)
            if dice.random() >= self._talkative:
                yield from dice.choice(others)()
            elif dice.random() < self._by_agent:
                yield from self._agent_turn()
            else:
                yield from self._crossing() if dice.sometimes("crossing", 0.2) else self._turn()
            while self._put_off and dice.random() < 0.4:
                yield self._put_off.pop(dice.randrange(len(self._put_off)) if self._fault() else 0)
            if self._fault():
                yield {"move": "arrive"}
        for group in stage.actors:
            yield from group.ending(dice)
        yield {"move": "drained"}

    def _turn(self) -> Iterator[Move]:
        dice = self._dice
        (calls,) = dice.choices((1, 0, 2), (1, self._faulty, self._faulty / 2))
        write, *steps = self._whole_turn(calls)
        if late := dice.sometimes("late", self._faulty * 0.3):
            write["late"] = True
        yield write
        if late or dice.sometimes("overlap", self._faulty * 0.7):
            # The rest of a turn may wait for other things to happen, or never come.
            cut = dice.randrange(len(steps))
            self._put_off += steps[cut:] if dice.random() < 0.8 else []
            del steps[cut:]
        yield from steps
        if dice.sometimes("own words", 0.1):
            yield {"move": "said", "text": _OFFER}
        if dice.sometimes("retry", self._faulty * 0.7):
            self._put_off.append({"move": "reply", "message": write["message"]})

    def _agent_turn(self) -> Iterator[Move]:
        dice, (write, calls) = self._dice, self._message(1)
        yield write | {"late": True}
        handle = {"move": "handle", "message": write["message"]} | next(iter(calls), {})
        faults: Move = {}
        if dice.sometimes("burst", 0.25):
            second, calls = self._message(1)
            faults["meanwhile"] = second | next(iter(calls), {}) | {"during": dice.choice(STEPS)}
        elif dice.sometimes("model down", self._faulty):
            # The record keeps a tool only if the words alone must convey it.
            is_plain = any(write["text"] in group.plain_words for group in self._stage.actors)
            handle = (handle if is_plain else {"move": "handle", "message": write["message"]}) | {"model_down": True}
        faults |= {"killed": dice.randint(1, 9)} if dice.sometimes("kill", self._faulty) else {}
        faults |= {"lost": dice.randint(1, 3)} if dice.sometimes("refused", self._faulty * 0.5) else {}
        yield handle | faults
        if dice.sometimes("retry", self._faulty * 0.7):
            self._put_off.append(handle)

    def _crossing(self) -> Iterator[Move]:
        """The user writes again at once, and the model reads the first message after the second has had its reply."""
        dice, (write, *rest) = self._dice, self._whole_turn(1)
        yield write | ({"late": True} if dice.random() < 0.7 else {})
        yield from self._whole_turn(dice.choice((0, 1, 1, 1)))
        yield from rest

    def _whole_turn(self, count: int) -> list[Move]:
        """The model may report a thing twice, or after `finish`."""
        dice, (write, calls) = self._dice, self._message(count)
        named = {"message": write["message"]}
        reports = [{"move": "report"} | named | each | ({"careless": True} if self._careless else {}) for each in calls]
        if reports and dice.sometimes("disorder", self._faulty * 0.7):
            reports = dice.choice([[*reports, reports[0]], [{"move": "finish"} | named, *reports]])
        # Few bubbles ask anything, and theirs are the fates that matter most.
        aimed = {"question": dice.pick(_FATES_OF_REPLIES)} if dice.sometimes("question", 0.15) else {}
        return [write, *reports, {"move": "reply"} | named | (aimed or self._fate())]

    def _message(self, count: int) -> tuple[Move, list[Move]]:
        """Make up a message or an edit of the last one, and `count` calls that the model makes for it."""
        dice, stage = self._dice, self._stage
        meanings = [each for group in stage.actors for each in group.meanings(dice, stage.host.runtime)]
        picked = [dice.pick(meanings, lambda each: each[0]) for _ in range(count if meanings else 0)]
        texts = (group.words(dice, *(picked[0] if picked else (None, {}))) for group in stage.actors)
        text = next((each for each in texts if each is not None), dice.choice(SMALL_TALK))
        write: Move = {"move": "write", "message": next(dice.numbers), "text": text}
        write |= {"edits": write["message"] - 1} if dice.sometimes("editing", 0.08) else {}
        return write, [{"tool": tool} | ({"data": data} if data else {}) for tool, data in picked]

    def _wait(self) -> Iterator[Move]:
        yield {"move": "wait", "time": self._dice.choice(_WAITS)} | self._weather()

    def _go_to_an_edge(self) -> Iterator[Move]:
        """To a moment at which something changes: the next timer, nightfall, the end of a hold."""
        dice, stage = self._dice, self._stage
        edges = {"timer": stage.host.next_timer()} | {
            name: at for group in stage.actors for name, at in group.edges().items()
        }
        if not (ahead := {name: at for name, at in edges.items() if at and at > stage.host.utc}):
            return
        edge = ahead[dice.pick(list(ahead))].astimezone(stage.host.zone)
        until = {"move": "wait_until", "time": (edge + timedelta(seconds=dice.choice(_SECONDS_FROM_EDGE))).isoformat()}
        if dice.sometimes("outage", 0.3):
            yield {"move": "wait_until", "time": (edge - _APPROACH).isoformat(), "fate": "lost"}
            yield until | {"fate": dice.choice(("arrives", "slow"))}
        else:
            yield until | self._weather()

    def _other_move(self) -> Iterator[Move]:
        if moves := [each for group in self._stage.actors for each in group.moves(self._dice)]:
            yield self._dice.pick(moves, lambda move: move.get("does") or move.get("event") or move["move"])
            if self._dice.sometimes("lull", 0.3):
                # What it has left undone shows only once the timers have run out.
                yield {"move": "wait", "time": self._dice.choice(_LULLS)}

    def _host(self) -> Iterator[Move]:
        moves: list[Move] = [{"move": "restart"}, {"move": "arrive"}, {"move": "work"} | self._fate()]
        yield self._dice.pick([*moves, {"move": "wrong_clock", "ahead": "365d"}], lambda move: move["move"])

    def _fault(self) -> bool:
        return self._dice.random() < self._faulty

    def _fate(self) -> Move:
        return {"fate": self._dice.pick(FATES[1:])} if self._fault() else {}

    def _weather(self) -> Move:
        """For a wait. A worker keeps to its ways for a whole run: one that is a cron job only ever prints."""
        if self._dice.sometimes("down", self._faulty * 0.5):
            return {"down": True}
        return {"fate": "printed"} if self._dice.sometimes("cron", 0.15) else self._fate()
