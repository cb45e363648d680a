"""Three simulated weeks for one person, through all five charts."""

from turnchart.runtime.companion.demo.run import run_demo
from turnchart.runtime.companion.demo.stage import Line

__all__ = ["Line", "run_demo"]
