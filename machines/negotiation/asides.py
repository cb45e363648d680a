"""Telling a question that can be put as it stands from an expert's note on what to find out (G4)."""

import re

_BRACKETS = r"[(（\[【〔].*[)）\]】〕]|<!--"
_ABOUT_THEM = (
    r"用户|用戶|患者|来访者|來訪者|学员|當事人|当事人|对方|(?<![其吉])[他她](?![们們人])"
    r"|\b(?:users?|client|patient|s?he|his|her|him)\b"
)
_DIRECTIONS = (
    r"(?:不要|不用|别|別|勿)(?:直接|问|問|提|说|說|告诉|告訴)|侧面|側面|委婉|旁敲侧击|^(?:请|請)?(?:了解|询问|詢問|确认|確認|问问|问一下)|备注|注意[:：]"
    r"|\b(?:don['’]t|do not|never) (?:ask|mention|say|tell|push)\b|\b(?:indirectly|tactfully|gently)\b"
    r"|^(?:please )?(?:ask|find out|check|probe|confirm|explore)\b|\b(?:note|nb):"
)
_NOTE = re.compile(f"{_BRACKETS}|{_ABOUT_THEM}|{_DIRECTIONS}", re.IGNORECASE)


def needs_wording(question: str) -> bool:
    """It errs towards yes: a plain question that waits for a model does less harm than a note that is sent."""
    return _NOTE.search(question.strip()) is not None
