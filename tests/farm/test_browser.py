"""The browse page in Chromium."""

import base64
import json
import re

import pytest

from tests.support.browse_page import HOSTILE_HTML, publish_page_samples
from tests.support.files import write

pytestmark = pytest.mark.slow

# The page itself allows no script, so one around it takes the measures.
FRAMES = """<!doctype html><meta charset="utf-8"><body><script>
const found = {};
for (const width of [320, 375, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {width, height: 9000});
  frame.src = "registry/index.html";
  frame.onload = () => {
    const page = frame.contentDocument, sticksOut = box => box.scrollWidth > box.clientWidth;
    page.querySelectorAll("details").forEach(details => details.open = true);
    found[width] = {
      page: sticksOut(page.documentElement),
      grid: sticksOut(page.querySelector(".grid")),
      summary: page.querySelector("#odd p").innerText,
      planted: page.querySelectorAll("script, img").length,
    };
    document.title = btoa(JSON.stringify(found));
  };
  document.body.append(frame);
}
</script>"""


def test_the_page_fits_a_phone_and_shows_markup_as_text(maintainer):
    publish_page_samples(maintainer)
    frames = write(maintainer.folder / "frames.html", FRAMES)
    options = "--no-sandbox --allow-file-access-from-files --disable-background-networking"
    command = ("chromium-headless-shell", *options.split(), "--dump-dom", frames.as_uri())
    title = re.search("<title>(.*)</title>", maintainer.run(*command, TMPDIR="/tmp").stdout)[1]
    found = json.loads(base64.b64decode(title))
    assert [found[width]["page"] for width in ("320", "375", "1280")] == [False] * 3
    assert not found["375"]["grid"]
    assert (found["375"]["summary"], found["375"]["planted"]) == (HOSTILE_HTML, 0)
