"""How a heartbeat may put a clue to the person (O2)."""

import re
from datetime import datetime

from turnchart.machines.checkin.events import Prompt
from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.outreach.data import Lead

_ABOUT_THEM = re.compile(r"\b(?:users?|s?he|her|his|him)\b|用户|用戶|[他她](?!人)", re.IGNORECASE)


def opener_for(lead: Lead | None, profile: MannersProfile) -> Prompt:
    if lead is None:
        return Prompt("plain")
    if lead.painful or is_painful(lead.text) or _from_a_bad_time(lead.at, profile):
        return Prompt("gentle")
    if lead.noted:
        # A note in the third person cannot be said as it stands. A model can still word it from the clue.
        return Prompt("unworded" if _ABOUT_THEM.search(lead.text) else "noted", lead.text)
    return Prompt("outcome" if lead.kind == "event" and lead.dated else lead.kind, lead.text)


def _from_a_bad_time(at: datetime, profile: MannersProfile) -> bool:
    return any(until and at < until for until in (profile.distress_until, profile.recovering_until))
