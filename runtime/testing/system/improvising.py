"""Making a scenario up, move by move, in view of where the run has got to."""

from collections.abc import Iterator
from datetime import timedelta

from turnchart.runtime.testing.system.cast import whole_turn
from turnchart.runtime.testing.system.mix import Mix
from turnchart.runtime.testing.system.record import Move
from turnchart.runtime.testing.system.stage import FATES, Stage

EPISODES = 30
_WAITS = ("10s", "5m", "29m", "31m", "31m", "3h", "8h", "13h", "25h", "25h", "4d")
_LULLS = ("25h", "4d")
_FATES_OF_REPLIES = ("lost", "vanishes", "no_receipt", "delayed")
_SECONDS_FROM_EDGE = (-15, -15, -2, 0, 1)
"""A slow worker straddles an edge from 15 seconds before it, and a turn from 2."""
_APPROACH = timedelta(minutes=2)
"""Longer than a lease, so that whatever was lost by then is ready again at the edge."""


class Improviser:
    def __init__(self, stage: Stage, mix: Mix) -> None:
        self._stage, self._mix = stage, mix
        self._faulty, self._talkative = mix.choice((0.05, 0.25, 0.5)), mix.choice((0.2, 0.45, 0.6, 0.8))
        self._careless = mix.random() < 0.3
        self._put_off: list[Move] = []

    def moves(self) -> Iterator[Move]:
        mix, stage = self._mix, self._stage
        others = (*[self._wait] * 3, *[self._go_to_an_edge] * 3, *[self._stir] * 3, self._host)
        for cast in stage.casts:
            yield from cast.opening(mix)
        for _ in range(EPISODES):
            for cast in stage.casts:
                yield from cast.stirring(mix, stage.runtime)
            if mix.random() >= self._talkative:
                yield from mix.choice(others)()
            else:
                yield from self._crossing() if mix.sometimes("crossing", 0.2) else self._turn()
            while self._put_off and mix.random() < 0.4:
                yield self._put_off.pop(mix.randrange(len(self._put_off)) if self._fault() else 0)
            if self._fault():
                yield {"move": "arrive"}
        for cast in stage.casts:
            yield from cast.ending(mix)
        yield {"move": "drained"}

    def _turn(self) -> Iterator[Move]:
        mix = self._mix
        (calls,) = mix.choices((1, 0, 2), (1, self._faulty, self._faulty / 2))
        write, *steps = self._whole_turn(next(mix.numbers), calls)
        if late := mix.sometimes("late", self._faulty * 0.3):
            write["late"] = True
        yield write
        if late or mix.sometimes("overlap", self._faulty * 0.7):
            # The rest of a turn may wait for other things to happen, or never come.
            cut = mix.randrange(len(steps))
            self._put_off += steps[cut:] if mix.random() < 0.8 else []
            del steps[cut:]
        yield from steps
        if mix.sometimes("retry", self._faulty * 0.7):
            self._put_off.append({"move": "reply", "message": write["message"]})

    def _crossing(self) -> Iterator[Move]:
        """The user writes again at once, and the model reads the first message after the second has had its reply."""
        mix, first = self._mix, next(self._mix.numbers)
        yield {"move": "write", "message": first} | ({"late": True} if mix.random() < 0.7 else {})
        yield from self._whole_turn(next(mix.numbers), mix.choice((0, 1, 1, 1)))
        yield from self._whole_turn(first, 1)[1:]

    def _whole_turn(self, number: int, calls: int) -> list[Move]:
        """The model may report a thing twice, or after `finish`."""
        mix, stage = self._mix, self._stage
        meanings = [each for cast in stage.casts for each in cast.meanings(mix, stage.runtime)]
        picked = [mix.pick(meanings, lambda each: each[0]) for _ in range(calls if meanings else 0)]
        reports = [whole_turn(number, *each)[1] | ({"careless": True} if self._careless else {}) for each in picked]
        if reports and mix.sometimes("disorder", self._faulty * 0.7):
            reports = mix.choice([[*reports, reports[0]], [{"move": "finish", "message": number}, *reports]])
        write, reply = whole_turn(number)
        # Few bubbles ask anything, and theirs are the fates that matter most.
        aimed = {"question": mix.pick(_FATES_OF_REPLIES)} if mix.sometimes("question", 0.15) else {}
        return [write, *reports, reply | (aimed or self._fate())]

    def _wait(self) -> Iterator[Move]:
        yield {"move": "wait", "time": self._mix.choice(_WAITS)} | self._weather()

    def _go_to_an_edge(self) -> Iterator[Move]:
        """To a moment at which something changes: the next timer, nightfall, the end of a hold."""
        mix, stage = self._mix, self._stage
        edges = {"timer": stage.host.next_timer()} | {
            name: at for cast in stage.casts for name, at in cast.edges().items()
        }
        if not (ahead := {name: at for name, at in edges.items() if at and at > stage.now}):
            return
        edge = ahead[mix.pick(list(ahead))].astimezone(stage.host.zone)
        until = {"move": "wait_until", "time": (edge + timedelta(seconds=mix.choice(_SECONDS_FROM_EDGE))).isoformat()}
        if mix.sometimes("outage", 0.3):
            yield {"move": "wait_until", "time": (edge - _APPROACH).isoformat(), "fate": "lost"}
            yield until | {"fate": mix.choice(("arrives", "slow"))}
        else:
            yield until | self._weather()

    def _stir(self) -> Iterator[Move]:
        if moves := [each for cast in self._stage.casts for each in cast.moves(self._mix)]:
            yield self._mix.pick(moves, lambda move: move.get("does") or move.get("event") or move["move"])
            if self._mix.sometimes("lull", 0.3):
                # What it has left undone shows only once the timers have run out.
                yield {"move": "wait", "time": self._mix.choice(_LULLS)}

    def _host(self) -> Iterator[Move]:
        moves: list[Move] = [{"move": "restart"}, {"move": "arrive"}, {"move": "work"} | self._fate()]
        yield self._mix.pick([*moves, {"move": "wrong_clock", "ahead": "365d"}], lambda move: move["move"])

    def _fault(self) -> bool:
        return self._mix.random() < self._faulty

    def _fate(self) -> Move:
        return {"fate": self._mix.pick(FATES[1:])} if self._fault() else {}

    def _weather(self) -> Move:
        """For a wait. A worker keeps to its ways for a whole run: one that is a cron job only ever prints."""
        if self._mix.sometimes("down", self._faulty * 0.5):
            return {"down": True}
        return {"fate": "printed"} if self._mix.sometimes("cron", 0.15) else self._fate()
