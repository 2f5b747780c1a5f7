"""Each link of the manual leads to a file, and to a heading where it names one."""

import re
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
DOCS = sorted(PROJECT.glob("docs/*.md"))


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?```", "", page.read_text())


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*sorted(PROJECT.glob("*.md")), *DOCS], ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    assert set(DOCS) <= {PROJECT / path for path, _ in links_of(PROJECT / "README.md")}
