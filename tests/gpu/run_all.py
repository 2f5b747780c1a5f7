"""Installs the kernels from a kit, checks each CUDA cell that this GPU can run, and benchmarks.

Each stage has a share of --limit, and the most important come first. One that is stopped, or that
no time is left for, fails the run.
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
from stages import Stages

HERE = Path(__file__).resolve().parent
# Naming an older driver makes qpkg take that cell, whose code newer drivers still run.
OLDER_DRIVERS = {"cuda12": "12.9", "cuda11": "11.8"}
NO_BUILD_FITS = 3
CHECK = ("-m", "unittest", "-v")
TORCH_SEES_A_GPU = "import sys, torch; sys.exit(not torch.cuda.is_available())"
CATALOGUE_CHECK = "import runpy, sys; print(*runpy.run_path(sys.argv[1])['results']('cuda'))"


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    add = parser.add_argument
    add("--kit", type=Path, default=HERE.parents[1] / "build/gpu/kit.tar.gz")
    add("--elements", type=int, default=2**26, help="of the benchmark's tensors")
    add("--upstream", type=Path, help="a folder that keeps qtorch's own builds between runs")
    add("--patience", type=int, default=360, help="the seconds that compiling those may take")
    add("--limit", type=float, default=580, help="the seconds that the whole run may take")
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


def run_setup(stages, command, **options):
    return subprocess.run(command, timeout=stages.seconds_left(), **options)


def run_qpkg(stages, work, *arguments, **options):
    libraries = filter(None, [str(work / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    variables = {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries), "QPKG_HOME": work / "home"}
    return run_setup(stages, [work / "bin/qpkg", *arguments], env=variables, **options)


def install(stages, work, name, *options):
    """The new environment's Python and the build that it got, or None where no build fits."""
    python = make_environment(work / "environments" / name)
    done = run_qpkg(stages, work, "install", "qtorch-kernels", "--python", python, *options)
    if done.returncode == NO_BUILD_FITS:
        return None
    done.check_returncode()
    listed = run_qpkg(
        stages, work, "list", "--json", "--python", python, stdout=subprocess.PIPE, check=True
    )
    builds = {package["name"]: package["build"] for package in json.loads(listed.stdout)}
    return python, builds["qkernels"]


def install_cells(stages, work):
    """Each build with its Python, first the one that qpkg picks; and the older cells left out."""
    picked = install(stages, work, "picked")
    if not picked or "cuda" not in picked[1]:
        sys.exit("run: qpkg found no GPU that a CUDA build in the kit fits; see its words above")
    if run_setup(stages, [picked[0], "-c", TORCH_SEES_A_GPU]).returncode != 0:
        sys.exit(f"run: the torch of {sys.executable} found no GPU; name another Python in PYTHON")
    pythons, left_out = {picked[1]: picked[0]}, []
    for cell, driver in OLDER_DRIVERS.items():
        if cell < picked[1].rpartition("-")[2]:
            older = install(
                stages, work, cell, "--backend", "cuda", "--set", f"cuda_driver={driver}"
            )
            if older:
                pythons[older[1]] = older[0]
            else:
                left_out.append(cell)
    return pythons, left_out


def run_python(stages, title, share, python, arguments, variables):
    stages.run(title, share, [python, "-B", "-u", *arguments], cwd=HERE, env=variables)


def run_own_stages(run, builds, elements):
    """Those that need no build of qtorch's, the most important first."""
    picked, *older = builds
    qtorch = ["check_reference", "check_launching", "check_imports"]
    run(f"{picked}, qkernels' formats", 1 / 5, picked, *CHECK, "check_scaled", "check_linear")
    run("benchmark of qkernels' formats", 1 / 5, picked, "benchmark_scaled.py", elements)
    run(f"{picked}, torch.compile", 1 / 5, picked, *CHECK, "check_compiled")
    run(picked, 1 / 5, picked, *CHECK, *qtorch)
    run(f"{picked}, the first call", 1 / 15, picked, *CHECK, "check_first_call")
    for build in older:
        run(build, 1 / 4, build, *CHECK, "check_scaled", *qtorch)
        run(f"{build}, the first call", 1 / 15, build, *CHECK, "check_first_call")


def run_stages(stages, work, options):
    """qtorch compiles while the first stages run."""
    pythons, left_out = install_cells(stages, work)
    for cell in left_out:
        stages.note(cell, "the kit has no such build that fits this GPU, so it was not checked")
    built = (options.upstream or work / "upstream").resolve()
    variables = {**os.environ, "QPKG_GPU_KIT": work, "QPKG_GPU_UPSTREAM": built, "QPKG_NO_JIT": "1"}

    def run(title, share, build, *arguments):
        run_python(stages, title, share, pythons[build], arguments, variables)

    # A fifth of the time is kept for the stages that follow the wait.
    patience = min(options.patience, stages.seconds_left() - options.limit / 5)
    with upstream.Compilations(work / "releases", built, patience) as compilations:
        run_own_stages(run, pythons, str(options.elements))
        missing = compilations.finish()
    for release in missing:
        stages.note(f"{release}'s own build", "did not compile here, so it was not compared")
    for build in pythons:
        if len(missing) < len(upstream.PACKAGES):
            run(f"{build} against qtorch's own builds", 1 / 10, build, *CHECK, "check_upstream")
    run("benchmark", 1 / 5, next(iter(pythons)), "benchmark.py", str(options.elements))


def run_catalogue(stages, work, options):
    """A stage for each package: its recipe's test, which calls the library."""
    (work / "catalogue").mkdir()
    subprocess.run(["tar", "-xzf", options.catalogue, "-C", work / "catalogue"], check=True)
    for folder in sorted((work / "catalogue").iterdir()):
        python = make_environment(work / "environments" / folder.name)
        packages = next(python.parents[1].glob("lib/python*/site-packages"))
        (packages / "libraries.pth").write_text(f"{folder / 'libraries'}\n")
        archive = (folder / "build.qpkg", "--signer", folder / "key.pub")
        if run_qpkg(stages, work, "install", *archive, "--python", python).returncode != 0:
            stages.note(folder.name, "FAILED", is_failure=True)
            continue
        arguments = ["-c", CATALOGUE_CHECK, folder / "test.py"]
        variables = {**os.environ, "QPKG_NO_JIT": "1"}
        run_python(stages, folder.name, 1 / 2, python, arguments, variables)


def main():
    options = parse_options()
    if not options.kit.is_file():
        sys.exit(f"run: there is no {options.kit}; make it with tests/gpu/pack, and bring it along")
    if options.catalogue and not options.catalogue.is_file():
        sys.exit(f"run: there is no {options.catalogue}; make it with tests/gpu/pack-catalogue")
    stages = Stages(options.limit)
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["tar", "-xzf", options.kit, "-C", work], check=True)
        compare = ["sha256sum", "--check", "--quiet", Path(work, "sources.sha256")]
        if subprocess.run(compare, cwd=HERE.parents[1]).returncode != 0:
            sys.exit("run: the kernels have changed since the kit was made; run tests/gpu/pack")
        try:
            (run_catalogue if options.catalogue else run_stages)(stages, Path(work), options)
        except subprocess.TimeoutExpired as error:
            stages.note("setting up", f"STOPPED: {error}", is_failure=True)
    print("\n== summary", *(": ".join(outcome) for outcome in stages.outcomes.items()), sep="\n")
    sys.exit(not stages.all_passed)


if __name__ == "__main__":
    main()
