import json
import re

from browsing import open_view, press, say, send, settle
from commands import ROOT, turnchart
from playwright.sync_api import expect


def save(page, folder):
    page.get_by_role("button", name="Save trace").click()
    page.get_by_label("Title").fill("Tried out")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path, [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def lit(page):
    settle(page)
    return page.locator(".tc-state.lit").evaluate_all("parts => parts.map(part => part.dataset.state).sort()")


def raise_a_change(page):
    open_view(page, "Simulate", "negotiation")
    send(page, "open", **{"kind": "plan-change", "changes: field": "bedtime", "changes: value": "23:00"})
    send(page, "bring_up")


def test_a_check_in_is_clicked_through_saved_and_replayed(page, tmp_path):
    open_view(page, "Simulate", "checkin")
    send(page, "start")
    assert lit(page) == ["asking"]
    send(page, "mood", word="有点累")
    assert lit(page) == ["following"]
    expect(page.locator(".offer.refused [data-event=start]")).to_contain_text("C1")
    send(page, "decline")
    expect(page.locator(".bubble.ours small")).to_have_text(["ask_mood", "follow_negative", "close"])
    expect(page.locator(".bubble.theirs p").first).to_have_text("有点累")
    send(page, "start")
    expect(page.locator(".note.remark")).to_contain_text("there has been a check-in todayC1 A check-in opens")

    path, lines = save(page, tmp_path)

    assert path.name == "tried-out.jsonl"
    assert [line["expect"]["state"] for line in lines[1:]] == ["asking", "following", "idle", "idle"]
    assert turnchart("replay", path, "--json").json["passed"] == 1


def test_a_default_acceptance_changes_the_sample_plan_and_a_refusal_changes_it_back(page, tmp_path):
    raise_a_change(page)
    assert lit(page) == ["raised"]
    expect(page.locator(".samples")).to_contain_text("bedtime 23:30")
    press(page, "+1d")
    expect(page.locator(".samples")).to_contain_text("bedtime 23:00")
    send(page, "refuse")
    expect(page.locator(".samples")).to_contain_text("bedtime 23:30")

    path, _ = save(page, tmp_path)

    assert turnchart("replay", path, "--json").json["passed"] == 1
    (tmp_path / "slow.toml").write_text('default_after = "48h"')
    turnchart("replay", path, "--policy", tmp_path / "slow.toml", code=1)


def test_other_numbers_rerun_the_moves_redraw_the_diagram_and_can_be_undone(page, tmp_path):
    open_view(page, "Simulate", "checkin")
    send(page, "start")
    press(page, "+1h")
    page.get_by_role("button", name="Settings", exact=True).click()
    page.locator("dialog").get_by_label("Wait for a reply").fill("soon")
    press(page, "Apply")
    expect(page.locator("dialog .editor .error", has_text="checkin_reply")).to_be_visible()
    page.locator("dialog").get_by_label("Wait for a reply").fill("45m")
    press(page, "Apply")
    expect(page.locator("dialog")).to_have_count(0)
    assert lit(page) == ["idle"]
    expect(page.locator(".layer")).to_contain_text("after 45m of silence")

    path, lines = save(page, tmp_path)

    assert lines[0]["policy"] == {"checkin_reply": "45m", "locale": "en"}
    turnchart("replay", path)
    press(page, "Undo")
    assert lit(page) == ["asking"]
    expect(page.locator(".layer")).to_contain_text("after 12h of silence")


def test_undo_takes_back_a_whole_move_and_a_reload_loses_nothing(page):
    raise_a_change(page)
    page.reload()
    expect(page.locator(".offer:not(.refused) [data-event=agree]")).to_be_visible()
    press(page, "Start again")
    expect(page.locator(".bubble")).to_have_count(0)
    press(page, "Undo")
    assert lit(page) == ["raised"]
    press(page, "Undo")
    assert lit(page) == ["pending"]
    expect(page.locator(".bubble")).to_have_count(0)


def test_the_second_half_of_a_double_click_sends_nothing(page):
    open_view(page, "Simulate", "checkin")
    page.hover("[data-event=start]")
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)
    expect(page.locator(".bubble, .offer form")).to_have_count(1)


