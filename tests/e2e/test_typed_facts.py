"""Facts as people type them: in `--set`, in profiles, in recipes and in `file://` URLs."""

import json

import pytest

from tests.support.files import write
from tests.support.users import User

HOST = {
    "format": 1,
    "os": "linux",
    "arch": "x86_64",
    "glibc": "2.35",
    "torch": "2.16.0+cu132",
    "torch_debug": False,
    "torch_cxx11_abi": True,
    "torch_cuda": "13.2",
}
SPELLINGS = {
    "os": {"Linux": "linux", "Darwin": "macos", "macOS": "macos", "win32": "windows"},
    "arch": {"AMD64": "x86_64", "x86-64": "x86_64", "arm64": "aarch64", "i686": "x86"},
    "cpu": {"AVX2 sse4_2,avx512_vnni": ["avx2", "sse4.2", "avx512vnni"], "asimd": ["neon"]},
    "python_abi": {"3.12": "cp312", "3.9.18": "cp39", "CP313T": "cp313t", "cpython-311": "cp311"},
    "glibc": {"GLIBC_2.28": "2.28"},
    "glibcxx": {"GLIBCXX_3.4.30": "3.4.30"},
    "torch_cuda": {"cu130": "13.0", "130": "13.0", "13": "13"},
    "cuda_driver": {
        "12.4": "12.4",
        "535.104.05": "12.2",
        "537.13": "12.2",
        "R470": "11.4",
        "580.65.06": "13.0",
    },
    "gpus": {
        "sm_86": ["8.6"],
        "86,SM_120": ["8.6", "12.0"],
        "7.5;8.0 9.0a+PTX": ["7.5", "8.0", "9.0"],
        "['sm_80', 'sm_100f', 'compute_120']": ["8.0", "10.0", "12.0"],
        "Hopper": ["9.0"],
        "14.0": ["14.0"],
    },
}
IMPOSSIBLE = {
    "os": ["linx", "ubuntu"],
    "arch": ["x86_65", "64"],
    "cpu": ["avx512", "avx9000"],
    "python_abi": ["2.7", "3", "3.1", "pp310"],
    "torch": ["251", "latest"],
    "glibc": ["235", "2..35"],
    "glibcxx": ["12.2"],
    "macos": ["1400"],
    "msvc_runtime": ["2022"],
    "nif": ["27"],
    "torch_cuda": ["535.104", "1.2"],
    "cuda_driver": ["12040", "5.35", "999.1"],
    "gpus": ["4090", "8.5", "0", "8.60", "8.6a", "a100", "99.9"],
}


@pytest.fixture
def person(tmp_path):
    return User(tmp_path)


def host_of(person, *settings, code=0, **facts):
    write(person.folder / "host.json", json.dumps({**HOST, **facts}))
    options = [word for setting in settings for word in ("--set", setting)]
    done = person.qpkg("host", "--host", "host.json", "--json", *options, code=code)
    return done.stderr if code else json.loads(done.stdout)


def in_profile(fact, text):
    return {fact: [text] if fact in ("cpu", "gpus") else text}


@pytest.mark.parametrize("fact", SPELLINGS)
def test_the_usual_spellings_are_taken(person, fact):
    for typed, meant in SPELLINGS[fact].items():
        assert host_of(person, f"{fact.upper()} = {typed}")[fact] == meant
        assert host_of(person, torch="2.16.0", **in_profile(fact, typed))[fact] == meant


@pytest.mark.parametrize("fact", IMPOSSIBLE)
def test_a_value_that_no_machine_has_is_named(person, fact):
    for typed in IMPOSSIBLE[fact]:
        cause = f"`{typed}` is no value for `{fact}`"
        assert cause in host_of(person, f"{fact}={typed}", code=2)
        assert cause in host_of(person, code=1, **in_profile(fact, typed))


@pytest.mark.parametrize(("key", "meant"), [("GPUs", "gpus"), ("python", "python_abi")])
def test_a_key_that_is_nearly_a_fact_is_not_ignored(person, key, meant):
    assert f"did you mean `{meant}`?" in host_of(person, code=1, **{key: "1"})


@pytest.mark.parametrize(
    ("torch", "cuda", "new_abi"),
    [
        ("2.5.1+cu121", "12.1", False),
        ("2.6.0+cu124", "12.4", False),
        ("2.6.0+cu126", "12.6", True),
        ("2.7.1+CU118", "11.8", True),
        ("2.5.1+cu12.1", "12.1", False),
        ("2.5.1+cuda12.4", "12.4", False),
        ("2.5.1+cu121.1", "12.1", False),
        ("2.5.1+cpu", None, False),
        ("2.5.1+cpu.cxx11.abi", None, True),
        ("2.8.0+rocm6.4", None, True),
    ],
)
def test_torchs_label_gives_its_cuda_and_its_abi(person, torch, cuda, new_abi):
    written = host_of(person, torch=torch, torch_cuda=None, torch_cxx11_abi=None)
    for host in (host_of(person, f"torch={torch}"), written):
        assert (host.get("torch_cuda"), host["torch_cxx11_abi"]) == (cuda, new_abi)


