"""The laptop's half of mirroring and locking, and a cluster that takes what it made."""

from tests.support.sample_builds import host_file, publish, publish_samples
from tests.support.users import User


def test_a_laptop_locks_and_mirrors_for_a_cluster(new_user, publisher, nginx, tmp_path):
    publish_samples(publisher)
    new_user.trust(publisher, url=f"{nginx.https}/kernels", options=["--ca", nginx.certificate])
    new_user.qpkg("lock", "conv", "--host", host_file(new_user, "server"))
    new_user.qpkg("lock")
    assert {each["build"] for each in new_user.json("sync")["added"]} == {"any", "windows"}

    for name in ("Spiegel 镜像", "kernels.tar"):
        assert new_user.json("mirror", "main", name, "--lock", "qpkg.lock")["archives"] == 3
    publish(publisher, "big 1 any", size=3_000_000)
    for name in ("Spiegel 镜像", "kernels.tar"):
        update = ("mirror", "main", name, "--lock", "qpkg.lock", "--package", "big", "--prune")
        report = new_user.json(*update)
        assert report["archives"] == 4 and report["pruned_files"] > 0
        assert new_user.json(*update)["copied_files"] == 0

    nginx.stop()
    node = User(tmp_path / "node").make_venv().trust(publisher, url=new_user.folder / "kernels.tar")
    node.qpkg("sync", "--lock", new_user.folder / "qpkg.lock")
    assert node.evaluate("import conv; print(conv.build)") == "2 linux"
    new_user.trust(publisher, url=new_user.folder / "Spiegel 镜像").qpkg("install", "big")
