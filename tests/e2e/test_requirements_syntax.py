"""Markers, requirements and TOML, held against `packaging` and tomllib."""

import itertools
import json
import random

import pytest
import tomllib
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.files import write

# What Python itself reports on each: os_name, sys_platform, platform_system, platform_machine.
PLATFORMS = {
    ("linux", "x86_64"): ("posix", "linux", "Linux", "x86_64"),
    ("linux", "aarch64"): ("posix", "linux", "Linux", "aarch64"),
    ("macos", "aarch64"): ("posix", "darwin", "Darwin", "arm64"),
    ("windows", "x86_64"): ("nt", "win32", "Windows", "AMD64"),
}
PLATFORM_VARIABLES = ("os_name", "sys_platform", "platform_system", "platform_machine")
TEXT_VARIABLES = (
    *PLATFORM_VARIABLES,
    *("os.name", "implementation_name", "platform_python_implementation", "python_implementation"),
)
TEXTS = {*itertools.chain(*PLATFORMS.values()), "cpython", "CPython", "win", "linux darwin", ""}
VERSIONS = ("3", "3.9", "3.10", "3.11", "3.11.0", "3.11.4", "3.12.0a1", "4")


def comparisons():
    for variable, relation, text in itertools.product(
        TEXT_VARIABLES, ("==", "!=", "in", "not in"), sorted(TEXTS)
    ):
        yield f"{variable} {relation} '{text}'"
        yield f'"{text}" {relation} {variable}'
    for variable in ("python_version", "python_full_version", "implementation_version"):
        for relation, version in itertools.product(("<", "<=", "==", "!=", ">=", ">"), VERSIONS):
            yield f"{variable}{relation}'{version}'"
            yield f"'{version}'{relation}{variable}"
        for rest in ("~= '3.10'", "~= '3.11.2'", "== '3.11.*'", "!= '3.*'", "in '3.9 3.11'"):
            yield f"{variable} {rest}"
    yield from ("extra == 'test'", "extra != 'test'", "python_version === '3.11'")


def combination(chance, parts, depth=2):
    if depth == 0:
        return chance.choice(parts)
    left, right = (combination(chance, parts, chance.randrange(depth)) for _ in "ab")
    return chance.choice(("{} {} {}", "({} {} {})", "( {} ){}({})")).format(
        left, chance.choice(("and", "or")), right
    )


def verdicts(user, markers, *options):
    write(user.folder / "r.txt", "".join(f"demo; {marker}\n" for marker in markers))
    report = user.json("install", "-r", "r.txt", "--dry-run", *options)
    shares = {"taken": True, "skipped": False, "undecided": None}
    found = {entry["line"]: shares[share] for share in shares for entry in report[share]}
    return {marker: found[line] for line, marker in enumerate(markers, 1)}


@pytest.mark.slow
@pytest.mark.parametrize(("platform", "python"), [*zip(PLATFORMS, ("3.11", "3.9", "3.12", "3.11"))])
def test_a_marker_is_decided_as_packaging_decides_it(user, publisher, platform, python):
    publisher.release("demo")
    parts, chance = list(comparisons()), random.Random(1)
    markers = parts + [combination(chance, parts, 3) for _ in range(500)]
    facts = {"os": platform[0], "arch": platform[1], "python_abi": f"cp{python.replace('.', '')}"}
    write(user.folder / "host.json", json.dumps({"format": 1, **facts}))
    common = {
        **dict(zip(PLATFORM_VARIABLES, PLATFORMS[platform])),
        "python_version": python,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
    }
    machines = [
        {**common, "python_full_version": version, "implementation_version": version}
        for version in (f"{python}.{patch}" for patch in range(7))
    ]
    for marker, verdict in verdicts(user, markers, "--host", "host.json").items():
        answers = set(map(Marker(marker).evaluate, machines))
        assert verdict == (answers.pop() if len(answers) == 1 else None), marker


