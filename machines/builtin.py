"""The charts that every runtime has."""

from typing import Any

from turnchart.machines.checkin import CheckIn
from turnchart.machines.core.chart import Chart
from turnchart.machines.negotiation import Negotiation
from turnchart.machines.note import Note
from turnchart.machines.outreach import Outreach
from turnchart.machines.weekly_review import WeeklyReview

CHARTS: tuple[type[Chart[Any]], ...] = (CheckIn, WeeklyReview, Negotiation, Note, Outreach)
