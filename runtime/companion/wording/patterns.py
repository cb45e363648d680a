"""What the wording check looks for. Each pattern needs its context, since the bare words are everyday ones."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{each})" for each in patterns), re.IGNORECASE)


_I = r"\bI(?:'ve|'ll|'m| have| will| am)?(?: (?:just|now|already|also|been)){0,3}"
_WITHIN = r"[^。！？.!?\n]"
_ADVISES = "(?:建议|提示|提醒|要求|让我|叫我|认为|觉得|推荐|安排|那边|看了|给[了出的你])"

INTERNALS = _any(
    r"(?<![A-Za-z])(?:MEMORY|PLAN|USER|AGENTS|SKILL|TOOLS|INTERVENTION|negotiation-history|retrieval-log)\.md",
    r"memory/cold|auto-injected|turnchart|NO_REPLY|HEARTBEAT_OK|write_memory|slow guidance",
    r"(?<![A-Za-z])(?:checkin|negotiation|weekly_review|outreach|note)_[a-z_]+|no_stance|update_plan",
    r"回访脚本|方案变更|系统提示词|长期记忆[里中库]|记忆(?:库|文件)|冷记忆|进度块|连续无问题次数|默认(?:同意|接受)",
    r"专家干预|干预(?:文件|方案|任务|流程)|[这一][次条项个]干预",
    rf"(?<!你的)(?<!你们)(?<!免疫)(?<!消化)(?<!神经)(?<!公司)(?<!学校)(?:系统|后台)(?:{_ADVISES}|显示|检测|记录|通知|说)",
    rf"(?<!你的)(?<!你说的)(?:专家|营养师团队){_ADVISES}|专家说|我们的(?:专家|营养师|系统|团队)",
    r"(?:我|已经?|帮你|给你|替你)(?:已经?|刚刚?|都|也|先|会|帮你|给你|替你){0,4}(?:把[^，。！？\n]{1,12})?"
    r"(?:记录(?:了|下|好|在|到)|记下来?[了啦]|存档|归档)",
    rf"(?:写|存|记)[进入到]了?{_WITHIN}{{0,4}}(?:记忆|档案|数据库)",
    rf"我{_WITHIN}{{0,4}}(?:查|翻|检索|调取|搜|看)(?:了|过|到|看|阅){{1,2}}"
    r"(?:一?下)?你?(?:之前|以前|过去)?的?(?:历史|聊天记录|记录|档案|记忆)",
    r"根据(?:我的|系统的?|历史)(?:记录|档案|记忆)",
    r"\b(?:the|our|my) system (?:has |had |just )?"
    r"(?:suggest|recommend|flag|sa[iy]|show|told|ask|want|detect|prompt)\w*",
    r"\b(?:an|the|our|my) (?:\w+ )?(?:expert|specialist)s? (?:has |have |had |just )?"
    r"(?:suggest|recommend|ask|want|advis|review|propos|flag|sa[iy]|think|told)\w*",
    r"\bour (?:experts?|nutritionists?|team of)\b|\bsystem prompt\b|\baccepted by default\b|\bfollow-up script\b",
    r"\b(?:expert|pending) intervention\b|\bintervention file\b|\bprogress block\b",
    rf"{_I} (?:logged|recorded|archived|stored|saved|noted|log|record|save) (?:that|this|it|your)\b",
    rf"{_I} (?:made|make) a note\b|\b(?:to|in|into|from) (?:my|your) long-term memory\b|\b(?:in)?to (?:my )?memory\b",
    rf"{_I} (?:checked|checking|looked (?:up|at|through)|searched|pulled up|went through|updated) (?:your|my|our|the) "
    r"(?:\w+ )?(?:history|records?|files?|notes|logs?|memory|archive)\b",
    r"\b(?:according to|based on) my (?:records|notes|files|memory)\b|\bmy (?:records|notes|files) (?:show|say)\b",
)

OPENER = re.compile(
    r"\W*(?:(?:哦|噢|啊|诶|哎|嗯|oh|ah|and|so)\W*)?"
    r"(?P<words>对了(?!一半|答案|一下|[吗么])|顺便|话说(?![得完出到重多])|by the way\b|btw\b|incidentally\b"
    r"|speaking of which\b|on (?:another|a side|a different) note\b|while (?:I'm|we're) at it\b)",
    re.IGNORECASE,
)

_CLAUSE = r"(?:^|(?<=[，。！？,.!?\n~～ ]))"
EMPTY_CARE = _any(
    rf"{_CLAUSE}(?:最近)?你(?:最近)?还好[吗么]",
    r"(?:记得|要)(?:好好)?照顾好?你?自己(?![的家])",
    r"(?:我好|我很|我有点|好|我)想你(?=[了啦呀啊哦]*(?:\W|$))",
    r"\bare you (?:doing )?(?:ok|okay|alright|all right)(?=\s*(?:[?!.]|$))",
    r"(?:^|(?<=[.!?,] )|\b(?:remember to|please|do) )take (?:good )?care of yourself\b",
    r"\bI(?:'ve| have)?(?: really| so)? miss(?:ed)? you\b(?! (?:at|by|earlier)\b)",
)

CALMING = _any(r"[别不]要?着?急(?![着于])|慢慢来", r"\bno (?:rush|hurry)\b|\btake your time\b|\bdon't rush\b")
HURRIED = _any("急|赶|来不及|快点|尽快|太慢", r"\b(?:hurry|rush\w*|asap|impatient|urgent\w*|too slow|faster)\b")

PERCENTAGE = _any(r"\d(?:[\d.]{0,8})\s?(?:[%％]|per ?cent\b)", "百分之[零一二两三四五六七八九十百\\d]+")
ABOUT_FEELINGS = _any(
    "情绪|心情|焦虑|紧张|难过|低落|开心|生气|烦|疲惫|累|平静|压力|负面|正面|积极|消极|签到|的(?:时间|时候|日子)",
    r"\b(?:moods?|emotion\w*|feel\w*|felt|anxi\w+|sad\w*|happ(?:y|iness)|ang(?:ry|er)|tired|calm|stress\w*)\b",
    r"\b(?:negative|positive|check-?ins?|of (?:the|your) (?:time|days|week))\b",
)
SHARE = _any("占比")
NUTRITION = _any("蛋白|碳水|脂肪|体脂|热量|供能")
REPORT = _any(r"(?:情绪|心情|本周|每周)(?:分析|统计)?报告|情绪分析", r"\b(?:mood|emotion\w*) (?:analysis|report)\b")

SEPARATOR_LIKE = _any(
    r"方\s*案\s*调\s*优\s*(?:[—–\-─=]|🏁)|(?:[—–\-─=]|🏁)\s*方\s*案\s*调\s*优|方 案 调 优",
    r"🏁\s*[—–\-─=]",
    r"^\s*方案调优\s*$",
)

QUOTATION = _any(r"「[^」\n]{0,300}」|“[^”\n]{0,300}”|『[^』\n]{0,300}』|\"[^\"\n]{0,300}\"|https?://\S+")
QUESTION_END = _any(r"[?？][?？!！]*|吗(?![啡?？])(?=\W|$)")
SAME_QUESTION = _any(
    r"还是|^\W*(?:或者|比如|对吧|是吧|好吗|行吗|可以吗)|(?:想|愿意|要)(?:[跟和]我|再|多){0,2}(?:说|聊|讲)",
    r"^\W*(?:or|like|right|okay|ok)\b|, or\b|\b(?:want|like|care) to (?:talk|tell|say|share)\b",
    r"^\W*(?:is|was) (?:it|that)\b.{0,200}\bor\b",
)
"""A second question mark that only offers choices for the first, or invites the user to say more."""
NEW_QUESTION = _any(
    r"^\W*(?:另外|还有|那?你?(?:晚饭|早饭|午饭|平时|一般)|and\b|also\b|what\b|when\b|how\b|why\b|where\b)"
)
