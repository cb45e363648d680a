"""The sections of MEMORY.md that `remember` writes under. They are the same in every locale."""

MILESTONES = "重要时间节点"
PATTERNS = "跨关系模式"
BELIEFS = "核心信念变化轨迹"
PREFERENCES = "偏好"
