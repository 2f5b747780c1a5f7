"""Runs `qpkg repo` on a publisher's registry, and reads a registry with python-tuf."""

import json
import tempfile
from pathlib import Path

from tuf.api.exceptions import DownloadHTTPError
from tuf.ngclient import FetcherInterface, Updater

from tests.support.files import contents_of


def repo(publisher, verb, *arguments, **options):
    return publisher.qpkg("repo", verb, publisher.registry, *arguments, **options)


def refused(publisher, code, *arguments):
    """What qpkg says when it fails with that code. The registry must stay as it was."""
    before = contents_of(publisher.registry)
    said = publisher.qpkg(*arguments, code=code).stderr
    assert {**contents_of(publisher.registry), ".lock": 0} == {**before, ".lock": 0}
    return said


def refused_repo(publisher, code, verb, *arguments):
    return refused(publisher, code, "repo", verb, publisher.registry, *arguments)


class FolderFetcher(FetcherInterface):
    def _fetch(self, url):
        if not Path(url).is_file():
            raise DownloadHTTPError(url, 404)
        return iter([Path(url).read_bytes()])


def read_with_python_tuf(registry, target="catalogue.json"):
    """A JSON target, as TUF's reference client finds it when it starts from the first root."""
    with tempfile.TemporaryDirectory() as folder:
        updater = Updater(
            metadata_dir=folder,
            metadata_base_url=f"{registry}/metadata/",
            target_dir=folder,
            target_base_url=f"{registry}/targets/",
            fetcher=FolderFetcher(),
            bootstrap=(registry / "metadata/1.root.json").read_bytes(),
        )
        return json.loads(Path(updater.download_target(updater.get_targetinfo(target))).read_text())


def names_in(registry):
    return [listing["name"] for listing in read_with_python_tuf(registry)["packages"]]
