"""The room check passes what the design allows, and fails on each thing that it does not."""

import subprocess
import sys
from pathlib import Path

import pytest

HEADERS = [
    "src/base/text.h",
    "src/cli/words.h",
    "src/loader/files.h",
    "src/os/posix/failure.h",
    "kernels/include/qk.h",
    "tests/helper.h",
]


def check(root, file, line):
    for name in [*HEADERS, file]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(line if name == file else "")
    command = [sys.executable, Path(__file__).parents[2] / "ci/rooms.py", root]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("src/model/a.c", '#include "base/text.h"'),
        ("src/model/a.c", "#include <string.h>"),
        ("src/wrap/a.c", "#include <curl/curl.h>"),
        ("src/os/posix/a.c", "#include <unistd.h>"),
        ("src/os/posix/a.c", '#include "os/posix/failure.h"'),
        ("src/store/a.c", '#include "loader/files.h"'),
        ("src/loader/a.py", "import os.path\nfrom . import b"),
        ("kernels/cpu/a.c", '#include "qk.h"\n#include <immintrin.h>'),
    ],
)
def test_what_is_allowed_passes(tmp_path, file, line):
    result = check(tmp_path, file, line)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "words"),
    [
        ("src/ops/a.c", '#include "cli/words.h"', "comes after ops/"),
        ("src/ops/a.h", '#  include "../cli/words.h"', "comes after ops/"),
        ("src/os/a.c", "#include <cli/words.h>", "comes after os/"),
        ("src/format/a.c", "#include <cjson/cJSON.h>", "only wrap/"),
        ("src/os/a.c", "#include <sodium.h>", "only wrap/"),
        ("src/wrap/a.c", "#include <unistd.h>", "only os/"),
        ("src/store/a.c", '#include "os/posix/failure.h"', "only os/"),
        ("src/store/a.c", '#include "../../tests/helper.h"', "outside"),
        ("src/ops/a.c", '#include "loader/files.h"', "loader/, which stands alone"),
        ("src/loader/a.h", '#include "base/text.h"', "loader/, which stands alone"),
        ("src/loader/a.py", "from packaging import version", "loader/ stands alone"),
        ("src/cli/a.c", '#include "qk.h"', "kernels/, which stands alone"),
        ("kernels/cuda/a.cu", '#include "base/text.h"', "kernels/, which stands alone"),
        ("kernels/python/a.py", "import qpkg_loader", "kernels/, which stands alone"),
        ("src/util/a.c", "", "no room"),
    ],
)
def test_what_is_not_fails_with_the_place_and_the_rule(tmp_path, file, line, words):
    result = check(tmp_path, file, line)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{file}:")
    assert words in result.stderr
