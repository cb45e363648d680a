"""The judge has moved to runtime/judging."""

from turnchart.runtime.judging.checklist import Checklist as Rulebook
from turnchart.runtime.judging.judge import Judge

__all__ = ["Judge", "Rulebook"]
