"""What the browse page says. tests/farm looks at it in a browser."""

import pytest

from tests.support.browse_page import HOSTILE_HTML, Page, publish_page_samples
from tests.support.registries import repo

pytestmark = pytest.mark.slow


def test_the_grid_shows_which_triples_have_a_build(publisher):
    assert "Nothing is published yet." in Page(publisher.registry).texts
    publish_page_samples(publisher)
    repo(publisher, "yank", "fastconv==1.10", "--build", "windows*", "--key", publisher.key)
    page = Page(publisher.registry)
    linux, none = "✓ glibc 2.28+, GLIBCXX 3.4.22+", "\N{EN DASH}"
    assert page.tables[0] == [
        ["Built for", "CPU", "CUDA 11", "CUDA 12", "CUDA 13"],
        ["linux x86_64 torch 2.9, pre-C++11 ABI, cp311", linux, linux, linux, none],
        ["linux x86_64 torch 2.10, C++11 ABI, cp313t", none, none, linux, linux],
        ["windows x86_64 torch 2.10, cp311", none, none, "yanked", none],
    ]
    assert "qpkg install fastconv" in page.texts and "qpkg install fastconv==1.9" in page.texts
    assert "qpkg install fastconv==1.4" not in page.texts and "And 1 more, which" in page.texts
    assert any(publisher.fingerprint in text for text in page.texts)


def test_a_recipes_text_stays_text(publisher):
    publish_page_samples(publisher)
    repo(publisher, "yank", "odd==1", "--reason", HOSTILE_HTML, "--key", publisher.key)
    page = Page(publisher.registry)
    assert not page.tags & {"script", "img"}
    assert page.texts.count(HOSTILE_HTML) == 4  # summary, licence, system and reason
    assert page.tables[-1][1] == [f"{HOSTILE_HTML} torch {HOSTILE_HTML} exactly", "yanked"]
