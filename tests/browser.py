"""Chromium for page tests, with axe and screenshots."""

import itertools
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parent / "vendor" / "axe-core" / "axe.min.js"
DESKTOP = {"width": 1360, "height": 850}
PHONE = {"width": 390, "height": 844}
# Without these, Chromium keeps trying to reach its maker's servers.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Browser tests need Chromium: put it on PATH, or set CHROMIUM to its path.")
    return found


@pytest.fixture(scope="module")
def chromium(chromium_path):
    """Playwright keeps an event loop running in this thread, so it is stopped before other modules' tests."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens a signed-out page in its own profile. A script error or a policy violation fails the test."""
    contexts, faults = [], []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(*, phone=False, dark=False, javascript=True, **options):
        context = chromium.new_context(
            viewport=PHONE if phone else DESKTOP,
            is_mobile=phone,
            has_touch=phone,
            color_scheme="dark" if dark else "light",
            java_script_enabled=javascript,
            **{"service_workers": "block", "reduced_motion": "reduce", **options},
        )
        context.set_default_timeout(20_000)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("console", note_violation)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def accessible():
    """Asserts that axe finds nothing serious in either theme, and that the page does not scroll sideways."""

    def check(page):
        page.evaluate(AXE.read_text())
        found = []
        for theme, rules in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            # Preloading would fetch style sheets again, only for rules that are off.
            report = page.evaluate(
                "async (rules) => (await axe.run({...rules, preload: false, resultTypes: ['violations']})).violations",
                rules,
            )
            found += [
                f"{theme}: {violation['id']}: {node['html'][:160]} {node['failureSummary']}"
                for violation in report
                for node in violation["nodes"][:3]
                if violation["impact"] in ("serious", "critical")
            ]
        assert not found, "\n".join(found)
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return check


@pytest.fixture
def shots():
    """With SHOTS set to a folder, saves the page there at both sizes and in both themes."""

    def save(page, name):
        if not (folder := os.environ.get("SHOTS")):
            return
        before = page.viewport_size
        for (device, size), theme in itertools.product({"desktop": DESKTOP, "phone": PHONE}.items(), ("dark", "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=theme)
            page.screenshot(path=Path(folder) / f"{name}-{device}-{theme}.png", full_page=True, caret="initial")
        page.set_viewport_size(before)

    return save
