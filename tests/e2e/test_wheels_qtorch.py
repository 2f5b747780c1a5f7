"""PyPI's qtorch, with the wheel of qtorch-kernels and no compiler."""

import pytest

from tests.support.wheel_users import export, install

pytestmark = pytest.mark.torch

ROUND = """
import torch
from qtorch.quant import float_quantize
print(float_quantize(torch.tensor([1.125]), 4, 2, "nearest").item())
"""


def test_qtorch_rounds_with_the_exported_kernels(new_user):
    install(new_user, *export(new_user, "qtorch-kernels", "--backend", "cpu"))
    new_user.use_torch("newest", "qtorch-0.3.0")
    extensions = new_user.folder / "extensions"
    assert new_user.evaluate(ROUND, TORCH_EXTENSIONS_DIR=extensions) == "1.25"
    assert not extensions.exists()
    assert new_user.json("doctor", TORCH_EXTENSIONS_DIR=extensions) == []
