"""Runs the farm's workflow files as GitHub would: each job in an empty folder, with only the
variables that the file gives it. It knows the parts of the language that they use, and stands in
for the four actions and for `gh`. The `run` steps are the real ones."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import pip
import yaml

from tests.support.files import site_of, write
from tests.support.paths import CACHE

TOKEN = re.compile(r"'[^']*'|!=|==|&&|\|\||!|[\w.-]+|\S")
OPERATORS = {"&&": "and", "||": "or", "!": "not"}
FUNCTIONS = {
    "fromJSON": json.loads,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "cancelled": lambda: False,
}


def evaluate(expression, contexts):
    def look_up(path):
        top, *keys = path.split(".")
        value = contexts[top]
        for key in keys:
            value = (value or {}).get(key, "")
        return value

    def translate(token):
        is_path = token[0].isalpha() and token not in FUNCTIONS
        return f"look_up({token!r})" if is_path else OPERATORS.get(token, token)

    python = " ".join(map(translate, TOKEN.findall(expression)))
    return eval(python, {"look_up": look_up, **FUNCTIONS})


def expand(value, contexts):
    if isinstance(value, dict):
        return {key: expand(each, contexts) for key, each in value.items()}
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"\$\{\{([^}]*)\}\}", value):
        return evaluate(whole[1], contexts)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda part: evaluate(part[1], contexts), value)


def is_due(item, is_well, contexts):
    """Without a status function, a condition also asks that all before it went well."""
    condition = item.get("if", "'yes'").removeprefix("${{").removesuffix("}}")
    return (is_well or "cancelled()" in condition) and evaluate(condition, contexts)


class Job:
    def __init__(self, run, name, definition, contexts):
        self.run, self.name, self.log, self.result = run, name, "", "success"
        self.folder = Path(tempfile.mkdtemp(dir=run.folder))
        for part in ("work", "temp", "home"):
            (self.folder / part).mkdir()
        self.contexts = {**contexts, "runner": {"temp": f"{self.folder}/temp"}, "steps": {}}
        self.machine = expand(definition["runs-on"], self.contexts)
        self.given = {}
        for step in definition["steps"]:
            if is_due(step, self.result == "success", self.contexts):
                self.take(step)
        self.outputs = expand(definition.get("outputs", {}), self.contexts)

    def take(self, step):
        if "uses" in step:
            action = re.fullmatch(r"actions/(.*)@v\d+", step["uses"])[1].replace("-", "_")
            return getattr(self, action)(expand(step.get("with", {}), self.contexts))
        output = write(self.folder / "output", "")
        given = expand({**self.run.workflow["env"], **step.get("env", {})}, self.contexts)
        self.given.update(given)
        variables = {
            "PATH": f"{self.folder}/python/bin:{self.run.folder}/bin:/usr/bin:/bin",
            "HOME": f"{self.folder}/home",
            "RUNNER_TEMP": f"{self.folder}/temp",
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(self.run.folder / "summary"),
            "GITHUB_REPOSITORY": "OWNER/NAME",
            "QPKG_CI_CACHE": str(CACHE),
        }
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            env={**variables, **given},
            cwd=self.folder / "work",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        self.log += result.stdout + result.stderr
        self.result = "failure" if result.returncode else self.result
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        self.contexts["steps"][step.get("id")] = {"outputs": outputs}

    def checkout(self, _):
        command = ["git", "clone", "--quiet", "--depth=1", self.run.origin.as_uri(), "work"]
        subprocess.run(command, cwd=self.folder, check=True)

    def setup_python(self, _):
        prefix = self.folder / "python"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        (site_of(prefix) / "pip").symlink_to(Path(pip.__file__).parent)

    def upload_artifact(self, inputs):
        shutil.copytree(inputs["path"], self.run.folder / "artifacts" / inputs["name"])

    def download_artifact(self, inputs):
        for artifact in self.run.folder.glob("artifacts/*"):
            if fnmatch(artifact.name, inputs["pattern"]):
                own = "" if inputs.get("merge-multiple") else artifact.name
                shutil.copytree(artifact, Path(inputs["path"], own), dirs_exist_ok=True)


class Run:
    """One run of a workflow that calls the reusable one, as the maintainer last pushed them."""

    def __init__(self, maintainer, name, variables, secrets):
        self.origin, self.jobs = maintainer.origin, []
        self.folder = Path(tempfile.mkdtemp(dir=maintainer.origin.parent))
        write(self.folder / "bin/gh", '#!/bin/sh\necho "gh $*"\n').chmod(0o755)
        write(self.folder / "summary", "")

        def load(path):
            return yaml.safe_load(maintainer.git("show", f"origin/main:{path}"))

        (call,) = load(f".github/workflows/{name}")["jobs"].values()
        call = expand(call, {"vars": variables, "secrets": secrets})
        self.workflow = load(call["uses"].removeprefix("./"))
        # YAML 1.1 reads the key `on` as true.
        declared = self.workflow[True]["workflow_call"]["inputs"]
        inputs = {key: call["with"].get(key, each.get("default")) for key, each in declared.items()}
        contexts = {"inputs": inputs, "vars": variables, "secrets": call["secrets"], "needs": {}}
        contexts["github"] = {"token": "token"}
        for job, definition in self.workflow["jobs"].items():
            contexts["needs"][job] = self.jobs_run(job, definition, contexts)
        self.results = {job.name: job.result for job in self.jobs}
        self.log = "".join(job.log for job in self.jobs)
        self.summary = (self.folder / "summary").read_text().splitlines()
        print(self.log)

    def jobs_run(self, name, definition, contexts):
        is_well = all(need["result"] == "success" for need in contexts["needs"].values())
        if not is_due(definition, is_well, contexts):
            return {"result": "skipped", "outputs": {}}
        strategy = expand(definition.get("strategy", {"matrix": {"include": [{}]}}), contexts)
        assert strategy["matrix"]["include"], "GitHub refuses an empty matrix"
        result = "success"
        for cell in strategy["matrix"]["include"]:
            if result == "success" or not strategy.get("fail-fast", True):
                own = {**contexts, "matrix": cell}
                job = Job(self, expand(definition.get("name", name), own), definition, own)
                self.jobs.append(job)
                result = result if job.result == "success" else "failure"
        return {"result": result, "outputs": job.outputs}
