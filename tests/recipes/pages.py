"""Runs the `console` blocks of a page of the manual, in which `...` stands for what varies."""

import re
import shlex
import subprocess


def console_blocks(page):
    """Each is a list of steps. A step is a command, and then lines that it prints."""
    return [
        [step.splitlines() for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
        for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    ]


def follow(person, steps, earlier=""):
    """Gives all that was printed. A command with `...` in it is pasted from `earlier`.

    A command must fail if the page shows an error for it, and succeed otherwise.
    """
    printed = ""
    for command, *lines in steps:
        if "..." in command:
            command = re.findall(pattern_of(command), earlier, re.MULTILINE)[-1]
        process = start(person, shlex.split(command))
        output = process.communicate(timeout=1800)[0]
        shows_error = any(re.match(r"(error|\w+Error): ", line) for line in lines)
        assert (process.returncode != 0) == shows_error, output
        assert re.search("(?s:.*)".join(map(pattern_of, lines)), output, re.MULTILINE), output
        printed += output
    return printed


def pattern_of(line):
    return "^" + ".*".join(map(re.escape, line.split("..."))) + "$"


def start(person, words, **variables):
    """As a shell would, with leading variables and with `*`."""
    first, *rest = words
    name, is_variable, value = first.partition("=")
    if is_variable:
        return start(person, rest, **variables, **{name: value})
    program = {"qpkg": person.program, "python": [person.python]}[first]
    arguments = [path for word in rest for path in expand(person.folder, word)]
    return person.start(*program, *arguments, stderr=subprocess.STDOUT, **variables)


def expand(folder, word):
    return sorted(folder.glob(word)) if "*" in word else [word]
