"""The completion scripts in their own shells, and the manual page in groff."""

import os
import re

import pytest

from tests.support.files import write
from tests.support.paths import CACHE

pytestmark = pytest.mark.slow

CASES = {
    "qpkg re": ["remove", "registry", "repo"],
    "qpkg registry ": ["add", "list", "remove"],
    "qpkg registry add main --f": ["--fingerprint"],
    "qpkg install demo --b": ["--backend", "--break-system-packages"],
    "qpkg publish dis": [],
}
# Each prints what its shell would offer at the end of the line in $LINE.
BASH = """
source ./script
COMP_WORDS=($LINE); [[ $LINE == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
$(complete -p qpkg | sed 's/.*-F \\([^ ]*\\).*/\\1/')
echo "${COMPREPLY[@]}"
"""
# Only its line editor completes, so this types into one, and listens to what is added.
ZSH = """
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload compinit; compinit -u -D; source ./script'
zpty -w shell '_files() { }; compadd() { builtin compadd -O m "$@"; print -- $m >>found }'
zpty -w shell 'finish() { zle complete-word; print "FIN"ISHED }; zle -N finish; bindkey "^T" finish'
zpty -w shell 'print -n >found; print "REA"DY'
zpty -r shell seen '*READY*'
zpty -w -n shell "$LINE"$'\\x14'
zpty -r shell seen '*FINISHED*'
<found
"""
POWERSHELL = """
Get-Content script | Out-String | Invoke-Expression
(TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches.CompletionText
"""


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ("bash", ["bash", "-c", BASH]),
        ("zsh", ["zsh", "-f", "-c", ZSH]),
        ("powershell", [CACHE / "powershell/bin/pwsh", "-NoProfile", "-Command", POWERSHELL]),
    ],
    ids=["bash", "zsh", "powershell"],
)
def test_a_shell_completes_commands_and_their_options(new_user, shell, command):
    write(new_user.folder / "script", new_user.qpkg("completions", shell).stdout)
    new_user.variables.update(
        PATH=os.environ["PATH"],
        TERM="xterm",
        DOTNET_ROOT=CACHE / "powershell/lib/dotnet",
        POWERSHELL_TELEMETRY_OPTOUT=1,
        POWERSHELL_UPDATECHECK="Off",
    )
    for line, expected in CASES.items():
        assert set(new_user.run(*command, LINE=line).stdout.split()) == set(expected), line


def test_the_manual_page_is_sound_roff_with_every_command(new_user):
    write(new_user.folder / "qpkg.1", new_user.qpkg("help", "--manual").stdout)
    page = new_user.run(
        "groff", "-man", "-ww", "-Tascii", "-P-cbou", "qpkg.1", PATH=os.environ["PATH"]
    )
    assert page.stderr == ""
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", new_user.qpkg().stdout, re.MULTILINE)
    assert commands and [name for name in commands if f"qpkg {name} " not in page.stdout] == []
    assert "--set FACT=VALUE" in page.stdout
