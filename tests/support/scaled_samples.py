"""Matrices on which to compare a scaled format with another library's."""

import functools

import ml_dtypes
import numpy as np
import torch

from tests.support.rivals import import_rival, model_weights

SHAPE = ROWS, COLUMNS = 48, 384
ML_DTYPES = {
    "fp4_e2m1": ml_dtypes.float4_e2m1fn,
    "fp6_e2m3": ml_dtypes.float6_e2m3fn,
    "fp6_e3m2": ml_dtypes.float6_e3m2fn,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "fp8_e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "fp8_e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
}


def element_values(element):
    """In order: the finite values of a float, or those of an integer of so many bits."""
    if isinstance(element, int):
        return np.arange(-(2 ** (element - 1)), 2 ** (element - 1), dtype=np.float32)
    dtype = ML_DTYPES[element]
    values = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    values = values.astype(np.float32)
    return np.unique(values[np.isfinite(values)])


def ties(levels, group_size, ends, random):
    """Midpoints and their neighbours, in groups that hold `ends`, and so have the scale 1."""
    middles = (levels[:-1] + levels[1:]) / 2
    points = np.concatenate(
        [middles, np.nextafter(middles, np.inf), np.nextafter(middles, -np.inf)]
    )
    groups = random.choice(points, SHAPE).clip(*ends).reshape(-1, group_size)
    groups[:, :2] = ends
    return random.permuted(groups, axis=1)


def model_matrices():
    with import_rival("safetensors").safe_open(model_weights(), "pt") as file:
        tensors = ((name, file.get_tensor(name)) for name in file.keys())  # noqa: SIM118
        yield from ((name, tensor) for name, tensor in tensors if tensor.ndim == 2)


@functools.lru_cache(maxsize=None)
def some_weights():
    """A little of every matrix of the model."""
    return torch.stack([matrix.flatten()[:COLUMNS] for _, matrix in model_matrices()]).float()


def samples(levels, group_size, ends=None):
    """By name. `levels` are the element's values, and `ends` the least and greatest of a group."""
    random = np.random.default_rng(0)
    group_size = {"row": COLUMNS, "tensor": ROWS * COLUMNS}.get(group_size, group_size)
    exact = ties(levels, group_size, ends or (levels[0], levels[-1]), random)
    normal = random.standard_normal(SHAPE)
    matrices = {
        "normal": normal,
        "rows of many sizes": normal * 2.0 ** random.uniform(-40, 40, (ROWS, 1)),
        "of one sign": abs(normal) * random.choice([-1, 1], (ROWS, 1)),
        "outliers": random.standard_cauchy(SHAPE) ** 3,
        "sparse": normal * (random.random(SHAPE) < 0.4),
        "ties": exact * 2.0 ** random.integers(-8, 1, (len(exact), 1)),
        # Only the same operations in the same order send these the same way.
        "ties under inexact scales": exact * random.uniform(0.1, 1, (len(exact), 1)),
    }
    found = {
        name: torch.from_numpy(matrix.astype(np.float32).reshape(SHAPE))
        for name, matrix in matrices.items()
    }
    return {**found, "bfloat16": found["normal"].bfloat16(), "weights": some_weights()}
