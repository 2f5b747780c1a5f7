"""Calls one hook of a project's build backend, as PEP 517 has it.

Arguments: HOOK BACKEND OUT ANSWER, then any `path=FOLDER` and `setting=KEY=VALUE`.
It runs in the project's folder, and writes the hook's answer to ANSWER, an item to a line.
"""

import functools
import importlib
import os
import sys


def main(hook: str, name: str, out: str, answer: str, *options: str) -> None:
    pairs = [option.split("=", 1) for option in options]
    sys.path[:0] = [os.path.abspath(value) for key, value in pairs if key == "path"]
    settings = dict(value.split("=", 1) for key, value in pairs if key == "setting") or None
    module, _, inner = name.partition(":")
    parts = filter(None, inner.split("."))
    backend = functools.reduce(getattr, parts, importlib.import_module(module))
    if hook == "build_wheel":
        lines = [backend.build_wheel(out, settings)]
    else:
        lines = getattr(backend, hook)(settings) if hasattr(backend, hook) else []
    with open(answer, "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
