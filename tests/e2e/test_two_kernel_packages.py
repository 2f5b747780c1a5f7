"""qtorch-kernels wraps qkernels, and every command treats the two as it treated the one."""

import json
import shutil

import pytest

from tests.support.archives import archive_with, digest_of, files_in
from tests.support.commands import output_of
from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.publisher import Publisher
from tests.support.wheel_users import export

pytestmark = pytest.mark.slow

BOTH = {"qkernels", "qtorch-kernels"}
NO_GPU = ("--set", "gpus=", "--set", "cuda_error=", "--set", "cuda_driver=")
GPU = ("--set", "gpus=8.6", "--set", "cuda_driver=12.4")
LINUX = {"os": "linux", "arch": "x86_64"}
CUDA = {**LINUX, "cuda": {"toolkit": "12.4", "sm": ["80"], "optional": True}}
IS_FORMER = "import qkernels, qtorch_kernels; print(hasattr(qkernels, 'is_former'))"


def backend_of(user):
    """`cpu` or `cuda12`, with both packages installed."""
    builds = {build["name"]: build["build"] for build in user.json("list")}
    assert set(builds) == BOTH and builds["qtorch-kernels"] == "any"
    return builds["qkernels"].rpartition("-")[2]


def recipe_of(name):
    return json.loads((PROJECT / "recipes" / name / "recipe.json").read_text())


def test_the_versions_agree(new_user):
    version = recipe_of("qkernels")["version"]
    major, minor, _ = map(int, version.split("."))
    # qtorch_kernels imports modules that only one minor version promises.
    assert recipe_of("qtorch-kernels")["depends"] == {
        "qkernels": f">={major}.{minor},<{major}.{minor + 1}"
    }
    new_user.qpkg("install", "qkernels")
    assert new_user.installed() == {"qkernels": version}
    assert new_user.evaluate("import qkernels; print(qkernels.__version__)") == version


def test_a_backend_switches_the_library_and_is_remembered(new_user):
    user = new_user
    user.qpkg("install", "qtorch-kernels", *NO_GPU)
    assert backend_of(user) == "cpu"
    user.qpkg("install", "qtorch-kernels", "--backend", "cuda", *GPU)
    assert backend_of(user) == "cuda12" and user.json("doctor") == []
    user.qpkg("upgrade", "qtorch-kernels", *NO_GPU)
    user.qpkg("upgrade", *NO_GPU)
    assert backend_of(user) == "cuda13"
    user.qpkg("rollback")
    user.qpkg("rollback")
    assert backend_of(user) == "cpu"
    user.qpkg("remove", "qtorch-kernels")
    assert user.installed() == {}


def test_the_latest_backend_wins_whichever_package_it_was_named_for(new_user):
    new_user.qpkg("install", "qkernels", "--backend", "cpu")
    new_user.qpkg("install", "qtorch-kernels", "--backend", "cuda")
    assert "cuda" in backend_of(new_user)
    new_user.qpkg("install", "qkernels", "--backend", "cpu")
    new_user.qpkg("upgrade", "qtorch-kernels")
    assert backend_of(new_user) == "cpu"
    assert "cuda" in new_user.qpkg("why", "qtorch-kernels", "--backend", "cuda").stderr
    new_user.qpkg("install", "qkernels", "--backend", "cuda")
    old_gpu = ("--set", "gpus=3.0", "--set", "cuda_driver=12.4")
    new_user.qpkg("install", "qtorch-kernels", "--backend", "cpu", *old_gpu)
    assert backend_of(new_user) == "cpu"


@pytest.mark.parametrize("command", ["install", "upgrade"])
def test_a_new_gpu_gets_its_build_and_no_false_note(new_user, command):
    new_user.qpkg("install", "qtorch-kernels", *NO_GPU)
    said = new_user.qpkg(command, "qtorch-kernels", *GPU).stderr
    assert backend_of(new_user) == "cuda12" and "use the GPU" not in said


def test_a_plain_install_names_an_idle_gpu_and_doctor_an_unfit_build(new_user):
    user = new_user
    user.qpkg("install", "qtorch-kernels", *NO_GPU)
    driver = user.folder / "libcuda.so.1"
    output_of("cc", "-shared", "-fPIC", "-o", driver, PROJECT / "tests/probe/mock_driver.c")
    user.variables.update(LD_LIBRARY_PATH=user.folder, MOCK_GPUS="86")
    assert "`qpkg upgrade qkernels` looks for" in user.qpkg("install", "qtorch-kernels").stderr
    user.qpkg("upgrade", "qtorch-kernels")
    assert "cuda" in backend_of(user)
    # The first home has cached what the driver said.
    user.variables.update(MOCK_GPUS="37", QPKG_HOME=user.folder / "another home")
    assert "qpkg upgrade qkernels" in user.qpkg("doctor", code=1).stdout
    write(user.site / "qtorch/__init__.py")
    user.qpkg("install")
    assert backend_of(user) == "cpu"


