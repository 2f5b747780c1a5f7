"""torchvision's wheels, which MSVC built, packed on Linux and run with Windows torch."""

import pytest

from tests.support.foreign_wheels import WINDOWS, fetch_wheel, unpack_releases
from tests.support.wine import WINE_CACHE

pytestmark = pytest.mark.long

NMS = """
import torch, torchvision
boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]])
print(torchvision.ops.nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5).tolist())
print(torchvision.__version__, torch.__version__)
"""


def publish(publisher, release):
    wheel = fetch_wheel(publisher.folder, release, WINDOWS)
    built = publisher.json("build", wheel, "--prefix", "none", "--sign", publisher.key)
    publisher.publish(built["path"])


def test_it_runs_with_its_own_torch_and_is_refused_for_another(user, publisher, tmp_path):
    publish(publisher, "torchvision==0.25.0")
    publish(publisher, "torchvision==0.29.2")
    others = unpack_releases(tmp_path / "others", ["numpy==2.4.6", "pillow==13.0.0"], WINDOWS)

    user.borrow(WINE_CACHE / "torch2.1", others)
    said = user.refused(3, "install", "torchvision==0.25.0")
    assert "needs torch 2.10; this environment has 2.1.0" in said

    user.borrow(WINE_CACHE / "torch2.10", others)
    said = user.refused(3, "install", "torchvision==0.29.2")
    assert "needs at least torch 2.14; this environment has 2.10.0" in said
    user.qpkg("install", "torchvision")
    # Wine lacks a function with which Intel's OpenMP pins its threads.
    assert user.evaluate(NMS, KMP_AFFINITY="disabled").splitlines() == [
        "[1, 2]",
        "0.25.0+cpu 2.10.0+cpu",
    ]
