"""Stand-ins for the libraries that pip installs, and for the packages that have their kernels."""

import shutil

from tests.support.files import write


def pip_install(user, name, version, *requirements):
    """Leaves the metadata that pip would, in place of any other version's."""
    stem = name.replace("-", "_")
    for folder in user.site.glob(f"{stem}-*.dist-info"):
        shutil.rmtree(folder)
    fields = [f"Name: {name}", f"Version: {version}"]
    fields += [f"Requires-Dist: {requirement}" for requirement in requirements]
    text = "\n".join(fields) + "\n\nRequires-Dist: only-described\n"
    write(user.site / f"{stem}-{version}.dist-info/METADATA", text)


def release_kernels(publisher, library, *versions, **requires):
    """Publishes LIBRARY-kernels for each of those versions of the library."""
    needs = [{"library": f"{library}=={version}", **requires} for version in versions]
    name = f"{library}-kernels"
    publisher.publish(*(publisher.build(name, v, requires=n) for v, n in zip(versions, needs)))
