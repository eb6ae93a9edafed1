import json
import os
import re
import subprocess
from pathlib import Path

import yaml
from containers import ROOT, Image


def test_only_the_tag_of_this_version_is_published(image: Image, tmp_path: Path) -> None:
    """The files are empty, and each is named with the version that its own source declares."""
    python = re.search(r'(?m)^version = "(.*)"', (ROOT / "backends/python/pyproject.toml").read_text())[1]
    node = json.loads((ROOT / "backends/node/package.json").read_text())["version"]
    android = re.search(r"<version>(.*)</version>", (ROOT / "android/pom.xml").read_text())[1]
    names = [
        f"hallmark_{image.tag}_amd64.oci.tar",
        f"hallmark_{image.tag}_amd64.deb",
        f"hallmark_backend-{python}-py3-none-any.whl",
        f"hallmark-backend-{node}.tgz",
        f"hallmark-android-{android}-maven.tar.gz",
    ]
    for name in names:
        (tmp_path / name).touch()
    steps = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())["jobs"]["publish"]["steps"]
    check = next(step["run"] for step in steps if "run" in step)

    def status(tag: str) -> int:
        return subprocess.run(
            ["bash", "-ec", check], cwd=tmp_path, env=os.environ | {"GITHUB_REF_NAME": tag}
        ).returncode

    assert status("v0.0.1") == 1
    assert status(f"v{image.tag}") == 0
    assert (tmp_path / "SHA256SUMS").read_text().split()[1::2] == names
