"""Each JSON file here is a situation, named for its claim.

`host` is a profile, `builds` the index of `demo`, and `others` those of other packages. `why` must
give `chosen`, list at least `rejected`, and say each phrase of `says`.
"""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.paths import QPKG

CASES = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, tmp_path):
    case = json.loads(path.read_text())
    (tmp_path / "host.json").write_text(json.dumps(case["host"]))
    command = [
        QPKG,
        "why",
        case["request"],
        "--json",
        "--host",
        tmp_path / "host.json",
    ]
    indexes = {"demo": case["builds"], **case.get("others", {})}
    for name, builds in indexes.items():
        index = tmp_path / f"{name}.index"
        index.write_text(json.dumps({"format": 1, "name": name, "builds": builds}))
        command += ["--index", index]
    result = subprocess.run(
        [*command, *case.get("options", [])], env={}, capture_output=True, text=True
    )

    assert result.returncode == (0 if case["chosen"] else 3), result.stderr
    answer = json.loads(result.stdout)
    assert answer["chosen"] == case["chosen"]
    assert len(answer["rejected"]) + bool(answer["chosen"]) == len(case["builds"])
    assert all(verdict["reason"] for verdict in answer["rejected"])
    verdicts = [
        {key: each[key] for key in ("version", "build", "fact")} for each in answer["rejected"]
    ]
    assert [expected for expected in case["rejected"] if expected not in verdicts] == []
    said = result.stdout + result.stderr
    assert [phrase for phrase in case.get("says", []) if phrase not in said] == [], said
