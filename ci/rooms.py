"""rooms.py ROOT: checks that each folder under src/ and kernels/ uses only what it may."""

import ast
import re
import sys
from pathlib import Path

# Each may include those before it.
ROOMS = (
    "base",
    "os",
    "wrap",
    "model",
    "solve",
    "binary",
    "format",
    "net",
    "tuf",
    "probe",
    "registry",
    "store",
    "publish",
    "mirror",
    "audit",
    "builder",
    "scaffold",
    "engine",
    "ops",
    "cli",
)
# The one way into the loader: the table of its embedded files.
DOORS = {("store", "loader/files.h")}

STANDARD_HEADER = re.compile(
    r"(assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal"
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|string|tgmath|time|uchar|wchar|wctype)\.h"
)
LIBRARY_HEADER = re.compile(
    r"(curl/.*|archive(_entry)?|sodium(/.*)?|(cjson/)?cJSON.*|sqlite3.*|zlib)\.h"
)
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
C_SUFFIXES = {".c", ".h", ".cu", ".cuh", ".cpp"}


def room_of(root, path):
    """`kernels`, a folder of src/, or None for a file that lies elsewhere."""
    top, *rest = path.relative_to(root).parts if root in path.parents else [None]
    return "kernels" if top == "kernels" else rest[0] if top == "src" else None


def find_header(root, file, name):
    """Our own file of that name, or None."""
    for folder in (file.parent, root / "src", root / "kernels", root / "kernels/include"):
        if (folder / name).is_file():
            return (folder / name).resolve()
    return None


def fault_in_own_include(root, room, header):
    other = room_of(root, header)
    if other is None:
        return "lies outside src/ and kernels/"
    if other == room or (room, f"{other}/{header.name}") in DOORS:
        return None
    for name in (room, other):
        if name not in ROOMS:
            return f"crosses the border of {name}/, which stands alone"
    if ROOMS.index(other) > ROOMS.index(room):
        return f"is in {other}/, which comes after {room}/"
    if other == "os" and header.parent.name != "os":
        return "belongs to one platform, which only os/ may know"
    return None


def fault_in_include(root, room, file, name):
    if LIBRARY_HEADER.fullmatch(name):
        return None if room == "wrap" else "is a library's, which only wrap/ may see"
    header = find_header(root, file, name)
    if header:
        return fault_in_own_include(root, room, header)
    if room in ("os", "kernels") or STANDARD_HEADER.fullmatch(name):
        return None
    return "is neither ours nor standard C, and only os/ may see the platform's headers"


def fault_in_import(room, name):
    if room == "kernels" and name == "qpkg_loader":
        return "crosses the border of kernels/, which stands alone"
    if room == "loader" and name not in {"qpkg_loader", "torch", *sys.stdlib_module_names}:
        return "is outside the standard library, and loader/ stands alone"
    return None


def uses_in(root, room, file):
    """Yields the line, the name and any fault of each include or import."""
    if file.suffix in C_SUFFIXES:
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if include := INCLUDE.match(line):
                yield number, include[1], fault_in_include(root, room, file, include[1])
    elif file.suffix == ".py":
        for node in ast.walk(ast.parse(file.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom) and not node.level:
                names = [node.module]
            for name in names:
                yield node.lineno, name, fault_in_import(room, name.partition(".")[0])


def faults_under(root):
    for file in sorted([*root.glob("src/**/*.*"), *root.glob("kernels/**/*.*")]):
        room, place = room_of(root, file), file.relative_to(root)
        if room not in (*ROOMS, "loader", "kernels") and file.suffix in C_SUFFIXES:
            yield f"{place}: lies in no room"
            continue
        for line, name, fault in uses_in(root, room, file):
            if fault:
                yield f"{place}:{line}: `{name}` {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults_under(Path(sys.argv[1]).resolve())) or None)
