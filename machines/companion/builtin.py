"""The charts that every runtime has."""

from typing import Any

from turnchart.machines.companion.checkin import CheckIn
from turnchart.machines.companion.negotiation import Negotiation
from turnchart.machines.companion.note import Note
from turnchart.machines.companion.outreach import Outreach
from turnchart.machines.companion.weekly_review import WeeklyReview
from turnchart.machines.core.base_chart import BaseChart

CHARTS: tuple[type[BaseChart[Any]], ...] = (CheckIn, WeeklyReview, Negotiation, Note, Outreach)
