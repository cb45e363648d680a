"""What manners keep about a subject."""

import attrs

from turnchart.machines.core.profile import Profile


@attrs.define(slots=False)
class MannersProfile(Profile):
    crisis: bool = False
