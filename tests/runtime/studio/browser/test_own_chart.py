import pytest
from browsing import open_view, pick, press, send, serving, visiting
from commands import ROOT
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    policy = tmp_path_factory.mktemp("booking") / "policy.toml"
    policy.write_text("[custom]\nseats = 4")
    with serving("--machines", ROOT / "tests/data/booking.py", "--policy", policy) as url:
        yield url


def test_its_texts_stay_text_in_the_picture_and_the_inspector(page):
    expect(page.locator(".inspector .lead")).to_have_text("</script><img src=x onerror=alert(1)>")
    row = page.locator('.tc-row[data-edges="free>book>booked"]')
    expect(row).to_contain_text("<b>at most</b>")
    row.click()
    expect(page.locator(".inspector")).to_contain_text("<b>at most</b> 4 people")
    pick(page, '.tc-row[data-edges="open>done_state_open>over"]')
    expect(page.locator(".inspector .route")).to_have_text("openover")
    expect(page.locator("img")).to_have_count(0)


def test_its_forms_numbers_and_faults_work_in_the_simulator(page):
    open_view(page, "Simulate")
    expect(page.locator("[data-event=audit]")).to_contain_text("ZeroDivisionError")
    fields = {"day": "2026-03-07", "seat": "bar", "people": "6", "name": "Mei", "hours": "[18, 19.5]"}
    send(page, "book", **fields)
    expect(page.locator(".bubble.theirs")).to_contain_text("hours: 18, 19.5")
    expect(page.locator(".note.remark")).to_contain_text("there are only 4 seats")
    page.get_by_role("button", name="Settings", exact=True).click()
    page.locator("dialog").get_by_label("Seats").fill("8")
    press(page, "Apply")
    expect(page.locator(".now")).to_have_text("Now in over")


def test_without_a_database_usage_says_how_to_get_one(browser, url):
    with visiting(browser, url + "#usage") as page:
        expect(page.locator("main")).to_contain_text("turnchart studio --db FILE")
