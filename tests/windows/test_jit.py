"""A call that is recorded on Linux, as a script on Windows spells it."""

import json

from tests.support.files import write

TORCH = {
    "torch/__init__.py": "",
    "torch/utils/__init__.py": "",
    "torch/utils/cpp_extension.py": "def load(name, sources, extra_cflags): return 'compiled'\n",
}
FILES = {
    "op.cpp": '#include <lib/a.h>\n#include "b.h"\n',
    "my headers/lib/a.h": "int a;\n",
    "my headers/b.h": "int b;\n",
    "forced.h": "int forced;\n",
}
IMPORT = "import os; from torch.utils.cpp_extension import load; at = os.path.abspath\n"
ON_LINUX = r"""
flags = ["-Ofast", "-funroll-loops", "-mavx2", "-mfma", "-fopenmp", '-DNAME=\\"a\\"']
load("op", ["op.cpp"], [*flags, f"-I'{at('my headers')}'", "-include", at("forced.h")])
"""
ON_WINDOWS = r"""
flags = ["/O2", "/openmp", "/arch:AVX2", '/DNAME=\\"a\\"', "/I" + at("my headers")]
flags.append("/FI" + at("forced.h"))
for given in (flags, [*flags, "/fp:fast"]):
    print(str(load("op", ["op.cpp"], given)).split()[0])
"""


def test_it_is_answered_for_the_same_headers_and_flags_alone(user, publisher):
    for path, text in {**TORCH, **FILES, "run.py": IMPORT + ON_LINUX}.items():
        write(publisher.folder / path, text)
        write(user.folder / path, text.replace("\n", "\r\n"))
    publisher.qpkg("new", "op", "--from-jit", "--", publisher.make_venv().python, "run.py")
    recorded = json.loads((publisher.folder / "recipes/op/recipe.json").read_text())
    jit = [{**recorded["provides"]["jit"][0], "module": "demo"}]
    publisher.release("demo", provides={"modules": ["demo"], "jit": jit})
    user.qpkg("install", "demo")

    write(user.folder / "run.py", IMPORT + ON_WINDOWS)
    assert user.run(user.python, "run.py").stdout.split() == ["compiled", "<module"]
    write(user.folder / "my headers/lib/a.h", "int edited;\n")
    assert user.run(user.python, "run.py").stdout.split() == ["compiled", "compiled"]
