"""What the five charts have in common."""

from typing import TYPE_CHECKING, TypeVar

from turnchart.machines.companion.policy import Policy
from turnchart.machines.manners.chart import Chart

D = TypeVar("D")


class CompanionChart(Chart[D]):
    pack = "companion"
    policy_type = Policy

    if TYPE_CHECKING:

        @property
        def policy(self) -> Policy: ...
