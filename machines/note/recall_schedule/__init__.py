"""The timer of scheduled recall, and its count of offers (M10)."""

from turnchart.machines.note.recall_schedule.chart import RecallSchedule

__all__ = ["RecallSchedule"]
