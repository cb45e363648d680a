"""What Mei and her expert do. All that the agent does on its own follows from the charts."""

from typing import Any

from turnchart.runtime.companion.demo.stage import SUBJECT, Stage
from turnchart.runtime.notes import Notes

Words = dict[str, Any]


def play(stage: Stage, words: Words, locale: str) -> None:
    stage.runtime.machine("outreach", SUBJECT).send("enroll", {"locale": locale, "widgets": True})
    _three_check_ins(stage, words["checkins"])
    _a_plan_change(stage, words["plan_change"])
    _sunday(stage, words["sunday"])
    _questions_and_a_note(stage, words["questions"], words["note"])
    _silence(stage, words["silence"])


def _mood(word: str, valence: str) -> tuple[str, Words]:
    return "checkin_mood", {"word": word, "valence": valence}


def _three_check_ins(stage: Stage, said: Words) -> None:
    stage.wait_until(1, "09:57")
    stage.user(said["hello"], ("checkin_start", {}))
    stage.user(said["tired"], _mood(said["tired"], "negative"))
    stage.user(said["talk"], ("checkin_share", {"text": said["talk_gist"], "important": True}))

    stage.wait_until(2, "12:10")
    stage.user(said["nervous"], _mood(said["nervous_word"], "negative"))
    stage.user(said["slides"], ("checkin_share", {"text": said["slides_gist"], "people": [said["friend"]]}))

    stage.wait_until(3, "21:40")
    stage.user(said["annoyed"], _mood(said["annoyed"], "negative"))
    stage.user(said["row"], ("checkin_share", {"text": said["row_gist"], "people": [said["friend"]]}))


def _a_plan_change(stage: Stage, said: Words) -> None:
    stage.wait_until(4, "09:00")
    stage.expert_files("PLAN-CHANGE-INTERVENTION.md", said["file"])
    stage.wait_until(4, "12:30")
    stage.user(said["lunch"], reply=said["lunch_reply"])
    stage.user(said["counter"], ("negotiation_counter", {"changes": said["changes"], "words": said["counter"]}))
    stage.restart()
    stage.user(said["agree"], ("negotiation_agree", {"words": said["agree"]}))
    stage.wait_until(4, "21:35")
    stage.user(said["busy"], ("checkin_busy", {}))

    stage.wait_until(5, "20:10")
    stage.user(said["clear"][0], ("negotiation_observe", {"clear": True}), reply=said["clear_replies"][0])
    stage.wait_until(5, "21:45")
    stage.user(said["good"], _mood(said["good"], "positive"))
    stage.user(said["made_up"], ("checkin_share", {"text": said["made_up_gist"], "people": [said["friend"]]}))
    stage.wait_until(6, "21:15")
    stage.user(said["clear"][1], ("negotiation_observe", {"clear": True}), reply=said["clear_replies"][1])
    stage.wait_until(7, "09:30")
    stage.user(said["clear"][2], ("negotiation_observe", {"clear": True}), reply=said["clear_replies"][2])


def _sunday(stage: Stage, said: Words) -> None:
    stage.wait_until(7, "20:15")
    stage.user(said["reply"], ("weekly_review_reply", {}))
    stage.user(said["just_look"], ("weekly_review_choose", {"option": "just_look"}))


def _questions_and_a_note(stage: Stage, said: Words, note: Words) -> None:
    stage.wait_until(8, "15:00")
    stage.user(note["lesson"], reply=note["lesson_reply"])
    made = Notes(stage.runtime, SUBJECT, semantic=False).create(
        note["title"], tldr=note["tldr"], triggers=note["triggers"], importance="high"
    )
    stage.expert_files("SLEEP-CHECKIN-INTERVENTION.md", said["file"])
    stage.wait_until(8, "21:40")
    for answer, tip in zip(said["answers"], said["tips"], strict=True):
        stage.user(answer, ("negotiation_answer", {"text": answer}), tip=tip)

    stage.wait_until(9, "18:00")
    stage.user(note["mention"], reply=note["offer"])
    stage.user(note["thanks"], ("note_feedback", {"note": made.note.slug, "helpful": True}), reply=note["tldr"])


def _silence(stage: Stage, said: Words) -> None:
    stage.wait_until(19, "11:00")
    stage.user(said["back"], reply=said["welcome"])
    stage.wait_until(19, "21:40")
    stage.user(said["later"], ("checkin_annoyed", {"lasting": False}))
