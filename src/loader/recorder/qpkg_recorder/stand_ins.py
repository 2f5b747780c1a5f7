"""What a script gets in place of a compiler under `--no-compile`, and of a GPU under `--gpu`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from qpkg_loader import jit_calls, say

_NO_LIBRARY = "-not-compiled"
_NVCC_VERSION = (
    "nvcc: NVIDIA (R) Cuda compiler driver",
    "Cuda compilation tools, release {0}, V{0}.0",
)


class _TorchFinder:
    """Changes torch once it is imported, so that its own import sees the machine as it is."""

    def __init__(self, change: Callable[[Any], None]) -> None:
        self._change = change

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_change(module: ModuleType) -> None:
                run(module)
                self._change(module)

            vars(spec.loader)["exec_module"] = run_and_change
        return spec


def start(gpu: str, folder: str) -> None:
    """`gpu` is a compute capability, or empty. `folder` gets what stands in for its toolkit."""

    def change(torch: Any) -> None:
        _pass_over_uncompiled(torch.ops)
        if gpu:
            _replace_gpu(gpu, Path(folder), torch)

    jit_calls.observers.append(_skip_compiling)
    sys.meta_path.insert(0, _TorchFinder(change))


class _Uncompiled(ModuleType):
    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise RuntimeError(
                f"qpkg: `{self.__name__}.{name}` cannot run, since `--no-compile` compiles nothing"
            )

        return refuse


def _skip_compiling(function: str, arguments: Mapping[str, Any]) -> object:
    """An observer, whose result the script gets."""
    name = str(arguments.get("name"))
    if arguments.get("is_python_module", True):
        module = _Uncompiled(name)
        sys.modules.setdefault(name, module)
        return module
    say(f"`{name}` is not compiled, so torch will lack its operators")
    return name + _NO_LIBRARY


def _pass_over_uncompiled(operators: Any) -> None:
    load = operators.load_library
    operators.load_library = lambda path: None if str(path).endswith(_NO_LIBRARY) else load(path)


def _replace_gpu(capability: str, folder: Path, torch: Any) -> None:
    if not torch.version.cuda:
        raise SystemExit(f"qpkg: `--gpu` needs a torch for CUDA, and this is {torch.__version__}")
    major, minor = map(int, capability.split("."))
    name = f"NVIDIA sm_{major}{minor}"
    properties = SimpleNamespace(
        name=name, major=major, minor=minor, total_memory=16 << 30, multi_processor_count=64
    )
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "set_device": None,
        "synchronize": None,
        "get_device_name": name,
        "get_device_capability": (major, minor),
        "get_device_properties": properties,
        "is_bf16_supported": major >= 8,
    }
    for query, answer in answers.items():
        setattr(torch.cuda, query, _answering(answer))
    vars(torch.cuda)["_lazy_init"] = _refuse_gpu
    toolkit = folder / f"cuda-{os.getpid()}"
    _write_toolkit(toolkit, torch.version.cuda)
    os.environ["CUDA_HOME"] = str(toolkit)
    os.environ["PATH"] = os.pathsep.join(filter(None, [str(toolkit / "bin"), os.getenv("PATH")]))


def _answering(answer: object) -> Callable[..., object]:
    return lambda *_, **__: answer


def _refuse_gpu() -> NoReturn:
    raise RuntimeError("qpkg: `--gpu` only answers questions about a GPU, and cannot compute on it")


def _write_toolkit(toolkit: Path, version: str) -> None:
    """By the two headers, the loader knows the folders for a toolkit's, as it does real ones."""
    for name in ("bin", "include", "lib64"):
        (toolkit / name).mkdir(parents=True, exist_ok=True)
    for name in ("cuda_runtime.h", "driver_types.h"):
        (toolkit / "include" / name).touch()
    lines = [line.format(version) for line in _NVCC_VERSION]
    if os.name == "nt":
        (toolkit / "bin/nvcc.bat").write_text("".join(f"@echo {line}\n" for line in lines))
        return
    answer = "; ".join(f"echo '{line}'" for line in lines)
    (toolkit / "bin/nvcc").write_text(
        f'#!/bin/sh\ncase "$1" in -V | --version) {answer}; exit ;; esac\n'
        "echo 'qpkg: under `--gpu`, nvcc only tells its version' >&2\nexit 1\n"
    )
    (toolkit / "bin/nvcc").chmod(0o755)
