"""`mirror` when it is pointed at the wrong thing: nothing is lost, and no lack goes unsaid."""

import subprocess

from tests.support.faulty_server import status
from tests.support.files import contents_of, write
from tests.support.sample_builds import host_file, publish, titles_in


def test_runs_that_spell_a_tars_path_differently_wait_for_each_other(user, publisher):
    publish(publisher, "big 1 any", size=5_000_000)
    (user.folder / "real").mkdir()
    (user.folder / "link").symlink_to("real")
    places = ["real/k.tar", "link/k.tar"] * 2
    runs = [user.start(*user.program, "mirror", "main", place) for place in places]
    assert sum("Nothing is new" in run.communicate()[1] for run in runs) == 3
    user.trust(publisher, url="real/k.tar").qpkg("install", "big")


def test_a_link_to_a_tar_stays_one_and_the_tar_is_updated(user, publisher, paths):
    user.qpkg("mirror", "main", "real.tar", "--package", "base")
    (user.folder / "link.tar").symlink_to("real.tar")
    user.qpkg("mirror", "main", "link.tar")
    assert (user.folder / "link.tar").is_symlink()
    assert user.json("mirror", "main", "real.tar")["copied_files"] == 0


def test_a_tar_that_holds_more_than_a_mirror_is_left_as_it_is(user, paths):
    user.qpkg("mirror", "main", "kit/kernels", "--package", "other")
    write(user.folder / "kit/data.csv", "mine")
    subprocess.run(["tar", "cf", "kit.tar", "kit"], cwd=user.folder, check=True)
    before = (user.folder / "kit.tar").read_bytes()
    assert "`kit/data.csv`, which would be lost" in user.refused(1, "mirror", "main", "kit.tar")
    assert (user.folder / "kit.tar").read_bytes() == before


def test_the_wrong_profile_does_not_empty_a_mirror(user, publisher):
    paths = publish(publisher, "demo 1 linux")
    user.qpkg("mirror", "main", "mirror")
    wrong = ("mirror", "main", "mirror", "--host", host_file(user, "laptop"), "--prune")
    assert "nothing in the registry fits" in user.refused(3, *wrong)
    assert titles_in(user.folder / "mirror", paths) == set(paths)


def test_the_folder_behind_the_origins_url_is_never_pruned(new_user, publisher, paths, nginx):
    new_user.trust(publisher, url=f"{nginx.http}/kernels")
    before = contents_of(publisher.registry)
    command = ("mirror", "main", publisher.registry, "--package", "other", "--prune")
    assert "a publisher's own registry" in new_user.refused(1, *command)
    assert contents_of(publisher.registry) == before


def test_what_a_narrowed_origin_lacks_is_an_error_or_comes_from_a_fallback(user, publisher, paths):
    user.qpkg("mirror", "main", "narrow", "--package", "other")
    user.trust(publisher, url="narrow")
    assert "no archive for conv" in user.refused(5, "mirror", "main", "out", "--package", "conv")
    user.trust(publisher, url="narrow", options=[publisher.registry])
    assert user.json("mirror", "main", "out")["archives"] == len(paths)


def test_a_dependency_that_no_registry_has_is_named(user, publisher):
    publish(publisher, "top 1 any", depends={"afar": ""})
    publish(publisher, "plain 1 any")
    mirror = ("mirror", "main", "mirror", "--host", host_file(user, "server"))
    assert "no registry of yours has `afar`" in user.qpkg(*mirror).stderr
    assert "the registry that has `afar`" in user.refused(3, *mirror, "--package", "top")


def test_an_outage_is_not_taken_for_a_narrowed_mirror(user, publisher, paths, faulty_server):
    user.qpkg("mirror", "main", "narrow", "--package", "other")
    user.trust(publisher, url=faulty_server.url, options=["narrow"])
    faulty_server.answer("timestamp.json", status(400))
    error = user.refused(5, "install", "base").split("error:")[1]
    assert "HTTP 400" in error and "lacks its archive" not in error
