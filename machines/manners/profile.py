"""What manners keep about a subject: the holds, where every chart and the outbox can see them."""

from datetime import datetime

import attrs

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.questions import Moment

IN_CRISIS = Refusal("G2", "a crisis holds everything until the host clears it")
_STOPPED = Refusal("G7", "the user has asked for silence, which lasts until they say `resume`")
_TO_BE_ERASED = Refusal("G7", "the user has asked to be erased")
_IN_DISTRESS = Refusal("G6", "the user was in distress a short while ago, so nothing is opened or brought up")
_RECOVERING = Refusal("G2", "a crisis was cleared a short while ago, so nothing is said unprompted")


@attrs.define(slots=False)
class MannersProfile(Profile):
    crisis: bool = False
    stopped: bool = False
    distress_until: datetime | None = None
    recovering_until: datetime | None = None
    erasure_asked_at: datetime | None = None
    danger_words_at: datetime | None = None
    """When they wrote words of danger that a model denied. Both wait for a person, who then sends `attended`."""
    held: Moment | None = None
    """When the latest crisis, distress or stop began."""
    preferences: dict[str, str] = attrs.Factory(dict)
    """What the user's file of preferences said when it was last read."""

    def hold(self, now: datetime, *, proactive: bool) -> Refusal | None:
        """What keeps the agent from starting anything now: unprompted, or else in a reply."""
        if self.crisis:
            return IN_CRISIS
        if self.erasure_asked_at:
            return _TO_BE_ERASED
        if self.stopped:
            return _STOPPED
        if self.distress_until and now < self.distress_until:
            return _IN_DISTRESS
        return _RECOVERING if proactive and self.recovering_until and now < self.recovering_until else None
