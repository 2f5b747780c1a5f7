"""What `qpkg doctor` runs in the environment's Python: by `-c`, as nothing may be writable.

`find [PACKAGE...]` prints the installed modules whose import may compile, outside those packages.
`import MODULE...` prints a line before each import, and one for each JIT build that it asked for.
"""

from __future__ import annotations

import ast
import contextlib
import csv
import importlib.util
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_FUNCTIONS = ("load", "load_inline", "_jit_compile")
# Importing these could run anything, and no user does.
_NOT_FOR_IMPORT = re.compile(r"(.*_)?(test|example|benchmark|script|setup|main)s?(_.*)?")


def _installed_modules() -> Iterator[tuple[list[str], str]]:
    """The parts of each one's name, and its file."""
    from importlib import metadata

    for distribution in metadata.distributions():
        record = distribution.read_text("RECORD")
        for row in csv.reader((record or "").splitlines()):
            if row and row[0].endswith(".py"):
                yield row[0][:-3].split("/"), str(distribution.locate_file(row[0]))
        names = None if record else distribution.read_text("top_level.txt")
        if re.search(r'"editable":\s*true', distribution.read_text("direct_url.json") or ""):
            names = distribution.read_text("top_level.txt") or distribution.metadata["Name"]
        for name in filter(str.isidentifier, (names or "").replace("-", "_").split()):
            yield from _modules_below(name)


def _modules_below(package: str) -> Iterator[tuple[list[str], str]]:
    spec = importlib.util.find_spec(package)
    if spec and spec.origin and not spec.submodule_search_locations:
        yield [package], spec.origin
    for folder in (spec and spec.submodule_search_locations) or ():
        for path in Path(folder).rglob("*.py"):
            yield [package, *path.relative_to(folder).with_suffix("").parts], str(path)


def _trees(modules: list[tuple[str, str]], words: set[str]) -> Iterator[tuple[str, ast.Module]]:
    """Of those that can be read, and have one of the words."""
    for name, path in modules:
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            text = Path(path).read_bytes()
            if any(word.encode() in text for word in words):
                yield name, ast.parse(text)


def _calls(node: ast.AST) -> Iterator[str]:
    """What running it calls, by the last parts of the names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call):
            owner = getattr(child.func, "value", None)
            name = getattr(child.func, "attr", "") or getattr(child.func, "id", "")
            yield f"{getattr(owner, 'attr', '') or getattr(owner, 'id', '')}.{name}".lstrip(".")
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            yield from _calls(child)


def _torch_names(tree: ast.Module) -> set[str]:
    """torch's functions, as the module spells them."""
    owners, names = {"cpp_extension"}, set()
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            if alias.name.endswith("cpp_extension") and alias.asname:
                owners.add(alias.asname)
            elif alias.name in _FUNCTIONS and str(vars(node).get("module")).endswith("_extension"):
                names.add(alias.asname or alias.name)
    return names | {f"{owner}.{function}" for owner in owners for function in _FUNCTIONS}


def _callers(tree: ast.Module, names: set[str]) -> set[str]:
    """The module's functions and classes that lead to a call of one of those."""
    calls = {
        node.name: {name for inner in ast.walk(node) for name in _calls(inner)}
        for node in ast.walk(tree)
        if isinstance(node, (ast.FunctionDef, ast.ClassDef))
    }
    found: set[str] = set()
    while more := {name for name, called in calls.items() if called & (names | found)} - found:
        found |= more
    return found


def _is_for_import(module: str) -> bool:
    parts = module.split(".")
    return not any(map(_NOT_FOR_IMPORT.fullmatch, parts[1:] or parts))


def _compiling_modules(package: str, modules: list[tuple[str, str]]) -> Iterator[str]:
    helpers: set[str] = set()
    for name, tree in _trees(modules, {"cpp_extension"}):
        names = _torch_names(tree)
        callers = _callers(tree, names)
        if names.intersection(_calls(tree)):
            # One that is not imported on its own may be by its package.
            yield name if _is_for_import(name) else package
        elif not callers:
            # Other modules may take torch's function from this one.
            callers = {one for one in names if "." not in one}
        helpers |= callers
    if helpers:
        yield package
        for name, tree in _trees(modules, helpers):
            names = helpers | _callers(tree, helpers)
            if any(called.rpartition(".")[2] in names for called in _calls(tree)):
                yield name


def find(skipped: list[str]) -> None:
    packages: dict[str, list[tuple[str, str]]] = {}
    for parts, path in _installed_modules():
        if parts[0] not in ("torch", *skipped) and all(map(str.isidentifier, parts)):
            name = ".".join(part for part in parts if part != "__init__")
            packages.setdefault(parts[0], []).append((name, path))
    found = (name for item in packages.items() for name in _compiling_modules(*item))
    print(*dict.fromkeys(filter(_is_for_import, found)), sep="\n")


def _refusals() -> list[str]:
    """Grows by a reason for each JIT build that is asked for."""
    if "qpkg_loader" in sys.modules:
        from qpkg_loader import jit_calls

        return jit_calls.refusals
    reasons = []

    def refuse(name: str, *positional: object, **named: object) -> None:
        reasons.append(f"no installed package has `{name}` prebuilt")
        raise RuntimeError(reasons[-1])

    with contextlib.suppress(ImportError):
        for function in _FUNCTIONS:
            setattr(importlib.import_module("torch.utils.cpp_extension"), function, refuse)
    return reasons


def import_each(modules: list[str]) -> None:
    refusals, report = _refusals(), sys.stdout
    for module in modules:
        print(f"\nimport\t{module}", file=report, flush=True)
        try:
            importlib.import_module(module)
        finally:
            for reason in refusals[:1]:
                print(f"\nrefused\t{' '.join(reason.split())}", file=report, flush=True)
        if refusals:
            sys.exit(1)


if __name__ == "__main__":
    if sys.argv[1] == "find":
        find(sys.argv[2:])
    else:
        import_each(sys.argv[2:])
