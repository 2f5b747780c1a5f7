"""Where a recipe's test runs, and the PyPI packages that it and the build may name."""

import pytest

from tests.loader.environments import SitePackages, fingerprint_of
from tests.support.archives import files_in
from tests.support.files import contents_of, write
from tests.support.maintainer import NEW
from tests.support.package_index import PackageIndex, sdist_of, use_only, wheel_of

pytestmark = pytest.mark.slow

# Falls back without a word, as real libraries do.
LIBRARY = """
from torch.utils.cpp_extension import load_inline

def kernel(name="fast", source="int f();"):
    try:
        return load_inline(name, source).answer
    except Exception:
        return "fallback"
"""
BACKEND = """
import shutil

def build_wheel(folder, *arguments, **options):
    return shutil.copy({0!r}, folder).rpartition("/")[2]
"""


def add_distribution(site, name, version):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    write(site / f"{name}-{version}.dist-info/METADATA", metadata)
    write(site / f"{name}-{version}.dist-info/RECORD", f"{name}.py,,\n")


@pytest.fixture
def index(maintainer):
    """The maintainer has a venv with a small torch, and version 1.0 of a library."""
    SitePackages(maintainer.make_venv().site).add_torch("2.5.1+cpu", cuda=None)
    write(maintainer.site / "torch/version.py", "__version__ = '2.5.1+cpu'\ncuda = hip = None\n")
    write(maintainer.site / "lib.py", f"{LIBRARY}\nversion = 1")
    add_distribution(maintainer.site, "torch", "2.5.1")
    add_distribution(maintainer.site, "lib", "1.0")
    with PackageIndex() as index:
        use_only(maintainer, index)
        index.add(*wheel_of("torch", "2.9", {"torch/__init__.py": ""}))
        yield index


def kernels_recipe(maintainer, test, answers=True, **keys):
    fingerprint = fingerprint_of("load_inline", name="fast", cpp_sources="int f();")
    jit = [{"name": "fast", "module": "demo", "fingerprints": [fingerprint]}]
    return maintainer.write_recipe(
        "python",
        {"demo.py": "answer = 'prebuilt'", "test.py": test},
        files={"python": ["demo.py"]},
        provides={"modules": ["demo"], **({"jit": jit} if answers else {})},
        test="test.py",
        **keys,
    )


def refusal(maintainer, *arguments, **keys):
    return maintainer.qpkg("build", kernels_recipe(maintainer, *arguments, **keys), code=1).stderr


def test_the_package_is_installed_and_outranks_the_users_own_copies(maintainer, index):
    write(maintainer.site / "demo.py", "answer = 'pip'")
    editable = write(maintainer.folder / "editable/demo.py", "answer = 'editable'")
    write(
        maintainer.site / "editable.py",
        "import importlib.util, sys\n"
        "def find_spec(name, *rest):\n"
        f"    return importlib.util.spec_from_file_location(name, {str(editable)!r})"
        " if name == 'demo' else None\n"
        "sys.meta_path.append(sys.modules[__name__])",
    )
    write(maintainer.site / "editable.pth", "import editable")
    test = "import importlib.metadata, lib\nassert lib.kernel() == 'prebuilt'\n"
    test += "assert importlib.metadata.version('demo') == '1.0'"
    maintainer.variables["PYTHONDONTWRITEBYTECODE"] = "1"
    before = contents_of(maintainer.venv)
    assert maintainer.make(kernels_recipe(maintainer, test), PYTHONPATH=editable.parent)["tested"]
    assert contents_of(maintainer.venv) == before and not index.requests


def test_a_jit_call_that_is_not_answered_fails_the_build_though_it_is_hidden(maintainer, index):
    said = refusal(maintainer, "import lib, os\nlib.kernel(source='int g();')\nos._exit(0)")
    assert "does not answer" in said and "`fast` in demo was built from other sources" in said
    child = "import lib; lib.kernel('forgotten')"
    test = f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {child!r}])"
    assert "has `forgotten` prebuilt" in refusal(maintainer, test)
    test = "from torch.utils.cpp_extension import load_inline\nload_inline('fast', 'int g();')"
    assert "`fast` in demo was built from other sources" in refusal(maintainer, test)


