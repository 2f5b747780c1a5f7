"""Installs qtorch-kernels from a kit, checks each CUDA cell that this GPU can run, and benchmarks.

With --catalogue, it runs those packages' tests on the GPU instead.
Needs Python with torch ($PYTHON, or else python3), and no network. tests/gpu/pack makes the kit.
"""

import argparse
import json
import os
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import upstream

HERE = Path(__file__).resolve().parent
# Naming an older driver makes qpkg take that cell, whose code newer drivers still run.
OLDER_DRIVERS = {"cuda12": "12.9", "cuda11": "11.8"}
NO_BUILD_FITS = 3
TORCH_SEES_A_GPU = "import sys, torch; sys.exit(not torch.cuda.is_available())"
CATALOGUE_CHECK = "import runpy, sys; print(*runpy.run_path(sys.argv[1])['results']('cuda'))"


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    add = parser.add_argument
    add("--kit", type=Path, default=HERE.parents[1] / "build/gpu/kit.tar.gz")
    add("--elements", type=int, default=2**26, help="of the benchmark's tensors")
    add("--upstream", type=Path, help="a folder that keeps qtorch's own builds between runs")
    add("--patience", type=int, default=360, help="the seconds that compiling those may take")
    add("--catalogue", type=Path, help="a kit from tests/gpu/pack-catalogue")
    return parser.parse_args()


def make_environment(folder):
    """A venv that sees this Python's torch, so that nothing is installed into the machine's own."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    outer = [site.getusersitepackages(), *site.getsitepackages()]
    lines = [f"import site; site.addsitedir({path!a})\n" for path in outer]
    (packages / "outer.pth").write_text("".join(lines))
    return folder / "bin/python"


def run_qpkg(work, *arguments, **options):
    libraries = filter(None, [str(work / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    variables = {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries), "QPKG_HOME": work / "home"}
    return subprocess.run([work / "bin/qpkg", *arguments], env=variables, **options)


def install(work, name, *options):
    """The new environment's Python and the build that it got, or None where no build fits."""
    python = make_environment(work / "environments" / name)
    done = run_qpkg(work, "install", "qtorch-kernels", "--python", python, *options)
    if done.returncode == NO_BUILD_FITS:
        return None
    done.check_returncode()
    listed = run_qpkg(
        work, "list", "--json", "--python", python, stdout=subprocess.PIPE, check=True
    )
    return python, json.loads(listed.stdout)[0]["build"]


def install_cells(work):
    """Each build with its Python, first the one that qpkg picks; and the older cells left out."""
    picked = install(work, "picked")
    if not picked or "cuda" not in picked[1]:
        sys.exit("run: qpkg found no GPU that a CUDA build in the kit fits; see its words above")
    if subprocess.run([picked[0], "-c", TORCH_SEES_A_GPU]).returncode != 0:
        sys.exit(f"run: the torch of {sys.executable} found no GPU; name another Python in PYTHON")
    pythons, left_out = {picked[1]: picked[0]}, []
    for cell, driver in OLDER_DRIVERS.items():
        if cell < picked[1].rpartition("-")[2]:
            older = install(work, cell, "--backend", "cuda", "--set", f"cuda_driver={driver}")
            if older:
                pythons[older[1]] = older[0]
            else:
                left_out.append(cell)
    return pythons, left_out


def run_stage(title, python, arguments, variables):
    print(f"\n== {title}")
    passed = (
        subprocess.run([python, "-B", "-u", *arguments], cwd=HERE, env=variables).returncode == 0
    )
    return title, "passed" if passed else "FAILED"


def run_stages(work, options):
    """Yields each stage with its outcome. qtorch compiles while the first ones run."""
    pythons, left_out = install_cells(work)
    for cell in left_out:
        yield cell, "the kit has no such build that fits this GPU, so it was not checked"
    built = (options.upstream or work / "upstream").resolve()
    variables = {**os.environ, "QPKG_GPU_KIT": work, "QPKG_GPU_UPSTREAM": built, "QPKG_NO_JIT": "1"}
    with upstream.Compilations(work / "releases", built, options.patience) as compilations:
        for build, python in pythons.items():
            checks = ["-m", "unittest", "-v", "check_reference", "check_launching", "check_imports"]
            yield run_stage(build, python, checks, variables)
            checks = ["-m", "unittest", "-v", "check_first_call"]
            yield run_stage(f"{build}, the first call", python, checks, variables)
        missing = compilations.finish()
    for release in missing:
        yield f"{release}'s own build", "did not compile here, so it was not compared"
    for build, python in pythons.items():
        checks = ["-m", "unittest", "-v", "check_upstream"]
        if len(missing) < len(upstream.PACKAGES):
            yield run_stage(f"{build} against qtorch's own builds", python, checks, variables)
    benchmark = ["benchmark.py", str(options.elements)]
    yield run_stage("benchmark", next(iter(pythons.values())), benchmark, variables)


def run_catalogue(work, options):
    """Yields each package with the outcome of its recipe's test, which calls the library."""
    (work / "catalogue").mkdir()
    subprocess.run(["tar", "-xzf", options.catalogue, "-C", work / "catalogue"], check=True)
    for folder in sorted((work / "catalogue").iterdir()):
        python = make_environment(work / "environments" / folder.name)
        packages = next(python.parents[1].glob("lib/python*/site-packages"))
        (packages / "libraries.pth").write_text(f"{folder / 'libraries'}\n")
        archive = (folder / "build.qpkg", "--signer", folder / "key.pub")
        if run_qpkg(work, "install", *archive, "--python", python).returncode != 0:
            yield folder.name, "FAILED"
            continue
        arguments = ["-c", CATALOGUE_CHECK, folder / "test.py"]
        yield run_stage(folder.name, python, arguments, {**os.environ, "QPKG_NO_JIT": "1"})


def main():
    options = parse_options()
    if not options.kit.is_file():
        sys.exit(f"run: there is no {options.kit}; make it with tests/gpu/pack, and bring it along")
    if options.catalogue and not options.catalogue.is_file():
        sys.exit(f"run: there is no {options.catalogue}; make it with tests/gpu/pack-catalogue")
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["tar", "-xzf", options.kit, "-C", work], check=True)
        compare = ["sha256sum", "--check", "--quiet", Path(work, "sources.sha256")]
        if subprocess.run(compare, cwd=HERE.parents[1]).returncode != 0:
            sys.exit("run: the kernels have changed since the kit was made; run tests/gpu/pack")
        stages = run_catalogue if options.catalogue else run_stages
        outcomes = dict(stages(Path(work), options))
    print("\n== summary", *(f"{title}: {outcome}" for title, outcome in outcomes.items()), sep="\n")
    sys.exit("FAILED" in outcomes.values())


if __name__ == "__main__":
    main()
