"""Modules that need more of the machine than their build does."""

import json

import pytest
from qpkg_loader import variants

from tests.loader.environments import SitePackages, fingerprint_of, write_source
from tests.support.archives import archive_with
from tests.support.files import write

LOAD = "from torch.utils.cpp_extension import load; op = load('op', 'op.cpp'{})"
SHOW = "print(getattr(op, '__name__', op))"
V3, V4 = "avx2 fma f16c bmi2", "avx512f avx512dq avx512bw avx512vl"


def add_variant(venv, name, cpu="", gpus="", flags=None):
    package = venv.add_module("demo").parent
    write(package / f"{name}.py", "")
    source = write_source(venv.work / "op.cpp", "int op;")
    fields = (
        "op",
        fingerprint_of("load", sources=source, extra_cflags=flags),
        f"demo.{name}",
        "demo",
    )
    venv.add_lines(("variant", *fields, cpu, gpus) if cpu or gpus else ("jit", *fields))


def machine(cpu="", gpus=()):
    return (
        "import torch, types; from qpkg_loader import variants; "
        f"variants.processor_features = {cpu!r}.split; "
        f"torch.cuda = types.SimpleNamespace(is_available=lambda: {bool(gpus)}, "
        f"device_count=lambda: {len(gpus)}, get_device_capability={list(gpus)}.__getitem__)"
    )


def call_on(venv, flags=None, **parts):
    return venv.run(f"{machine(**parts)}; {LOAD.format(f', {flags}')}; {SHOW}")


@pytest.mark.parametrize(
    ("cpu", "chosen"), [("sse4.2", "plain"), (f"{V3} avx512f", "v3"), (f"{V3} {V4}", "v4")]
)
def test_of_those_with_one_fingerprint_the_best_that_fits_answers(venv, cpu, chosen):
    for name, features in (("plain", ""), ("v3", V3), ("v4", V4)):
        add_variant(venv, name, features, flags=["-march=native"])
    done = call_on(venv, ["-march=native"], cpu=cpu)
    assert (done.stdout, done.stderr) == (f"demo.{chosen}\n", "")


def test_with_none_that_fits_one_line_says_why(venv):
    add_variant(venv, "v4", V4)
    add_variant(venv, "v3", V3)
    done = call_on(venv, cpu="avx2 fma")
    assert done.stdout == "compiled op\n"
    assert done.stderr == (
        "qpkg: `op` in demo needs f16c, bmi2, which this processor lacks; "
        "leaving it to torch to compile\n"
    )
    failure = venv.failure(f"{machine()}; {LOAD.format('')}", QPKG_NO_JIT="1")
    assert "which this processor lacks, and QPKG_NO_JIT forbids" in failure


def test_a_define_never_gets_the_code_for_another_value(venv):
    add_variant(venv, "wide", V4, flags=["-DLANES=16"])
    add_variant(venv, "narrow", V3, flags=["-DLANES=8"])
    assert call_on(venv, ["-DLANES=8"], cpu=f"{V3} {V4}").stdout == "demo.narrow\n"
    assert call_on(venv, ["-DLANES=16"], cpu=V3).stdout == "compiled op\n"


@pytest.mark.parametrize(
    ("gpus", "result"),
    [
        ([(8, 0)], "demo.both"),
        ([(8, 9)], "demo.newer"),
        ([(8, 6), (9, 0)], "demo.both"),
        ([(9, 0), (7, 5)], "7.5"),
        ([(8, 7)], "8.7"),
        ([(10, 0)], "10.0"),
    ],
)
def test_every_visible_gpu_must_run_it(venv, gpus, result):
    add_variant(venv, "both", gpus="8.0 9.0")
    add_variant(venv, "newer", gpus="8.6")
    done = call_on(venv, gpus=gpus)
    if result.startswith("demo."):
        assert (done.stdout, done.stderr) == (f"{result}\n", "")
    else:
        assert done.stdout == "compiled op\n"
        assert f"has no code for a GPU of capability {result}, only for 8.0, 9.0" in done.stderr


def test_a_variant_is_not_imported_on_a_processor_that_cannot_run_it(venv):
    add_variant(venv, "later", "avx1024")
    assert venv.failure("import demo.later") == (
        "ImportError: `demo.later` in demo needs avx1024, which this processor lacks"
    )


def test_the_loader_finds_each_feature_that_qpkg_does(new_user):
    features = new_user.json("host")["cpu"]
    assert features and set(features) <= variants.processor_features()


def test_asking_the_processor_starts_no_process(venv):
    add_variant(venv, "here", min(variants.processor_features()))
    program = f"""
        import sys
        sys.addaudithook(lambda event, _: event.startswith(("subprocess", "os.exec")) and 1 / 0)
        {LOAD.format("")}; {SHOW}
    """
    assert venv.output(program) == "demo.here"


def odd_archive(user, publisher, requires, **needs):
    found = fingerprint_of("load", sources=write(user.folder / "op.cpp", "int op;"))
    jit = [{"name": "op", "module": "odd", "fingerprints": [found], **needs}]
    files = {"python/odd.py": b""}
    provides = {"modules": ["odd"], "jit": jit}
    return archive_with(publisher, files, files.items(), provides=provides, requires=requires)


@pytest.mark.slow
def test_what_a_variant_needs_reaches_the_loader_through_index_cache_and_lock(user, publisher):
    publisher.publish(odd_archive(user, publisher, {}, cpu=["avx1024"], gpus=["9.0", "10.0"]))
    (entry,) = json.loads(next(publisher.registry.glob("targets/packages/*.odd.json")).read_text())[
        "builds"
    ]
    # By this, an older qpkg knows to leave it alone.
    assert entry["requires"] == {"variants": True}
    SitePackages(user.folder).add_torch()
    for command in (["install", "odd"], ["install", "odd"], ["sync"]):
        user.qpkg(*command)
        assert "\todd\todd\tavx1024\t9.0 10.0\n" in user.view.read_text()
        assert "#jit" not in user.view.read_text()
        said = user.run(user.python, "-c", LOAD.format("")).stderr
        assert "`op` in odd needs avx1024" in said
        user.qpkg("lock", "odd")
        user.qpkg("remove", "odd")


def test_a_build_whose_variants_an_older_qpkg_made_plain_is_refused(user, publisher):
    archive = odd_archive(user, publisher, {"variants": True})
    assert "`variants`" in user.refused(3, "install", archive, "--signer", publisher.public_key)


@pytest.mark.parametrize("needs", [{"cpu": ["avx2 fma"]}, {"gpus": ["90"]}, {"gpus": ["9.0a"]}])
def test_a_need_that_the_loader_could_not_read_is_refused(user, publisher, needs):
    archive = odd_archive(user, publisher, {}, **needs)
    assert "which is not a" in publisher.publish(archive, code=1).stderr