def test_a_test_may_compile_something_else_on_purpose(maintainer, index):
    start = "import lib, os\nfrom torch.utils.cpp_extension import load_inline\n"
    write(maintainer.site / "other.py", f"{start}made = load_inline('other', '')")
    other = "import other\nassert other.made == 'compiled other inline'"
    for test, answers in [
        (f"{start}assert load_inline('reference', '') == 'compiled reference inline'", True),
        (f"{start}os.environ['QPKG_NO_JIT'] = '0'\n{other}", True),
        (other, False),
    ]:
        assert maintainer.make(kernels_recipe(maintainer, test, answers))["tested"]


def test_test_requires_lie_over_the_environment_and_leave_it_alone(maintainer, index):
    files = {"lib.py": f"{LIBRARY}\nversion = 2\ndef main(): print('script')"}
    index.add(*wheel_of("lib", "2.0", files, ["torch>=2", "tool"], ["lib-run = lib:main"]))
    name, wheel = wheel_of("tool", "1.0", {"tool.py": ""})
    project = '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]'
    sources = {"pyproject.toml": project, "own.py": BACKEND.format(name), name: wheel}
    index.add(*sdist_of("tool", "1.0", sources))
    index.login = "me:hunter2"
    settings = f"[install]\nindex-url = http://{index.login}@{index.address}/simple\n"
    write(maintainer.venv / "pip.conf", settings)
    maintainer.variables.update(PIP_CONFIG_FILE="", PIP_INDEX_URL="", PIP_TARGET=maintainer.site)
    test = "import lib, subprocess, tool, torch\n"
    test += (
        "assert (lib.version, lib.kernel(), torch.__version__) == (2, 'prebuilt', '2.5.1+cpu')\n"
    )
    test += "assert subprocess.check_output('lib-run') == b'script\\n'"
    keys = {"test_requires": ["lib==2.0", "absent; python_version < '3'"]}
    recipe = kernels_recipe(maintainer, test, requires={"library": "lib==2.0"}, **keys)
    before = contents_of(maintainer.venv)
    done = maintainer.qpkg("build", "-v", recipe)
    assert "its test passed" in done.stdout + done.stderr and "hunter2" not in done.stderr
    assert contents_of(maintainer.venv) == before
    assert index.downloads() == ["lib-2.0-py3-none-any.whl", "tool-1.0.tar.gz"]

    index.requests.clear()
    said = refusal(maintainer, "", requires={"library": "lib==1.0"}, **keys)
    assert "is for lib 1.0; this environment has 2.0" in said and not index.requests
    venvs = maintainer.folder / "home/.cache/qpkg/venvs"
    assert not any(b"hunter2" in path.read_bytes() for path in venvs.rglob("*") if path.is_file())
    maintainer.qpkg("cache", "clean")
    assert not list(venvs.glob("[!.]*"))


def test_without_test_requires_another_version_of_the_library_skips_the_test(maintainer, index):
    recipe = kernels_recipe(maintainer, "1 / 0", requires={"library": "lib==2.0"})
    assert "not run: the build is for lib 2.0" in maintainer.qpkg("build", recipe).stderr


def test_what_the_environment_has_is_not_fetched(maintainer, index):
    recipe = kernels_recipe(maintainer, "import lib", test_requires=["lib>=1", "torch"])
    assert maintainer.make(recipe, PIP_UPGRADE="1")["tested"] and not index.requests


def test_a_requirement_that_needs_another_torch_is_an_error(maintainer, index):
    index.add(*wheel_of("lib", "2.0", {}, ["torch>=2.9"]))
    said = refusal(maintainer, "", test_requires=["lib==2.0"])
    assert "need another torch than this build's 2.5.1+cpu" in said
    assert not any("torch" in name for name in index.downloads())
    assert not list(maintainer.folder.glob("home/.cache/qpkg/venvs/[!.]*"))


