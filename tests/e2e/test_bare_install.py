"""`qpkg install` with no SPEC, and what `doctor` says of the same packages."""

import pytest

from tests.e2e.test_doctor_jit import IMPORT, LOAD, add_package, add_small_torch
from tests.support.files import contents_of, write
from tests.support.libraries import pip_install, release_kernels
from tests.support.publisher import Publisher
from tests.support.sample_builds import CUDA, publish

pytestmark = pytest.mark.slow


def statuses(report):
    return {need["name"]: (need["for"], need["status"]) for need in report["needs"]}


def test_with_nothing_to_do_it_says_so(user, publisher):
    release_kernels(publisher, "absent", "1")
    write(user.site / "absent/__init__.py", "")
    before = contents_of(user.venv)
    assert "Nothing to install" in user.qpkg("install").stderr
    assert contents_of(user.venv) == before and user.json("doctor") == []
    assert "Nothing to install" in user.qpkg("install", "--prefix", "plain").stderr
    assert "none is given" in user.refused(2, "install", "--signer", publisher.public_key)


def test_one_that_does_not_fit_stops_no_other(user, publisher):
    for library in ("aa", "bb", "cc"):
        release_kernels(publisher, library, "1")
        pip_install(user, library, "2" if library == "bb" else "1")
    findings = user.json("doctor", code=1)
    assert [(each["level"], each["remedy"].split(";")[0]) for each in findings] == [
        ("problem", "run `qpkg install aa-kernels`"),
        ("warning", "after `pip install bb==1`, 1 would fit"),
        ("problem", "run `qpkg install cc-kernels`"),
    ]
    assert statuses(user.json("install", "--dry-run")) == {
        "aa-kernels": ("aa 1", "taken"),
        "bb-kernels": ("bb 2", "unavailable"),
        "cc-kernels": ("cc 1", "taken"),
    }
    assert user.installed() == {}
    said = user.qpkg("install").stderr
    assert "For aa 1: aa-kernels\n" in said and "there are builds for bb 1\n" in said
    assert "warning: nothing was installed for bb 2: no build of `bb-kernels` fits" in said
    assert user.installed() == {"aa-kernels": "1", "cc-kernels": "1"}
    assert "For cc 1: cc-kernels, already installed" in user.qpkg("install").stderr


def test_it_follows_pip_within_the_range_that_was_asked_for(user, publisher):
    release_kernels(publisher, "lib", "1", "2", "3")
    user.qpkg("install", "lib-kernels<3")
    for version, installed in (("1", "1"), ("2", "2"), ("3", "2")):
        pip_install(user, "lib", version)
        said = user.qpkg("install").stderr
        assert user.installed() == {"lib-kernels": installed}
    assert "which `qpkg install lib-kernels` lifts" in said


def test_a_package_with_no_library_goes_by_its_importers(user, publisher):
    jit = [{"name": "op", "module": "fast", "fingerprints": ["v1:" + "0" * 64]}]
    jit[0]["importers"] = ["slow.ops"]
    publisher.release("fast", provides={"modules": ["fast"], "jit": jit})
    write(user.site / "slow/__init__.py", "")
    assert statuses(user.json("install")) == {"fast": ("slow", "taken")}


def test_the_earliest_registry_serves_a_library(user, publisher, tmp_path):
    publisher.release("ours", requires={"library": "lib==1"})
    later = Publisher(tmp_path / "later")
    release_kernels(later, "lib", "1")
    pip_install(user.trust(later, "later"), "lib", "1")
    assert statuses(user.json("install")) == {"ours": ("lib 1", "taken")}


def test_a_whole_package_is_taken_only_where_it_is_required_and_missing(user, publisher):
    names = ("pips", "optional", "elsewhere", "only_described")
    publish(publisher, *(f"scatter {version} any" for version in "123"))
    publish(publisher, *(f"{name} 1 any" for name in names))
    pip_install(user, "pips", "0.5")
    unwanted = ['optional; extra == "more"', 'elsewhere; os_name == "nt"', "pips>=1", "numpy"]
    pip_install(user, "app", "1", "Scatter (<3)", *unwanted)
    pip_install(user, "tool", "1", 'scatter!=2; os_name == "posix"')
    (finding,) = user.json("doctor", code=1)
    assert finding["message"].startswith("`app 1` requires `scatter`, which is missing")
    assert statuses(user.json("install")) == {"scatter": ("app 1", "taken")}
    assert user.installed() == {"scatter": "1"}
    assert statuses(user.json("install")) == {"scatter": ("app 1", "installed")}


def test_cuda_kernels_are_not_missed_where_there_is_no_gpu(user, publisher):
    publish(publisher, "gpu 1 linux-cuda", requires={"library": "lib==1", **CUDA})
    pip_install(user, "lib", "1")
    assert statuses(user.json("install")) == {"gpu": ("lib 1", "needs-gpu")}
    assert user.json("doctor") == []
    described = user.json("install", "--set", "gpus=8.0", "--set", "cuda_driver=12.4")
    assert statuses(described) == {"gpu": ("lib 1", "taken")}


def test_offline_it_takes_what_the_cache_has(new_user, publisher, faulty_server):
    for library in ("aa", "bb"):
        release_kernels(publisher, library, "1")
        pip_install(new_user, library, "1")
    new_user.trust(publisher, url=faulty_server.url).qpkg("install", "aa-kernels")
    new_user.qpkg("remove", "aa-kernels")
    new_user.qpkg("install", "--dry-run")
    faulty_server.stop()
    assert "registry `main`" in new_user.refused(5, "install")
    assert "`--offline` forbids" in new_user.qpkg("install", "--offline").stderr
    assert new_user.installed() == {"aa-kernels": "1"}


def test_it_names_a_package_that_no_registry_knows_and_imports_none(new_user):
    add_small_torch(new_user)
    add_package(new_user, "lib", {"lib/__init__.py": f"open('ran', 'w')\n{IMPORT}{LOAD}"})
    assert "no registry has kernels for lib, which may" in new_user.qpkg("install").stderr
    assert new_user.json("install")["unknown"] == ["lib"] and not (new_user.folder / "ran").exists()


def test_pypi_s_unrelated_package_with_the_kernels_name_is_left_alone(user, publisher):
    release_kernels(publisher, "lib", "1")
    pip_install(user, "lib", "1")
    pip_install(user, "server", "1", "lib-kernels<0.1")
    pip_install(user, "lib-kernels", "0.0.1")
    for command in ("install", "install", "install lib-kernels", "upgrade"):
        assert "lib-kernels" not in "".join(
            line for line in user.qpkg(*command.split()).stderr.splitlines() if "warning" in line
        )
        assert user.installed() == {"lib-kernels": "1"}
    assert user.json("doctor") == []
    assert "_qpkg" in user.evaluate("import lib_kernels; print(lib_kernels.__file__)")


def test_a_required_package_follows_the_range_that_is_required_now(user, publisher):
    publish(publisher, *(f"scatter {version} any" for version in "123"))
    for required, installed in (("==1", "1"), (">=2,<3", "2"), (">=1", "2"), ("<2", "1")):
        pip_install(user, "app", "1", f"scatter{required}")
        user.qpkg("install")
        assert user.installed() == {"scatter": installed}
