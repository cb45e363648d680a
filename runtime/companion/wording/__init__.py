"""Checks a model's draft against the rules on wording, in Chinese and English. See docs/integration.md."""

from turnchart.runtime.companion.wording.check import WORDING_TOOL, Finding, check_wording

__all__ = ["WORDING_TOOL", "Finding", "check_wording"]
