import json

import pytest
from browsing import open_view, pick, visiting
from commands import turnchart
from firefox import firefox
from playwright.sync_api import expect


def check_the_wrong_trace(page, markup):
    open_view(page, "Replay")
    expect(page.locator(".failures")).to_have_text("Line 4: state should be muted but is idle")
    expect(page.locator(".step.failed")).to_contain_text("decline")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".now")).to_have_text("Now in following")
    expect(page.locator(".failures")).to_be_empty()
    expect(page.locator(".changes tr", has=page.locator("th:text-is('word')"))).to_contain_text(markup)
    expect(page.locator(".changes tr", has=page.locator("th:text-is('active_at')"))).to_contain_text("10:01")
    expect(page.locator(".heading")).to_have_text(markup)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Step", exact=True).fill("0")
    expect(page.locator(".bubble")).to_have_count(1)


def test_a_trace_opens_at_its_failure_and_can_be_scrubbed(page, markup):
    check_the_wrong_trace(page, markup)


def test_a_file_can_be_opened_and_a_broken_one_says_where(page, tmp_path):
    open_view(page, "Replay")
    expect(page.locator(".step")).to_have_count(4)
    step = json.dumps({"at": "2026-03-02T10:00", "machine": "laundry", "event": "load"})
    (tmp_path / "洗衣.jsonl").write_text(step + "\n{oops\n", "utf-16")
    page.set_input_files("input[type=file]", tmp_path / "洗衣.jsonl")
    expect(page.locator(".steps .error")).to_contain_text("洗衣.jsonl:2:")
    expect(page.locator(".now")).to_contain_text("washing")


def test_a_file_that_cannot_be_opened_leaves_no_verdict_behind(page, tmp_path):
    open_view(page, "Replay")
    page.get_by_label("Subject").fill("an")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("Every expectation holds")
    (tmp_path / "bad.jsonl").write_text("{oops")
    page.set_input_files("input[type=file]", tmp_path / "bad.jsonl")
    expect(page.locator(".centre .error")).to_contain_text("bad.jsonl:1:")
    expect(page.locator(".verdict, .step")).to_have_count(0)


def test_a_turn_is_one_message_however_many_events_it_has(page):
    open_view(page, "Replay")
    page.get_by_label("Subject").fill("dan")
    page.keyboard.press("Enter")
    page.locator(".step", has_text="decline").click()
    expect(page.locator(".bubble.theirs p")).to_have_text(["累"])
    page.reload()
    expect(page.locator(".step[aria-current=true]")).to_contain_text("decline")
    assert "dan" not in page.url


def test_a_stored_history_is_replayed(page):
    open_view(page, "Replay")
    page.get_by_label("Subject").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.locator(".centre .error")).to_contain_text("no history for the subject 'nobody'")
    page.get_by_label("Subject").fill("an")
    page.keyboard.press("Enter")
    expect(page.locator(".step b")).to_have_text(["start", "mood", "no_reply"])
    expect(page.locator(".verdict")).to_have_text("Every expectation holds")


def test_usage_shows_counts_dropouts_and_refusals_and_no_users_text(page):
    open_view(page, "Usage", "checkin")
    expect(page.locator('.tc-row[data-edges~="idle>start>asking"]')).to_contain_text("5×")
    expect(page.locator("button.figure", has_text="asking")).to_contain_text("40% silent, 2 of 5")
    expect(page.locator("div.figure", has_text="C1")).to_contain_text("there has been a check-in today")
    page.get_by_label("Picture").select_option("all")
    page.wait_for_selector(".diagram[aria-busy=false]")
    expect(page.locator('.tc-row[data-edges~="idle>start>asking"]')).to_contain_text("5×")
    assert "onerror" not in page.locator("main").inner_html()


@pytest.fixture(scope="module")
def exported(folder, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("export")
    turnchart("diagram", "checkin", "--format", "json", "--out", tmp_path)
    (tmp_path / "policy.toml").write_text('checkin_reply = "6h"')
    path = tmp_path / "out" / "review.html"
    flags = (
        "--diff",
        tmp_path / "checkin.json",
        "--packs",
        "companion:-negotiation",
        "--policy",
        tmp_path / "policy.toml",
    )
    turnchart("studio", "--export", path, folder / "wrong.jsonl", *flags)
    return path


def test_an_export_works_in_firefox(exported, markup, tmp_path):
    with firefox(tmp_path, exported.as_uri()) as tab:
        tab.click("[data-chart=checkin]")
        tab.click("[data-state=idle]")
        assert "The chart starts here." in tab.text(".inspector")
        assert tab.run("document.querySelector('.plate').getBoundingClientRect().width") > 20
        for mode, words in (("table", "Always taken"), ("wording", "One word will do.")):
            tab.click(f"[data-focus={mode}]")
            assert words in tab.text(".sheet")
        tab.click("[data-focus=changes]")
        assert "was12his6h" in tab.text(".change")
        tab.click("[data-focus=replay]")
        assert tab.text(".failures") == "Line 4: state should be muted but is idle"
        assert markup in tab.text(".chat") and tab.run("document.images.length") == 0
        tab.click("[data-focus=zh]")
        assert tab.text(".layer svg[lang=zh]") and "1 步不通过" in tab.text(".verdict")


def test_an_export_works_from_disk_with_review_changes_and_replay(browser, folder, markup, exported):
    assert str(folder) not in exported.read_text("utf-8")
    with visiting(browser, exported.as_uri(), offline=True) as page:
        expect(page.locator(".views a")).to_have_text(["Review", "Changes", "Replay"])
        open_view(page, "Review", "checkin")
        pick(page, "[data-state=idle] text >> nth=0")
        expect(page.locator(".inspector")).to_contain_text("The chart starts here.")
        page.get_by_role("button", name="中文").click()
        expect(page.locator(".layer svg")).to_have_attribute("lang", "zh")
        page.get_by_role("button", name="English").click()
        open_view(page, "Changes")
        expect(page.locator(".change", has_text="Wait for a reply").locator(".was")).to_have_text(["was12h", "is6h"])
        check_the_wrong_trace(page, markup)
