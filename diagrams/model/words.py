"""The words that pictures use whatever the chart, in English and Chinese."""

_WORDS = {
    "not": ("not ({})", "并非（{}）"),
    "if": ("if {}", "若{}"),
    "else if": ("else if {}", "否则，若{}"),
    "unless": ("unless {}", "除非{}"),
    "otherwise": ("otherwise", "否则"),
    "and": ("; ", "；"),
    "also": ("and {}", "且{}"),
    "others": ("also holds {}", "还包括{}"),
    "any state": ("in any state", "任一状态"),
    "any of": ("any of {}", "{}中任一状态"),
    "both": (" and ", "且"),
    "assumed": ("Assumed here: {}.", "此图假定：{}。"),
    "inner first": ("({}: own branches first)", "（{}：先走自己的分支）"),
    "or": (", or ", "，或"),
    "comma": (", ", "、"),
    "at once": ("at once", "随即"),
    "finished": ("{} has finished", "{}已结束"),
    "entry": ("on entry: {}", "进入时：{}"),
    "exit": ("on exit: {}", "离开时：{}"),
    "again": ("enters it again", "重新进入"),
    "anywhere": ("anywhere in this frame", "框内任一状态"),
    "in each": ("in {}", "在{}"),
    "parallel": ("its regions run side by side", "各区域同时运行"),
    "history": ("back to where it was", "回到离开时的状态"),
    "summary": ("A summary: the other views have every condition.", "这是摘要：完整条件见其他视图。"),
    "say": ("say {}", "说 {}"),
    "handoff": ("hand off to {}", "转交 {}"),
    "tell": ("tell {}", "通知 {}"),
    "tell all": ("tell the others: {}", "通知其他流程：{}"),
    "tell:interrupted": ("interrupt other conversations", "中止其他对话"),
    "remember": ("remember", "写入记忆"),
    "user": ("the user", "用户"),
    "host": ("the host program", "宿主程序"),
    "timer": ("a timer", "定时器"),
    "chart": ("another chart or region", "其他流程或区域"),
    "auto": ("no event needed", "无需事件"),
    "main": ("main path", "主路径"),
    "key guard": ("if condition", "若 条件"),
    "key effect": ("what it does", "效果"),
    "key rule": ("rule", "规则"),
    "key else": ("Else, otherwise: no earlier branch of that event applied.", "否则：该事件前面的分支都不成立。"),
    "key stay": ("An event listed inside a state stays in it.", "列在状态框内的事件不改变状态。"),
    "key frame": ("An arrow from a frame leaves any state in it.", "从外框出发的箭头适用于框内每个状态。"),
    "key path": ("step of the path taken", "所走路径的步骤"),
    "key count": ("times taken", "经过次数"),
    "in all": ("in all", "合计"),
    "key in all": ("In all: from this state and its siblings together.", "合计：含同组其他状态出发的次数。"),
    "overview": ("overview", "总览"),
    "now": ("now", "当前"),
    "added": ("added", "新增"),
    "removed": ("removed", "删除"),
    "changed": ("changed", "修改"),
    "changes": ("what changed", "改动"),
}


def word(name: str, locale: str, *fields: str) -> str:
    return _WORDS[name][locale == "zh"].format(*fields)


def effect_words(effect: str, locale: str) -> str:
    """An effect's label, such as "handoff:listen", in plain words."""
    kind, _, detail = effect.partition(":")
    if effect == "tell:interrupted":
        return word(effect, locale)
    if kind == "tell" and detail:
        return word("tell" if "." in detail else "tell all", locale, detail.replace(".", ": "))
    if kind in ("say", "handoff", "remember"):
        return word(kind, locale, detail).strip()
    return f"{kind.replace('_', ' ')}: {detail}" if detail else kind.replace("_", " ")
