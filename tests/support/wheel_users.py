"""Exports wheels, and installs them with the real pip and uv."""

from tests.support.archives import archive_with
from tests.support.paths import CACHE

TOOLS = CACHE / "tools/bin"


def publish_files(publisher, name, files=None, **manifest):
    """A build with these files and no recipe; by default with one module."""
    files = files or {f"python/{name}.py": f"name = {name!r}"}
    files = {
        path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()
    }
    files = dict(sorted(files.items()))
    publisher.publish(archive_with(publisher, files, files.items(), name=name, **manifest))


def export(user, *arguments, out="house", **options):
    """Each package's wheel."""
    written = user.json("wheels", *arguments, "--out", out, **options)
    return {wheel["name"]: user.folder / wheel["path"] for wheel in written}


def pip(user, *arguments, **options):
    program = TOOLS / "python", "-m", "pip", "--python", user.python
    return user.run(*program, "--disable-pip-version-check", *arguments, **options)


def uv(user, *arguments, **options):
    variables = {"UV_PYTHON": user.python, "UV_PYTHON_DOWNLOADS": "never"}
    return user.run(TOOLS / "uv", *arguments, **variables, **options)


def uv_pip(user, *arguments, **options):
    return uv(user, "pip", *arguments, **options)


def install(user, *specs, tool=pip, **options):
    return tool(user, "install", "--no-index", "--find-links", "house", *specs, **options)
