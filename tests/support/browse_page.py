"""Fills a registry for the tests of its browse page, and parses that page."""

from html.parser import HTMLParser

from tests.support.archives import archive_with

HOSTILE_HTML = """</table><script>alert("&amp;")</script><img src='x'> {{fingerprint}}"""


def publish_page_samples(publisher):
    def add(name="fastconv", version="1.10", build="any", **keys):
        archive = archive_with(publisher, {}, [], name=name, version=version, build=build, **keys)
        publisher.publish(archive)

    about = {"summary": "Convolution weight gradients, without the JIT", "license": "MIT"}
    linux = {"os": "linux", "arch": "x86_64", "glibc": "2.28", "glibcxx": "3.4.22"}
    old = {**linux, "torch": "2.9", "torch_cxx11_abi": False, "python_abi": "cp311"}
    new = {**linux, "torch": "2.10", "torch_cxx11_abi": True, "python_abi": "cp313t"}
    windows = {"os": "windows", "arch": "x86_64", "torch": "2.10", "python_abi": "cp311"}
    for needs, toolkits in [
        (new, ["13.0", "12.9"]),
        (old, ["", "11.8", "12.4"]),
        (windows, ["12.9"]),
    ]:
        for toolkit in toolkits:
            cuda = {"cuda": {"toolkit": toolkit, "sm": ["80"], "ptx": []}} if toolkit else {}
            label = f"{needs['os']}-torch{needs['torch']}-cuda{toolkit}"
            add(build=label, requires={**needs, **cuda}, **about)
    for minor in range(4, 10):
        add(version=f"1.{minor}", requires=old)
    add("long" * 12, summary="Größe_" * 30)
    add(
        "odd",
        "1",
        summary=HOSTILE_HTML,
        license=HOSTILE_HTML,
        requires={"os": HOSTILE_HTML, "torch_exact": HOSTILE_HTML},
    )


class Page(HTMLParser):
    def __init__(self, registry):
        super().__init__()
        self.tags, self.texts, self.tables, self.is_in_cell = set(), [], [], False
        self.feed((registry / "index.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("th", "td"):
            self.tables[-1][-1].append("")
            self.is_in_cell = True

    def handle_endtag(self, tag):
        self.is_in_cell &= tag not in ("th", "td")

    def handle_data(self, text):
        self.texts.append(text.strip())
        if self.is_in_cell:
            self.tables[-1][-1][-1] += text
