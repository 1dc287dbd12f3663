import shutil

import pytest

FLAGS = "gpu quic background-networking component-update sync".split()


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=[f"--disable-{flag}" for flag in FLAGS])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """An offline page. It must raise no error, open no dialog, and ask for nothing but the file that it is given."""
    context, trouble = browser.new_context(offline=True, viewport={"width": 1280, "height": 760}), []
    context.set_default_timeout(15_000)
    own = context.new_page()
    own.on("pageerror", lambda error: trouble.append(error))
    own.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    own.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    own.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    yield own
    context.close()
    assert not trouble
