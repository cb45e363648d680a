"""A YAML chart, from an edit of its text to a check in CI, and saving without losing anything."""

import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from browsing import open_view, pick, press, say, serving, settle, visiting
from commands import ROOT, turnchart
from playwright.sync_api import expect

FLAGS = ("--packs", "manners", "--machines", "cooling.yaml")


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/cooling.yaml", tmp_path)
    (tmp_path / "policy.toml").write_text("")
    with serving(*FLAGS, "--policy", "policy.toml") as url:
        yield url


def edit(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.keyboard.press("Enter")
    settle(page)


def test_a_chart_is_changed_played_signed_and_checked(page, tmp_path):
    file = tmp_path / "cooling.yaml"
    original = file.read_text("utf-8")
    open_view(page, "Simulate", "cooling")
    say(page, "I'm going to quit right now")
    expect(page.locator(".bubble.theirs")).to_contain_text("Read as urge · step: quit")
    page.get_by_role("button", name="No, I've decided").dblclick()
    expect(page.locator(".bubble.theirs p")).to_have_text(["I'm going to quit right now", "No, I've decided"])
    expect(page.locator(".now")).to_have_text("Now in left_alone")

    press(page, "Edit the text")
    text = page.get_by_label("The chart's text")
    text.fill(original.replace("decline, target: left_alone", "decline, target: idel"))
    line = next(n for n, each in enumerate(original.splitlines(), 1) if "decline, target" in each)
    expect(page.locator(".chart-editor .error")).to_contain_text(f"Line {line}: unknown state 'idel'")
    expect(page.locator(".line-numbers .wrong")).to_have_text(str(line))
    text.fill(changed := original.replace("decline, target: left_alone", "decline, target: idle"))
    expect(page.locator(".now")).to_have_text("Now in idle")
    expect(page.locator('.tc-row[data-edges~="offering>decline>idle"]')).to_have_count(1)
    open_view(page, "Changes")
    expect(page.locator(".change.added .head b")).to_have_text("decline: offering → idle")
    press(page, "Save")
    assert file.read_text("utf-8") == changed

    open_view(page, "Review")
    pick(page, '.tc-row[data-edges~="offering>decline>idle"]')
    press(page, "Add a comment")
    page.locator("dialog textarea").fill("<b>Offered again?</b>")
    edit(page, "Your name", "QA")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        press(page, "Export the review file")
    download.value.save_as(tmp_path / "review.html")
    press(page, "Sign off…")
    page.locator("dialog .primary").click()
    expect(page.locator(".sign-off.current")).to_contain_text("Signed off by QA")
    assert "<b>Offered again?</b>" in turnchart("diagram", "--check", "signed-off", *FLAGS).out

    file.write_text(changed.replace("consent: true", "consent: false"), "utf-8")
    assert "consent: false" in turnchart("diagram", "--check", "signed-off", *FLAGS, code=1).out
    page.get_by_role("link", name="It has changed since").click()
    expect(page.locator(".change ins")).to_contain_text("consent: false")
    with visiting(page.context.browser, (tmp_path / "review.html").as_uri(), offline=True) as exported:
        expect(exported.locator(".comment p")).to_have_text("<b>Offered again?</b>")


def test_saving_skips_no_refused_field_and_overwrites_nothing_unasked(page, tmp_path):
    policy = tmp_path / "policy.toml"
    edit(page, "Wait", "12h")
    edit(page, "Patience", "soon")
    press(page, "Save policy")
    expect(page.locator("#toast")).to_contain_text("Nothing was saved")
    assert policy.read_text() == ""
    assert page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    edit(page, "Patience", "1h")
    policy.write_text('[settings.cooling]\nwait = "6h"\n')
    press(page, "Save policy")
    expect(page.locator("dialog .conflict")).to_contain_text("6h")
    press(page, "Keep what is on disk")
    expect(page.locator(".unsaved")).to_have_count(0)
    assert policy.read_text() == '[settings.cooling]\nwait = "6h"\npatience = "1h"\n'
    assert page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_with_no_files_a_policy_is_downloaded_once_even_after_a_restart(browser, tmp_path):
    with ExitStack() as first, ExitStack() as tab:
        url = first.enter_context(serving(cwd=tmp_path))
        page = tab.enter_context(visiting(browser, url))
        open_view(page, "Review", "outreach")
        edit(page, "Quiet hours begin", "21:00")
        expect(page.locator(".editor", has=page.locator("[aria-invalid]"))).to_contain_text("could never fire")
        edit(page, "Evening check-in", "20:30")
        expect(page.locator("[aria-invalid]")).to_have_count(0)
        first.close()
        edit(page, "Morning time", "08:00")

        downloads = []
        page.on("download", lambda each: downloads.append(each))
        with serving("--port", urlsplit(url).port, cwd=tmp_path), page.expect_download():
            page.get_by_role("button", name="Download policy").dblclick()
            settle(page)
        (download,) = downloads
        assert download.path().read_text() == 'quiet_from = "21:00"\nmorning_at = "08:00"\nevening_at = "20:30"\n'