def test_a_gpu_that_was_declined_is_not_mentioned_and_why_names_the_library(new_user):
    said = new_user.qpkg("install", "qtorch-kernels", "--backend", "cpu", *GPU).stderr
    assert backend_of(new_user) == "cpu" and "use the GPU" not in said
    assert "see `qpkg why qkernels`" in new_user.qpkg("why", "qtorch-kernels").stderr


def test_a_bare_install_takes_both_and_follows_a_backend(new_user):
    write(new_user.site / "qtorch/__init__.py")
    for backend in ("cuda", "cpu"):
        new_user.qpkg("install", "--backend", backend)
        assert backend in backend_of(new_user)
    assert "already installed" in new_user.qpkg("install", "--backend", "cpu").stderr


def test_a_lock_a_narrowed_mirror_and_wheels_have_both(new_user):
    user = new_user
    user.qpkg("lock", "qtorch-kernels", "--backend", "cuda")
    user.qpkg("sync")
    assert "cuda" in backend_of(user)
    user.qpkg("host", "-o", "node.json", *GPU)
    narrowing = ("--package", "qtorch-kernels", "--host", "node.json")
    assert user.json("mirror", "builtin", "carried", *narrowing)["archives"] == 2
    wheels = export(user, "qtorch-kernels", "--host", "node.json")
    assert set(wheels) == BOTH and "cuda12" in wheels["qkernels"].name


# ---- Until 1.1, qtorch-kernels held qkernels ----


def former_archive(publisher, backend):
    files = {
        "python/qkernels/__init__.py": b"is_former = True",
        "python/qtorch_kernels/__init__.py": b"",
    }
    facts = {"name": "qtorch-kernels", "version": "1.0.0", "build": f"linux-x86_64-{backend}"}
    facts["requires"] = LINUX if backend == "cpu" else CUDA
    facts["provides"] = {"modules": ["qtorch_kernels", "qkernels"]}
    return archive_with(publisher, files, files.items(), **facts)


@pytest.fixture(scope="module")
def former(tmp_path_factory, client):
    """The publisher of the former package, with a qpkg that has that registry built in."""
    publisher = Publisher(tmp_path_factory.mktemp("former"), program=client)
    for backend in ("cpu", "cuda12"):
        publisher.publish(former_archive(publisher, backend))
    shutil.copytree(publisher.registry, publisher.folder / "share/qpkg/registry")
    (publisher.folder / "bin").mkdir()
    publisher.client = shutil.copy(client, publisher.folder / "bin")
    return publisher


def add_to_format1(user, archive):
    """Enters the package in the kept environment, in the form of the others there."""
    digest, files = digest_of(archive.read_bytes()), files_in(archive)
    folder = f"packages/qtorch-kernels-{digest[:16]}"
    for path, contents in files.items():
        write(user.former_store / folder / path, contents)
    view = user.former_store / "view"
    lines, _, state = view.read_text().partition("state\t")
    manifest, state = json.loads(files["manifest.json"]), json.loads(state)
    build = {key: manifest[key] for key in ("name", "version", "build", "requires", "provides")}
    state["builds"].append({**build, "registry": "builtin", "digest": digest})
    state["wishes"].append({"spec": "qtorch-kernels"})
    for module in manifest["provides"]["modules"]:
        lines += f"module\t{module}\tqtorch-kernels\t{folder}/python\n"
    write(view, f"{lines}state\t{json.dumps(state)}\n")


@pytest.mark.parametrize("command", ["upgrade qtorch-kernels", "install qkernels"])
def test_an_environment_of_format_1_moves_to_the_two_and_back(new_user, former, command):
    add_to_format1(new_user.take_format1_environment(), former_archive(former, "cpu"))
    before = new_user.installed()
    assert new_user.evaluate(IS_FORMER) == "True"
    new_user.qpkg(*command.split())
    assert new_user.installed() == {**before, **{name: recipe_of(name)["version"] for name in BOTH}}
    assert new_user.evaluate(IS_FORMER) == "False"
    new_user.qpkg("rollback")
    assert new_user.installed() == before and new_user.evaluate(IS_FORMER) == "True"


def test_an_upgrade_keeps_the_backend_that_the_former_package_was_given(new_user, former):
    new_user.run(former.client, "install", "qtorch-kernels", "--backend", "cuda")
    new_user.qpkg("upgrade")
    assert "cuda" in backend_of(new_user)


def test_a_pin_on_the_former_package_is_named_as_what_keeps_qkernels_out(new_user, former):
    new_user.run(former.client, "install", "qtorch-kernels==1.0.0")
    said = new_user.refused(3, "install", "qkernels")
    assert "you asked for qtorch-kernels==1.0.0" in said and "provides `qkernels`" in said


def test_a_lock_of_the_former_package_syncs_from_a_mirror_of_its_registry(new_user, former):
    new_user.run(former.client, "lock", "qtorch-kernels")
    new_user.qpkg("install", "qtorch-kernels")
    assert "a mirror of its `builtin`" in new_user.refused(3, "sync")
    new_user.trust(former).qpkg("sync")
    assert new_user.installed() == {"qtorch-kernels": "1.0.0"}
    assert new_user.evaluate(IS_FORMER) == "True"