def test_requirements_are_packages_of_an_index_and_have_a_use(maintainer):
    for text in "--index-url=x", "./here", "a @ http://me:hunter2@127.0.0.1/a.whl":
        said = refusal(maintainer, "", test_requires=[text])
        assert "takes only packages of an index" in said and "hunter2" not in said
    assert "which builds nothing" in refusal(maintainer, "", build_requires=["lib"])
    recipe = maintainer.write_recipe("python", test_requires=["lib"])
    assert "is for a `test`" in maintainer.qpkg("build", recipe, code=1).stderr


def test_build_requires_bring_headers_and_what_cmake_looks_for(maintainer, index):
    files = {
        "words/include/deep/word.h": '#define WORD "from PyPI " __FILE__',
        "words/WordsConfig.cmake": "include_directories(${CMAKE_CURRENT_LIST_DIR}/include)",
        "words/__init__.py": "",
    }
    index.add(*wheel_of("words", "1.0", files))
    sources = {"one.c": "#include <deep/word.h>\nconst char *word = WORD;"}
    library = {"name": "one", "into": "lib", "sources": ["one.c"], "include": ["words/include"]}
    recipe = maintainer.write_recipe("c", sources, libraries=[library], build_requires=["words"])
    built = files_in(maintainer.make(recipe)["path"])["lib/libone.so"]
    assert b"from PyPI" in built and b"Zo" + "ë's work".encode() not in built
    sources["CMakeLists.txt"] = """
        cmake_minimum_required(VERSION 3.20)
        project(one C)
        find_package(Words REQUIRED)
        execute_process(COMMAND ${Python_EXECUTABLE} -c "import words" COMMAND_ERROR_IS_FATAL ANY)
        add_library(one SHARED one.c)
        install(TARGETS one)"""
    keys = {"source": {"files": list(sources)}, "build_requires": ["words"]}
    recipe = maintainer.write_recipe("cmake", sources, **keys)
    assert b"from PyPI" in files_in(maintainer.make(recipe)["path"])["lib/libone.so"]


def test_a_build_that_needs_a_gpu_has_its_modules_imported(maintainer, index):
    def build(code, **modules):
        recipe = maintainer.write_recipe(
            "python",
            {"test.py": "1 / 0", **{f"{name}.py": text for name, text in modules.items()}},
            files={"python": [f"{name}.py" for name in modules]},
            provides={"modules": list(modules)},
            requires={"cuda": {"toolkit": "12.4", "sm": ["90"]}},
            test="test.py",
        )
        return maintainer.qpkg("build", recipe, code=code, CUDA_VISIBLE_DEVICES="").stderr

    said = build(0, good="", driver="import ctypes; ctypes.CDLL('libabsent.so.1')")
    assert "not run: the build needs a GPU" in said and "imported `good`" in said
    assert "`driver` cannot be imported on this machine: OSError: libabsent.so.1" in said
    broken = "import ctypes; ctypes.CDLL(None).absent"
    assert "undefined symbol: absent" in build(1, broken=broken)


@pytest.mark.long
def test_a_cell_keeps_its_torch_though_a_later_release_of_it_is_asked_for(maintainer, index):
    index.add(*wheel_of("lib", "2.0", {"lib.py": ""}, ["torch>=2.16.1,<2.17"]))
    test = "import demo, importlib.metadata, lib\n"
    test += "assert importlib.metadata.version('torch') == '2.16.0'"
    extension = {"module": "demo", "sources": ["demo.cpp"], "python_module": False}
    recipe = maintainer.write_recipe(
        "torch-extension",
        {"demo.cpp": "int nothing;", "test.py": test},
        extensions=[extension],
        provides={"modules": ["demo"]},
        test="test.py",
        test_requires=["lib"],
    )
    said = maintainer.qpkg("build", recipe, "--cell", f"{NEW}-cpu").stderr
    assert "a later release of torch than the cell's 2.16.0" in said and "not run" not in said
    assert not any("torch" in name for name in index.downloads())
