"""qpkg on a console, whose code page is not UTF-8."""

import os
import pty
import select
import subprocess
import termios
import time
from contextlib import contextmanager


class Screen:
    def __init__(self, terminal):
        self.terminal = terminal
        self.shown = b""

    def expect(self, word):
        while word.encode() not in self.shown:
            assert select.select([self.terminal], [], [], 60)[0], self.shown
            self.shown += os.read(self.terminal, 4096)

    def enter(self, line):
        # Wine's console takes the terminal over only when the program first reads.
        deadline = time.monotonic() + 60
        while termios.tcgetattr(self.terminal)[3] & termios.ICANON:
            assert time.monotonic() < deadline, self.shown
            time.sleep(0.01)
        os.write(self.terminal, f"{line}\r".encode())


@contextmanager
def console(user, *arguments, code=0):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["wine", user.machine.qpkg, *arguments],
        env=user.variables,
        cwd=user.folder,
        start_new_session=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
    )
    os.close(theirs)
    try:
        yield Screen(ours)
        assert process.wait(60) == code
    finally:
        process.kill()
        os.close(ours)


def test_it_shows_any_script(bare_user):
    with console(bare_user, "测试ü", code=2) as screen:
        screen.expect("`测试ü`")


def test_a_password_is_hidden_and_is_the_same_on_linux(bare_user, publisher):
    password = "geheim-ü测"
    with console(bare_user, "keygen", "mine") as screen:
        for prompt in ("Password", "again"):
            screen.expect(prompt)
            screen.enter(password)
        screen.expect("mine.pub")
    assert b"geheim" not in screen.shown
    key = bare_user.folder / "mine.key"
    publisher.qpkg("sign", publisher.build("demo"), "--key", key, QPKG_KEY_PASSWORD=password)
