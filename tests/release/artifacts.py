"""The release in QPKG_DIST, and the machines that its users have."""

import shutil

from tests.support.paths import CACHE, DIST, PROJECT

TOOLS = CACHE / "tools/bin"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
TARGETS = ["linux-x86_64", "linux-aarch64", "windows-x86_64"]

ROUND_SOME_NUMBERS = """
import ctypes
from qkernels.library import DIALECT_QTORCH_0_2, qk
values = (ctypes.c_float * 2)(1.125, 0.3)
qk.qk_float_nearest(values, values, 2, 4, 2, DIALECT_QTORCH_0_2, None)
print(list(values))
"""
ROUNDED = "[1.25, 0.3125]"


def artifact(pattern):
    (path,) = DIST.glob(pattern)
    return path


def glibc_2_17(arch):
    (root,) = (CACHE / "release" / arch).glob(f"{arch}-conda*-linux-gnu/sysroot")
    return root


def emulator(arch, *options):
    """The start of a command that runs a program of that architecture on glibc 2.17."""
    root = glibc_2_17(arch)
    libraries = f"LD_LIBRARY_PATH={root}/lib64:{root}/usr/lib64"
    return [shutil.which(f"qemu-{arch}"), "-L", root, "-E", libraries, *options]


def with_mount(*mount, network=True):
    """The start of a command that alone sees `mount ARGUMENT...` done."""
    words = " ".join(f'"${number + 1}"' for number in range(len(mount)))
    script = f'{shutil.which("mount")} {words} && shift {len(mount)} && exec "$@"'
    namespaces = ["--map-root-user", "--mount", *([] if network else ["--net"])]
    return [shutil.which("unshare"), *namespaces, "/bin/sh", "-c", script, "sh", *mount]


def cut_off():
    """The start of a command that has no network, and finds the checkout empty."""
    return with_mount("-t", "tmpfs", "none", PROJECT, network=False)
