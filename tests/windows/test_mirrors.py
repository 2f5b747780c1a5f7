"""The laptop's half of mirroring and locking, and a cluster that takes what it made."""

from stock import host_file, publish, stock
from world import User


def test_a_laptop_locks_and_mirrors_for_a_cluster(stranger, publisher, nginx, tmp_path):
    stock(publisher)
    stranger.trust(publisher, url=f"{nginx.https}/kernels", options=["--ca", nginx.certificate])
    stranger.qpkg("lock", "conv", "--host", host_file(stranger, "server"))
    stranger.qpkg("lock")
    assert {each["build"] for each in stranger.json("sync")["added"]} == {"any", "windows"}

    for name in ("Spiegel 镜像", "kernels.tar"):
        assert stranger.json("mirror", "main", name, "--lock", "qpkg.lock")["archives"] == 3
    publish(publisher, "big 1 any", size=3_000_000)
    for name in ("Spiegel 镜像", "kernels.tar"):
        update = ("mirror", "main", name, "--lock", "qpkg.lock", "--package", "big", "--prune")
        report = stranger.json(*update)
        assert report["archives"] == 4 and report["pruned_files"] > 0
        assert stranger.json(*update)["copied_files"] == 0

    nginx.stop()
    node = User(tmp_path / "node").make_venv().trust(publisher, url=stranger.folder / "kernels.tar")
    node.qpkg("sync", "--lock", stranger.folder / "qpkg.lock")
    assert node.evaluate("import conv; print(conv.build)") == "2 linux"
    stranger.trust(publisher, url=stranger.folder / "Spiegel 镜像").qpkg("install", "big")
