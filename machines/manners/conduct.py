"""When the agent may speak first, whatever the chart (G1, G2, G5, G6, G7)."""

from collections.abc import Iterator
from datetime import datetime
from typing import cast

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.effects import Handoff
from turnchart.machines.core.pack import Conduct, Logged
from turnchart.machines.core.step import World
from turnchart.machines.manners.policy import MannersPolicy
from turnchart.machines.manners.profile import MannersProfile

CRISIS = Handoff("crisis").to_dict()


class Manners(Conduct):
    def skips(self, world: World, due: datetime, writing: bool) -> Refusal | None:
        policy, profile = _own(world)
        if hold := profile.hold(world.now, proactive=True):
            return Refusal(hold.rule, f"skipped: {hold.reason}")
        if world.now - due > policy.late_limit:
            return Refusal("G5", policy.fill("skipped: it is over {late_limit} late"))
        if policy.is_quiet(world.now, world.zone):
            return Refusal("G1", policy.fill("skipped: it is quiet hours ({quiet_from} to {quiet_until})"))
        if writing or (profile.wrote_at is not None and world.now - profile.wrote_at < policy.writing_window):
            return Refusal("G5", policy.fill("skipped: the user wrote in the last {writing_window}"))
        return None

    def reason_to_cancel(self, world: World, user_wrote: bool) -> str | None:
        if user_wrote:
            return "G1: the user has written since"
        profile = _own(world)[1]
        if profile.crisis:
            return "G1: a crisis holds everything"
        hold = profile.hold(world.now, proactive=True)
        return f"{hold.rule}: {hold.reason}" if hold else None

    def reason_not_to_send(
        self, world: World, queued_at: datetime, now: datetime, since: Iterator[Logged]
    ) -> str | None:
        for entry in since:
            if CRISIS in entry.effects:
                return "G1: a crisis came after it"
            if entry.source == "user":
                return "G1: the user has written since"
        return (
            "G1: it met quiet hours" if _own(world)[0].met_quiet(queued_at, max(now, queued_at), world.zone) else None
        )

    def is_on_hold(self, world: World) -> bool:
        return _own(world)[1].hold(world.now, proactive=False) is not None

    def reasons_for_silence(self, world: World) -> Iterator[str]:
        policy, profile = _own(world)
        if profile.crisis:
            yield "G2: a crisis holds everything until the host sends `crisis_cleared`."
        elif hold := profile.hold(world.now, proactive=True):
            yield f"{hold.rule}: {hold.reason}."
        if policy.is_quiet(world.now, world.zone):
            yield policy.fill("G1: it is quiet hours ({quiet_from} to {quiet_until}).")
        for each in world.talking():
            yield f"G3: {each.machine} is in conversation ({each.state})."


def _own(world: World) -> tuple[MannersPolicy, MannersProfile]:
    return cast(MannersPolicy, world.policy), cast(MannersProfile, world.profile)