def test_what_is_set_by_name_holds_in_either_order(person):
    settings = ["torch=2.5.1+cu124", "torch_cuda=12.4", "torch_cxx11_abi=True"]
    for order in (settings, settings[::-1]):
        host = host_of(person, *order)
        assert (host["torch_cuda"], host["torch_cxx11_abi"]) == ("12.4", True)


def test_facts_that_went_with_the_old_value_go_with_it(person):
    assert [key for key in host_of(person, "torch=") if "torch" in key] == []
    assert "glibc" not in host_of(person, "musl=1.2")
    assert host_of(person, "torch_cuda=12.8")["torch"] == "2.16.0"


def test_a_torch_without_a_label_keeps_only_a_cuda_that_it_can_have(person):
    assert host_of(person, "torch=2.12.0")["torch_cuda"] == "13.2"
    assert "has no release for CUDA 13.2" in host_of(person, "torch=2.5.1", code=2)
    assert host_of(person, "torch=2.5.1", "torch_cuda=12.4")["torch"] == "2.5.1"


@pytest.mark.parametrize("cuda", ["13.2", "12.4"])
def test_facts_that_contradict_each_other_are_refused(person, cuda):
    cause = f"torch 2.5.1+cu121 is a build for CUDA 12.1, and `torch_cuda` is {cuda}"
    assert cause in host_of(person, torch="2.5.1+cu121", torch_cuda=cuda, code=1)
    assert cause in host_of(person, "torch=2.5.1+cu121", f"torch_cuda={cuda}", code=2)


@pytest.mark.parametrize("label", ["+cu1211", "+cu21", "+cu_121", "+cu", "+cu12.41"])
def test_a_mistyped_label_is_named(person, label):
    cause = f"`{label}` in torch 2.12.0{label} names no version of CUDA"
    assert cause in host_of(person, f"torch=2.12.0{label}", code=2)
    assert cause in host_of(person, torch=f"2.12.0{label}", code=1)


def test_a_label_that_names_less_or_something_else_is_taken(person):
    assert host_of(person, "torch=2.12.0+custom")["torch_cuda"] == "13.2"
    assert host_of(person, "torch=2.5.1+cu12", "torch_cuda=12.4")["torch_cuda"] == "12.4"


def test_whoever_asks_for_rocm_is_told_that_it_is_not_served(person):
    assert "does not serve ROCm" in host_of(person, "gpus=gfx90a", code=2)
    assert "does not serve ROCm" in person.qpkg("why", "x", "--backend", "ROCm", code=2).stderr


def test_this_machines_own_profile_reads_back(person):
    saved = person.json("host", "-o", "own.json")
    assert person.json("host", "--host", "own.json") == saved


@pytest.mark.slow
def test_a_recipes_requirements_get_qpkgs_spelling(user, publisher):
    code = {"toolkit": "cu124", "sm": ["sm_80", "9.0a"], "ptx": ["compute_90"]}
    typed = {"os": "Darwin", "arch": "ARM64", "cpu": ["ASIMD"], "python_abi3": "cp39"}
    publisher.release("demo", requires={**typed, "torch_cuda": "cu12", "cuda": code})
    assert user.json("info", "demo")["builds"][0]["requires"] == {
        "os": "macos",
        "arch": "aarch64",
        "cpu": ["neon"],
        "python_abi3": "3.9",
        "torch_cuda": "12",
        "cuda": {"toolkit": "12.4", "sm": ["80", "90a"], "ptx": ["90"], "optional": False},
    }
    for needs in ({"os": "linx"}, {"glibc": "new"}, {"cpu": ["avx512"]}):
        recipe = publisher.recipe("demo", requires=needs)
        said = publisher.qpkg("build", recipe, "--prefix", "none", code=1).stderr
        assert f"`requires.{next(iter(needs))}` has `" in said


@pytest.mark.slow
def test_a_file_url_is_read_with_its_escapes(new_user, publisher):
    archive = publisher.release("demo")
    folder = new_user.folder / "100% mine #1"
    new_user.trust(publisher).qpkg("mirror", "main", folder.as_uri())
    assert (folder / "archives" / archive.name).is_file()
    for start in ("file://", "FILE://localhost", "file:"):
        new_user.trust(publisher, url=folder.as_uri().replace("file://", start))
        assert new_user.json("registry", "list")[0]["url"] == str(folder)
    said = new_user.refused(2, "mirror", "main", "file://server/share")
    assert "names no path on this machine" in said


@pytest.mark.slow
def test_a_package_from_a_file_has_to_be_built_again(new_user, publisher):
    archive = publisher.build("demo", requires={"torch": "2.5"})
    options = ("--signer", publisher.public_key, "--set", "torch=2.5.1")
    new_user.qpkg("install", archive, *options)
    for command, code in (("doctor", 1), ("upgrade", None), ("install demo", 3)):
        done = new_user.qpkg(*command.split(), code=code)
        assert "built again" in done.stdout + done.stderr, command