def test_a_half_filled_form_survives_the_key_the_clock_the_language_the_tab_and_a_reload(page):
    open_view(page, "Simulate", "negotiation")
    page.click("[data-event=open]")
    form = page.locator(".offer form")
    form.get_by_label("kind").first.select_option("plan-change")
    form.get_by_role("button", name="Add a row to changes").click()
    page.keyboard.type("bedtime")
    page.get_by_label("Key", exact=True).fill("second")
    page.keyboard.press("Enter")
    press(page, "+1h")
    open_view(page, "Review", "checkin")
    open_view(page, "Simulate", "negotiation")
    page.get_by_role("button", name="中文").click()
    page.reload()
    expect(form.locator("select").first).to_have_value("plan-change")
    expect(form.locator(".pairs input").nth(2)).to_have_value("bedtime")
    expect(page.locator("input[data-focus=key]")).to_have_value("second")


def test_a_scenario_begins_it_and_an_option_is_answered_by_a_click(page):
    open_view(page, "Simulate")
    press(page, "The evening check-in")
    expect(page.locator(".clock")).to_contain_text(re.compile(r"21:30 .* 20\d\d"))
    assert lit(page) == ["asking"]
    option = page.locator(".bubble .options button").first
    words = option.inner_text()
    option.click()
    expect(page.locator(".bubble.theirs p")).to_have_text(words)
    assert lit(page) == ["following"]


def test_a_bad_field_is_explained_in_its_form_and_nothing_is_sent(page):
    open_view(page, "Simulate", "outreach")
    send(page, "message")
    page.get_by_role("button", name="Fill in the fields of enroll").click()
    page.locator(".offer form").get_by_label("timezone").fill("Shanghai")
    press(page, "Send enroll")
    expect(page.locator(".offer .error")).to_contain_text("Did you mean 'Asia/Shanghai'?")
    expect(page.locator(".now")).to_contain_text("unenrolled")


def test_a_users_own_chart_runs_as_ours_do(page, tmp_path):
    open_view(page, "Simulate", "laundry")
    send(page, "load")
    assert lit(page) == ["locked", "washing"]
    press(page, "+1h")
    expect(page.locator(".bubble.ours p")).to_have_text("Your washing is dry.")
    turnchart("replay", save(page, tmp_path)[0], "--machines", ROOT / "examples/laundry.py")


def test_a_check_in_needs_only_the_keyboard_and_markup_stays_text(page, markup):
    def reach(event):
        for _ in range(60):
            if page.evaluate("document.activeElement.dataset.event") == event:
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {event}")

    open_view(page, "Simulate", "checkin")
    reach("start")
    settle(page)
    page.focus("[data-chart=checkin]")
    reach("mood")
    page.keyboard.insert_text(markup)
    page.keyboard.press("Enter")
    expect(page.locator(".bubble.theirs p")).to_have_text(markup)
    expect(page.locator("img")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.locator(".now")).to_have_text("Now in asking")


def test_a_typed_message_can_be_read_differently_and_its_words_come_back_in_replay(page, tmp_path):
    open_view(page, "Simulate", "checkin")
    send(page, "start")
    page.locator(".composer input").fill("bit tired")
    page.get_by_role("button", name="Send the message").dblclick()
    expect(page.locator(".bubble.theirs small")).to_have_text(["Read as mood · word: bit tired"])
    press(page, "Read it differently")
    page.locator("dialog select").first.select_option(label="busy · checkin")
    press(page, "Read it so")
    expect(page.locator(".bubble.theirs small")).to_have_text(["Read as busy"])

    path, _ = save(page, tmp_path)

    open_view(page, "Replay")
    page.set_input_files("input[type=file]", path)
    page.locator(".step", has_text="busy").click()
    expect(page.locator(".bubble.theirs p")).to_have_text("bit tired")


def test_an_applied_change_stays_applied_in_another_language(page):
    open_view(page, "Simulate")
    press(page, "An expert proposes a change")
    say(page, "Yes")
    page.get_by_label("Language of the chat").select_option("zh")
    expect(page.locator(".bubble.ours p").last).to_contain_text(re.compile("[一-鿿]"))
    expect(page.locator(".samples")).to_contain_text("bedtime 23:00")
