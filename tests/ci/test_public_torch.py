"""What we ship uses torch's public API alone, since one build has to serve every torch."""

import ast
import re

import pytest

from tests.support.paths import PROJECT

FOLDERS = ["kernels/python", "recipes", "src/loader"]
PRIVATE = re.compile(r"_(?!_\w+__$)\w+")
# Two of Python's, a variable of MSVC's, a prefix, the ends of two public names, and our own.
NOT_TORCHS = {"_getframe", "_thread", "_CL_", "__", "_extension", "_sources"}
NOT_TORCHS |= {"_answer", "_loader", "_qpkg", "_qpkg_original", "_qroll_libraries"}
# A key of sys.modules, read only before torch 2.3. Nothing of it is imported or called.
EXCEPTIONS = {"kernels/python/qkernels/guard.py": {"_dynamo"}}
# Two methods of Module that a layer overrides. torch documents the first for subclasses. The second
# only keeps the weights in the layout that is fastest on their device.
EXCEPTIONS["kernels/python/qkernels/linear.py"] = {"_load_from_state_dict", "_apply"}
# Libraries call it, so the loader stands in front of it where it exists. It never needs it.
EXCEPTIONS["src/loader/qpkg_loader/jit_calls.py"] = {"_jit_compile"}
EXCEPTIONS["src/loader/doctor/qpkg_doctor.py"] = {"_jit_compile"}
# Set, never called, and only while a maintainer records as on a GPU.
EXCEPTIONS["src/loader/recorder/qpkg_recorder/stand_ins.py"] = {"_lazy_init"}


def dotted_names(node):
    """A string counts too, since `getattr` and `import_module` take one."""
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
        return [node.attr]
    if isinstance(node, ast.ImportFrom) and node.level == 0:
        return [node.module, *(alias.name for alias in node.names)]
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    return []


def private_names(source):
    names = (name for node in ast.walk(ast.parse(source)) for name in dotted_names(node))
    parts = {part for name in names for part in re.split(r"\.|::", name)}
    return set(filter(PRIVATE.fullmatch, parts)) - NOT_TORCHS


def test_no_shipped_python_names_anything_private():
    paths = [path for folder in FOLDERS for path in (PROJECT / folder).rglob("*.py")]
    found = {str(path.relative_to(PROJECT)): private_names(path.read_text()) for path in paths}
    assert {path: names for path, names in found.items() if names} == EXCEPTIONS


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("torch._C._is_tracing()", {"_C", "_is_tracing"}),
        ("tensor._version", {"_version"}),
        ("from torch import _C", {"_C"}),
        ("from torch.utils._pytree import tree_map", {"_pytree"}),
        ("import torch._dynamo as compiler", {"_dynamo"}),
        ("getattr(torch, '_neg_view')", {"_neg_view"}),
        ("importlib.import_module('torch._dynamo')", {"_dynamo"}),
        ("self._cache, torch.__version__, torch.jit.is_tracing()", set()),
    ],
)
def test_each_way_to_name_one_is_found(source, names):
    assert private_names(source) == names
