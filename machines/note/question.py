"""How an offer is worded where no schedule words it (M8)."""

from turnchart.machines.core.wording import one_line


def question_parts(title: str, summary: str) -> tuple[str, dict[str, str]]:
    """The variant of the `recall` wording, and what fills it."""
    summary = one_line(summary).rstrip(".。")
    variant = "with_summary" if summary and summary != title.rstrip(".。") else "text"
    return variant, {"title": title, "summary": summary}
