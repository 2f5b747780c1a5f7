"""Small binaries for every platform, from real compilers."""

import os

from tests.support.commands import output_of
from tests.support.files import site_of
from tests.support.paths import CACHE

TOOLS = site_of(CACHE / "probe/tools")
NVCC = TOOLS / "nvidia/cu13/bin/nvcc"

HELLO = 'int puts(const char *); int hello(void) { return puts("hello"); }'
KERNEL = 'extern "C" __global__ void twice(float *values) { values[threadIdx.x] *= 2; }'


def compile_with(command, output, source, *flags, language="c"):
    output.parent.mkdir(parents=True, exist_ok=True)
    path = output.with_name(f"{output.name}.{language}")
    path.write_text(source)
    variables = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(CACHE / "probe/zig-cache")}
    variables["ZIG_LOCAL_CACHE_DIR"] = str(output.parent / "zig-cache")
    output_of(*command, path.name, "-o", output.name, *flags, cwd=output.parent, env=variables)
    return output


def gcc(output, source=HELLO, *flags):
    command = ["gcc", "-shared", "-fPIC", f"-Wl,--no-as-needed,-soname,{output.name}"]
    return compile_with(command, output, source, *flags)


def gxx(output, source, *flags):
    command = ["g++", "-shared", "-fPIC", f"-Wl,--no-as-needed,-soname,{output.name}"]
    return compile_with(command, output, source, *flags, language="cpp")


def zig(target, output, source=HELLO, *flags):
    command = [TOOLS / "ziglang/zig", "cc", "-target", target, "-shared", "-O2", "-s"]
    return compile_with(command, output, source, *flags)


def dll(output, source="int value;", *flags, arch="x86_64"):
    """With no C runtime, which zig would take minutes to compile."""
    source += "\nint start(void) { return 1; }"
    library = f"-Wl,--out-implib,{output.stem}.lib"
    flags = ("-nostdlib", "-Wl,--entry,start", library, *flags)
    return zig(f"{arch}-windows-gnu", output, source, *flags)


def dll_needing(output, library, function="borrowed"):
    other = dll(output.parent / "elsewhere" / library, f"int {function}(void) {{ return 1; }}")
    source = f"int {function}(void); int call(void) {{ return {function}(); }}"
    return dll(output, source, other.with_suffix(".lib"))


def nvcc(output, *flags, sm=(), ptx=(), source=KERNEL):
    targets = [f"-gencode=arch=compute_{target},code=sm_{target}" for target in sm]
    targets += [f"-gencode=arch=compute_{target},code=compute_{target}" for target in ptx]
    return compile_with([NVCC], output, source, *flags, *targets, language="cu")


def as_array(contents):
    return f"const unsigned char kernels[] = {{{','.join(map(str, contents))}}};"
