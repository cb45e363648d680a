"""The sections of MEMORY.md that `remember` writes under."""

MILESTONES = "重要时间节点"
PATTERNS = "跨关系模式"
BELIEFS = "核心信念变化轨迹"
PREFERENCES = "偏好"

_ENGLISH = {MILESTONES: "Milestones", PATTERNS: "Patterns", BELIEFS: "Changing beliefs", PREFERENCES: "Preferences"}


def title(section: str, locale: str) -> str:
    """Return a section's heading: in Chinese for a Chinese locale, and otherwise in English."""
    return section if locale.partition("-")[0] == "zh" else _ENGLISH.get(section, section)


def titles(section: str) -> tuple[str, ...]:
    """Return a section's heading in every language, given the heading in any of them."""
    return next((pair for pair in _ENGLISH.items() if section in pair), (section,))
