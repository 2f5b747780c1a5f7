"""A Windows machine under Wine, with no compiler, and its user Jürgen 测试."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

from tests.support.files import write
from tests.support.paths import CACHE, PROJECT, QPKG_RELEASE, WINDOWS_BUILD
from tests.support.users import User

WINE_CACHE = CACHE / "wine"
USER_NAME = "Jürgen 测试"


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def cross_compile(source, output, *options):
    zig = CACHE / "toolchains/zig/bin/zig"
    target = ("-target", "x86_64-windows-gnu", "-O2", "-g0", f"-I{PROJECT / 'src'}")
    subprocess.run([zig, "cc", *target, source, *options, "-o", output], check=True)
    return output


class WineMachine:
    def __init__(self, folder):
        self.prefix = folder / "prefix"
        shutil.copytree(WINE_CACHE / "prefix", self.prefix, symlinks=True, copy_function=self._take)
        self.drive = self.prefix / "drive_c"
        self.home = self.drive / "users" / USER_NAME
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "USER": USER_NAME,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # Microsoft's runtimes, which come with these Pythons, in place of Wine's imitations.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;"
            "ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b",
        }
        # Wine's services would else inherit the first test's pipes, and keep them open.
        for command in (["wineserver", "--persistent"], ["wine", "cmd", "/c", "exit"]):
            nowhere = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            subprocess.run(command, env=self.variables, check=True, **nowhere)
        self.set_proxy()
        self.qpkg = self._install_qpkg(self.drive / "Program Files/qpkg")

    @staticmethod
    def _take(source, target):
        is_library = "/drive_c/windows/" in source and not source.endswith(".ini")
        (os.symlink if is_library else shutil.copy2)(source, target)

    @staticmethod
    def _install_qpkg(folder):
        registry = Path(QPKG_RELEASE).parents[1] / "share/qpkg/registry"
        shutil.copytree(registry, folder / "share/qpkg/registry")
        return write(folder / "bin/qpkg.exe", (WINDOWS_BUILD / "bin/qpkg.exe").read_bytes())

    def stop(self):
        subprocess.run(["wineserver", "--kill"], env=self.variables, check=True)

    def set_proxy(self, servers="", bypass="", script_url=""):
        """As Internet Options stores it. Automatic detection, which is on by default, goes off."""
        flags = 1 | (2 if servers else 0) | (4 if script_url else 0)
        texts = [
            struct.pack("<I", len(text)) + text.encode() for text in (servers, bypass, script_url)
        ]
        setting = struct.pack("<III", 0x46, 0, flags) + b"".join(texts) + bytes(32)
        key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings\Connections"
        value = ["/v", "DefaultConnectionSettings", "/t", "REG_BINARY", "/d", setting.hex()]
        command = ["wine", "reg", "add", key, *value, "/f"]
        subprocess.run(command, env=self.variables, check=True, capture_output=True)

    def path(self, path):
        """As a Windows user writes it."""
        on_c = self.drive in path.parents
        text = f"C:/{path.relative_to(self.drive)}" if on_c else f"Z:{path}"
        return text.replace("/", "\\")

    def install_python(self, name, folder):
        """A conda environment."""
        shutil.copytree(WINE_CACHE / name, folder, copy_function=link_or_copy)
        return folder / "python.exe"

    def install_plain_python(self, name, folder):
        """Laid out as python.org's installer does it, but for the folder of conda's libraries."""
        python = self.install_python(name, folder)
        shutil.rmtree(folder / "conda-meta")
        return python


class WindowsUser(User):
    def __init__(self, machine, folder):
        super().__init__(folder, machine.qpkg)
        self.machine = machine
        self.python = self.venv / "Scripts/python.exe"
        self.site = self.venv / "Lib/site-packages"
        self.variables = dict(machine.variables)

    def start(self, *command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        """Each Path, among the words or the variables, is given as Windows writes it."""

        def text(value):
            return self.machine.path(value) if isinstance(value, Path) else str(value)

        return subprocess.Popen(
            ["wine", *map(text, command)],
            env={name: text(value) for name, value in {**self.variables, **variables}.items()},
            cwd=self.folder,
            stdin=subprocess.PIPE if stdin == subprocess.DEVNULL else stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="backslashreplace",
        )

    def make_venv(self, python):
        # Wine 8 aborts in CopyFile2, and shutil does without.
        script = "import _winapi, venv; vars(_winapi).pop('CopyFile2', None); venv.create('.venv')"
        self.run(python, "-c", script)
        return self

    def borrow(self, *folders):
        """With the paths as Windows writes them."""
        write(self.site / "borrowed.pth", "\r\n".join(map(self.machine.path, folders)))
        return self

    def evaluate(self, script, python=None, **options):
        command = (python or self.python, "-X", "utf8", "-c", script)
        return self.run(*command, **options).stdout.strip()

    def keep_running(self, script):
        """A Python that has run `script`, and goes on to run each line that it is sent."""
        loop = "print('ready', flush=True)\nfor line in sys.stdin: exec(line); sys.stdout.flush()"
        process = self.start(self.python, "-X", "utf8", "-c", f"import sys\n{script}\n{loop}")
        assert process.stdout.readline() == "ready\n", process.communicate()
        return process


def tell(process, line):
    """Has a Python of `keep_running` run a line that prints one, and gives that."""
    process.stdin.write(line + "\n")
    process.stdin.flush()
    return process.stdout.readline().strip()
