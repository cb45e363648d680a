import json

from browsing import open_view, press, send, settle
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
    expect(page.locator(".offer.refused [data-event=mood]")).to_contain_text("C3")
    send(page, "decline")
    expect(page.locator(".bubble.ours small")).to_have_text(["ask_mood", "follow_negative", "close"])
    expect(page.locator(".bubble.theirs p").first).to_have_text("有点累")
    send(page, "start")
    expect(page.locator(".note.remark")).to_contain_text("C1 there has been a check-in today")

    path, lines = save(page, tmp_path)

    assert path.name == "tried-out.jsonl"
    assert [line["expect"]["state"] for line in lines[1:]] == ["asking", "following", "idle", "idle"]
    assert turnchart("replay", path, "--json").json["passed"] == 1


def test_a_default_acceptance_is_reached_by_the_clock_saved_and_replayed(page, tmp_path):
    raise_a_change(page)
    assert lit(page) == ["raised"]
    expect(page.locator(".bubble.ours p").first).to_have_text("🏁 ——— 方 案 调 优 ——— 🏁")
    expect(page.locator(".next-timer")).to_contain_text("deadline, in 1d")
    press(page, "Next timer")
    assert lit(page) == ["applying"]
    expect(page.locator(".bubble")).to_have_count(2)
    send(page, "plan_updated")
    expect(page.locator(".chat")).to_contain_text("status: applied")

    path, lines = save(page, tmp_path)

    assert lines[-2]["expect"] == {"effects": ["update_plan"]}
    assert turnchart("replay", path, "--json").json["passed"] == 1
    (tmp_path / "slow.toml").write_text('default_after = "48h"')
    turnchart("replay", path, "--policy", tmp_path / "slow.toml", code=1)


def test_other_numbers_and_another_language_rerun_the_conversation_and_are_saved_with_it(page, tmp_path):
    raise_a_change(page)
    press(page, "+1d")
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("default_after").fill("soon")
    press(page, "Apply")
    expect(page.locator("dialog .error")).to_contain_text("default_after")
    page.get_by_label("default_after").fill("48h")
    press(page, "Apply")
    assert lit(page) == ["raised"]
    page.get_by_role("button", name="EN", exact=True).click()
    expect(page.locator(".bubble.ours").last).to_contain_text("bedtime to 23:00")

    path, lines = save(page, tmp_path)

    assert lines[0]["policy"] == {"default_after": "48h", "locale": "en"}
    turnchart("replay", path)


def test_undo_takes_back_a_whole_move_and_a_reload_loses_nothing(page):
    raise_a_change(page)
    page.reload()
    settle(page)
    assert lit(page) == ["raised"]
    press(page, "Start again")
    assert lit(page) == ["new"]
    press(page, "Undo")
    assert lit(page) == ["raised"]
    press(page, "Undo")
    assert lit(page) == ["pending"]
    expect(page.locator(".bubble")).to_have_count(0)


def test_a_bad_field_is_explained_in_its_form_and_nothing_is_sent(page):
    open_view(page, "Simulate", "outreach")
    send(page, "message")
    page.get_by_role("button", name="Fill in the fields of enroll").click()
    page.locator(".offer form").get_by_label("timezone").fill("Shanghai")
    press(page, "Send enroll")
    expect(page.locator(".offer .error")).to_contain_text("Did you mean 'Asia/Shanghai'?")
    expect(page.locator(".now")).to_contain_text("unenrolled")


def test_the_page_turns_to_the_chart_that_speaks_first(page):
    open_view(page, "Simulate", "outreach")
    page.get_by_role("button", name="Fill in the fields of enroll").click()
    page.locator(".offer form").get_by_label("widgets").select_option("true")
    press(page, "Send enroll")
    press(page, "Next timer")
    expect(page.locator(".clock")).to_contain_text("21:30")
    assert lit(page) == ["asking"]
    expect(page.locator(".bubble .options li")).to_have_count(4)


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
