"""Follows each library's README outside the checkout: its installation, its route and its test."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

PLACEHOLDER = "example.com/hallmark.git"


def blocks(library, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "backends" / library / "README.md").read_text(), re.DOTALL)


@pytest.fixture
def run(tmp_path):
    """Runs a script in an empty folder. Git can reach only a local copy, which stands for the README's URL."""
    copy, folder = tmp_path / "hallmark.git", tmp_path / "user"
    built = shutil.ignore_patterns("dist", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT / "backends", copy / "backends", ignore=built)
    folder.mkdir()
    (tmp_path / "gitconfig").write_text(
        f'[url "file://{copy}"]\ninsteadOf = https://{PLACEHOLDER}\ninsteadOf = https://{PLACEHOLDER[:-4]}\n'
        '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n'
        "[user]\nname = Test\nemail = test@example.com\n"
    )
    variables = os.environ | {
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "GOMODCACHE": str(tmp_path / "modules"),
        "GOFLAGS": "-modcacherw",
        "npm_config_offline": "true",
    }

    def run(script, files=None, where=folder):
        for name, content in (files or {}).items():
            (where / name).write_text(content)
        done = subprocess.run(["bash", "-ec", script], cwd=where, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("git init -q -b main && git add . && git commit -qm Copy", where=copy)
    return run


def test_python(run):
    (install, command), (app, test) = blocks("python", "sh"), blocks("python", "python")
    script = (
        f"'{sys.executable}' -m venv venv; . venv/bin/activate\n{install}pip install fastapi httpx pytest\n{command}"
    )
    assert " 1 passed" in run(script, {"app.py": app, "test_app.py": test})


def test_node(run):
    (install, command), (app, test) = blocks("node", "sh"), blocks("node", "js")
    uses_types = """
        import { Hallmark } from "hallmark-backend";
        import { guard, verdictOf } from "hallmark-backend/express";
        import { stub } from "hallmark-backend/testing";
        const hallmark = new Hallmark({ url: "", apps: [] });
        hallmark.guard("pay", (_, verdict) => new Response(verdict.valid ? verdict.instanceId : verdict.refusal.code));
        // @ts-expect-error An observed refusal has no instance.
        const id: string = verdictOf({}).instanceId;
        console.log(guard, stub, id);
    """
    files = {"package.json": '{ "type": "module" }', "app.js": app, "app.test.js": test, "types.ts": uses_types}
    script = f"{install}tsc --strict --noEmit --module nodenext types.ts\n{command}"
    assert " pass 1\n" in run(script, files)


def test_go(run):
    (install,), (app, test) = blocks("go", "sh"), blocks("go", "go")
    assert "--- PASS" in run(f"go mod init app\n{install}go test -v", {"main.go": app, "main_test.go": test})
