"""When an installed build stays, and when it is picked again."""

import pytest

from tests.support.files import write

pytestmark = pytest.mark.slow

CUDA = {"cuda": {"toolkit": "12.4", "sm": ["80"]}}
NO_GPU = ("--set", "gpus=", "--set", "cuda_error=", "--set", "cuda_driver=")


def installed_builds(user):
    return {build["name"]: build["build"] for build in user.json("list")}


def publish_both(publisher, *names):
    publisher.publish(
        *(publisher.build(name, requires=needs) for name in names for needs in ({}, CUDA))
    )


def test_a_dependency_that_no_longer_fits_is_replaced_and_a_bystander_named(user, publisher):
    publisher.publish(
        publisher.build("lib", "1.0", requires={"torch": "2.1"}),
        publisher.build("bystander", requires={"torch": "2.1"}),
        publisher.build("app", depends={"lib": ""}),
    )
    user.use_torch("torch2.1").qpkg("install", "lib", "bystander")
    user.use_torch("newest")
    assert "needs torch 2.1" in user.refused(3, "install", "app")
    publisher.release("lib", "1.1")
    assert "bystander 1.0 (torch2.1) no longer fits" in user.qpkg("install", "app").stderr
    assert user.installed() == {"app": "1.0", "bystander": "1.0", "lib": "1.1"}
    assert "`qpkg upgrade NAME`" in user.refused(3, "upgrade")


def test_a_pin_that_stands_in_the_way_is_named(user, publisher):
    publisher.release("lib", "1.0", requires={"torch": "2.1"})
    publisher.release("lib", "1.1", requires={"torch_stable": "2.1"})
    user.use_torch("torch2.1").qpkg("install", "lib==1.0")
    said = user.use_torch("newest").refused(3, "upgrade", "lib")
    assert "1.1 fits, but you asked for lib==1.0, which `qpkg install lib` lifts" in said
    user.qpkg("install", "lib")
    assert user.installed() == {"lib": "1.1"}


def test_describing_a_gpu_replaces_an_installed_cpu_build(user, publisher):
    publish_both(publisher, "conv")
    user.qpkg("install", "conv", *NO_GPU)
    assert installed_builds(user) == {"conv": "any"}
    user.qpkg("install", "conv", "--set", "gpus=8.0", "--set", "cuda_driver=12.4")
    assert installed_builds(user) == {"conv": "cuda12"}


def test_a_backend_reaches_dependencies_and_nothing_else_and_is_remembered(user, publisher):
    publish_both(publisher, "conv", "other")
    publisher.release("front", depends={"conv": ""})
    user.qpkg("install", "front", "--backend", "cuda", *NO_GPU)
    user.qpkg("install", "other", "front", *NO_GPU)
    assert installed_builds(user) == {"conv": "cuda12", "front": "any", "other": "any"}
    assert user.json("doctor") == []
    gpu = ("--set", "gpus=8.0", "--set", "cuda_driver=12.4")
    user.qpkg("install", "front", "--backend", "cpu", *gpu)
    assert (
        installed_builds(user)["conv"] == user.json("why", "conv", *gpu)["chosen"]["build"] == "any"
    )


def test_cuda_is_refused_for_a_package_that_has_none(user, publisher):
    publisher.release("conv")
    user.qpkg("install", "conv")
    assert "you asked for CUDA" in user.refused(3, "install", "conv", "--backend", "cuda")


def test_cuda_is_refused_for_a_wrapper_of_what_has_none(user, publisher):
    publisher.release("conv", requires={"arch": "x86_64"})
    publisher.release("front", depends={"conv": ""})
    user.qpkg("install", "front")
    said = user.refused(3, "install", "front", "--backend", "cuda")
    assert "depends on no CUDA build; you asked for CUDA" in said


@pytest.mark.parametrize("options", [(), ("--backend", "cuda")])
def test_a_package_that_moves_its_gpu_code_into_a_dependency_upgrades(user, publisher, options):
    gpu = ("--set", "gpus=8.0", "--set", "cuda_driver=12.4")
    publish_both(publisher, "front", "conv")
    user.qpkg("install", "front", *options, *gpu)
    publisher.release("front", "2.0", depends={"conv": ""})
    assert "use the GPU" not in user.qpkg("upgrade", *gpu).stderr
    assert installed_builds(user) == {"conv": "cuda12", "front": "any"}
    assert "2.0 any has a newer version" in user.qpkg("why", "front", *gpu).stdout


def test_a_python_fallback_does_not_outrank_cuda_builds(user, publisher):
    gpu = ("--set", "gpus=8.0", "--set", "cuda_driver=12.4")
    publisher.release("helper")
    for version, needs in (("1.0", {}), ("1.0", CUDA), ("2.0", {}), ("2.0", CUDA), ("3.0", {})):
        publisher.publish(publisher.build("conv", version, requires=needs, depends={"helper": ""}))
    user.qpkg("install", "conv", *gpu)
    assert (user.installed()["conv"], installed_builds(user)["conv"]) == ("2.0", "cuda12")


def test_a_remembered_backend_that_never_applied_blocks_nothing(user, publisher):
    publisher.release("conv", requires={"arch": "x86_64"})
    publisher.release("front", depends={"conv": ""})
    user.qpkg("install", "front", "--backend", "cpu")
    (state,) = [path for path in user.site.glob("*.pth") if '"cpu"' in path.read_text()]
    write(state, state.read_text().replace('"cpu"', '"cuda"'))  # as 0.1 could leave it
    publisher.release("conv", "2.0", requires={"arch": "x86_64"})
    user.qpkg("upgrade")
    user.qpkg("install", "front")
    assert user.installed() == {"conv": "2.0", "front": "1.0"}


def test_a_backend_stays_with_the_dependency_of_a_package_that_has_machine_code(user, publisher):
    publish_both(publisher, "conv")
    publisher.release("top", requires=CUDA, depends={"conv": ""})
    user.qpkg("install", "conv", "--backend", "cpu")
    user.qpkg("install", "top", "--backend", "cuda")
    assert installed_builds(user) == {"conv": "any", "top": "cuda12"}


def test_upgrading_a_wrapper_moves_its_machine_code_and_nothing_else(user, publisher):
    publisher.release("front", depends={"conv": "", "pure": ""})
    for version, command in (("1.0", "install"), ("2.0", "upgrade")):
        conv = publisher.build("conv", version, requires={"arch": "x86_64"})
        publisher.publish(conv, publisher.build("pure", version))
        user.qpkg(command, "front")
    assert user.installed() == {"conv": "2.0", "front": "1.0", "pure": "1.0"}


def test_one_demand_that_names_a_pre_release_admits_it_for_all(user, publisher):
    publisher.publish(
        publisher.build("lib", "1.0"),
        publisher.build("lib", "2.0rc1"),
        publisher.build("app", depends={"lib": ">=2.0rc1"}),
        publisher.build("tool", depends={"lib": ">=1"}),
    )
    user.qpkg("install", "tool", "app")
    user.qpkg("upgrade")
    assert user.installed()["lib"] == "2.0rc1"


def test_installing_a_file_again_mends_it(new_user, publisher):
    install = ("install", publisher.build("demo"), "--signer", publisher.public_key)
    new_user.qpkg(*install)
    write(next(new_user.store.glob("packages/*/python/demo.py")), "damaged")
    assert " ~ demo 1.0" in new_user.qpkg(*install).stderr
    assert new_user.json("doctor") == []
