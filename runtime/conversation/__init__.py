"""One user message, from the model's prompt to the reply. See docs/integration.md."""

from turnchart.runtime.conversation.tool_results import BadCall, tool_result
from turnchart.runtime.conversation.turn import Turn

__all__ = ["BadCall", "Turn", "tool_result"]