def test_what_the_host_does_not_say_matters_only_where_it_could_change_the_answer(user, publisher):
    publisher.release("demo")
    expected = {
        "platform_release == '6'": None,
        "platform_release == '6' and os_name == 'nt'": False,
        "platform_release == '6' and os_name == 'posix'": None,
        "os_name == 'nt' or 'Ubuntu' in platform_version": None,
        "'Ubuntu' in platform_version or os_name == 'posix'": True,
        "python_version >= '3'": None,
    }
    assert verdicts(user, list(expected), "--set", "python_abi=") == expected


STRINGS = [
    r'"a\u0062c>=1; os_name != \"\\n\U0001F600\u00e9\u4e2d\""',
    "'lit; os_name != \"a\\\\b # ]\"'",
    '"""\nmulti\\  \n\n   line >= 1 ; os_name != "a""""',
    "'''\nraw; os_name != '' and os_name != 'b''''",
    '"Some.Name_x [a , b] (>=1,<2)"',
    "\"url @ https://example.org/a;b.zip#c ; os_name != ''\"",
]
LIST = "[ # ] \" '\n" + ", # '''\n".join(STRINGS) + "\n,\n]"
DECOYS = """\
title = \"\"\"
[project]
dependencies = ["decoy"] \\\"\"\" \"\" \\\\\"\"\"
raw = '''[project]\\'''
empty = ["", '', \"\"\"\"\"\", '''''', [], {}, [[{a.b = {c = "}"}}]]]
"project.dependencies" = ["decoy"]
"project\\u0000".dependencies = ["decoy"]
"" = 1979-05-27 07:32:00.5-07:00 # "
3.14 = [+inf, -1_000e+3, 0xFF, true, 07:32:00]
"""
TABLES = """
[[tool.many]]
dependencies = ["decoy"]
[tool.many.project]
dependencies = ["decoy"]
['tool' . "a]b"]
project.dependencies = ["decoy"]"""
FORMS = [
    "[project]\ndependencies = LIST",
    "\t[ 'project' ] # x\n  \"depend\\u0065ncies\"=LIST",
    "project . dependencies = LIST",
    "project = { name = 'x', dependencies = LIST, urls = {dependencies = ['decoy']} }",
    "[project.urls]\ndependencies = 'decoy'\n[project]\ndependencies = LIST",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=repr)
@pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))
def test_dependencies_are_those_that_tomllib_finds(new_user, form, ending):
    text = (DECOYS + form.replace("LIST", LIST) + TABLES).replace("\n", ending)
    write(new_user.folder / "pyproject.toml", text)
    left = new_user.json("install", "-r", "pyproject.toml")["left_to_pip"]
    expected = tomllib.loads(text)["project"]["dependencies"]
    assert [(entry["name"], entry["requirement"]) for entry in left] == [
        (canonicalize_name(Requirement(one).name), one) for one in expected
    ]
    assert "example.org" in text.splitlines()[left[-1]["line"] - 1]


@pytest.mark.parametrize(
    "text",
    [
        "a = 'open\n'",
        'a = """open',
        'a = "\\q"',
        'a = "\\u12"',
        "a = ['b' 'c']",
        "a = {b = 1",
        "a = 'b' c",
        "a =",
        "a",
        "[a",
        "[[a]",
        "[project]\ndependencies = [numpy]",
        "[project]\ndependencies = []\ndependencies = []",
    ],
)
def test_what_tomllib_refuses_is_refused_with_its_line(new_user, text):
    with pytest.raises(tomllib.TOMLDecodeError):
        tomllib.loads(text)
    write(new_user.folder / "pyproject.toml", f"# first\n{text}")
    line = 2 + text.count("\ndependencies")
    assert f"line {line}" in new_user.refused(1, "install", "-r", "pyproject.toml")


def test_a_pasted_character_that_looks_right_is_named(new_user):
    write(new_user.folder / "pyproject.toml", "a =\N{NO-BREAK SPACE}1")
    assert "no-break space" in new_user.refused(1, "install", "-r", "pyproject.toml")


def test_deep_nesting_is_refused(new_user):
    write(new_user.folder / "pyproject.toml", "a = " + "[{b=" * 100000)
    assert "limit of 100" in new_user.refused(1, "install", "-r", "pyproject.toml")
