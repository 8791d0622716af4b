"""A real browser. `scripts/port web` runs these tests: pytest does not collect them by itself."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def site():
    """The address of the built page. As on GitHub Pages, it is not at the server's root."""
    parent, name = os.path.split(os.path.abspath(os.environ["ONNXFOLD_SITE"]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{name}/"
        server.shutdown()


@pytest.fixture
def requests():
    """Every request of the test's tab and of its workers."""
    return []


@pytest.fixture
def tab(browser, requests, tmp_path, monkeypatch):
    """A script's error, or anything that the page's policy has to block, fails the test."""
    monkeypatch.chdir(tmp_path)
    faults = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(120_000)
        context.on("request", lambda request: requests.append(request))
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        yield tab
    assert faults == []
