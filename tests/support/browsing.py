"""A studio started as its users start it, and a browser to use it with."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import pytest
from commands import COMMAND

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE = 60_000
CONFIG = tempfile.TemporaryDirectory()
"""Where a studio under test keeps its key."""


@contextmanager
def serving(*arguments, **options):
    """The address that `turnchart studio` prints."""
    command = [*COMMAND, "studio", "--port", "0", "--json", *map(str, arguments)]
    environment = os.environ | {"XDG_CONFIG_HOME": CONFIG.name}
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment, **options) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def visiting(browser, url, **options):
    """A page that must raise no error, break no security policy, and ask nothing of any other place."""
    home = re.split("[?#]", url)[0]
    faults = []
    with browser.new_context(**{"viewport": {"width": 1366, "height": 700}} | options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((home, "data:", "blob:")) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert not faults


def open_view(page, view, chart=None):
    page.get_by_role("link", name=view).click()
    page.wait_for_selector(f"a[aria-current]:text-is('{view}')")
    if chart:
        page.click(f"[data-chart={chart}]")
    settle(page)


def pick(page, selector):
    """Click a part of the diagram, wherever the layout has put it."""
    settle(page)
    page.get_by_role("button", name="Fit the whole diagram").click()
    page.click(selector)


def settle(page):
    """Wait until no request is under way, and any picture is drawn."""
    page.wait_for_function("() => document.querySelector('.view') && !document.querySelector('[aria-busy=true]')")


def press(page, label):
    page.get_by_role("button", name=re.compile(f"^{re.escape(label)}")).click()
    settle(page)


def say(page, text):
    """Type a message in Simulate."""
    page.locator(".composer input").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def send(page, event, **fields):
    """Click an event in Simulate, filling in its form if it has to be."""
    page.click(f"[data-event={event}]")
    for name, value in fields.items():
        control = page.locator(".offer form").get_by_label(name).first
        is_choice = control.evaluate("element => element.tagName") == "SELECT"
        control.select_option(value) if is_choice else control.fill(value)
    if fields:
        page.get_by_role("button", name=f"Send {event}", exact=True).click()
    settle(page)
