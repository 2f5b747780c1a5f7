"""What an install says of the `Requires-Dist` of a package that was made from a wheel."""

from tests.recipes.test_wheel_files import wheel


def release(publisher, name, version, *requirements):
    details = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    path = wheel(publisher.folder, {f"{name}.py": ""}, name=name, version=version, details=details)
    built = publisher.json("build", path, "--sign", publisher.key, "--prefix", "none")
    publisher.publish(publisher.folder / built["path"])


def test_packages_that_are_upgraded_together_lack_nothing(user, publisher):
    for version in "12":
        release(publisher, "base", version)
        release(publisher, "app", version, f"base=={version}")
        said = user.qpkg("install", f"app=={version}", f"base=={version}").stderr
        assert "lacks" not in said


def test_pip_is_not_sent_to_compile_a_package_of_the_catalogue(user, publisher):
    release(publisher, "app", "1", "Torch_Scatter (>=2)", "einops", "deepspeed-kernels")
    said = user.qpkg("install", "app").stderr
    assert (
        "Run `qpkg install 'torch-scatter>=2'`, and `pip install einops deepspeed-kernels`" in said
    )
