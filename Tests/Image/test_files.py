"""What the archive holds."""

import hashlib
import os
import re
import ssl
import stat
from pathlib import Path

from containers import ARCHIVE, BUNDLE, ROOT, USER, Image, example, needs_root, run, without_docker


def test_it_is_under_60_mb() -> None:
    assert ARCHIVE.stat().st_size < 60_000_000


def test_its_settings_are_those_that_deployments_rely_on(image: Image) -> None:
    assert image.config["User"] == "65532:65532"
    assert (image.config["Entrypoint"], image.config["Cmd"]) == (["hallmark"], ["serve"])
    assert (list(image.config["Volumes"]), list(image.config["ExposedPorts"])) == (["/var/lib/hallmark"], ["8080/tcp"])
    assert {name: value for name, value in image.variables.items() if name.startswith("HALLMARK_")} == {
        "HALLMARK_LISTEN": "0.0.0.0:8080",
        "HALLMARK_PRIVATE_LISTEN": "0.0.0.0:8081",
        "HALLMARK_DRAIN_SECONDS": "5",
    }


def test_the_only_programs_are_hallmark_and_the_loader(image: Image) -> None:
    programs = [path for path in image.root.rglob("*") if not path.is_symlink() and path.is_file()]
    programs = [path for path in programs if path.stat().st_mode & 0o111 and not path.name.startswith("ld-linux")]
    assert programs == [image.root / "usr/bin/hallmark"]


@needs_root
def test_the_user_can_write_only_the_volume_and_tmp(image: Image) -> None:
    found = {path: path.stat() for path in [image.root, *image.root.rglob("*")] if not path.is_symlink()}
    writable = {
        str(path.relative_to(image.root)): (status.st_uid, stat.S_IMODE(status.st_mode))
        for path, status in found.items()
        if status.st_uid != 0 or status.st_mode & 0o022
    }
    assert writable == {"var/lib/hallmark": (USER, 0o700), "tmp": (0, 0o1777)}


def test_it_trusts_mozillas_authorities_and_no_others(image: Image) -> None:
    def certificates(*files: Path) -> set[bytes]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for file in files:
            context.load_verify_locations(file)
        return set(context.get_ca_certs(binary_form=True))

    trusted = certificates(image.root / "etc" / BUNDLE)
    assert len(trusted) > 100
    assert trusted == certificates(*Path("/usr/share/ca-certificates/mozilla").iterdir())


def test_each_library_has_its_licence_and_its_version(image: Image) -> None:
    packages = [path.name for path in (image.root / "var/lib/dpkg/status.d").iterdir()]
    listed = {Path(line).name for line in run("dpkg-query", "--listfiles", *packages).splitlines()}
    libraries = {path.name for path in image.root.rglob("*.so*")}
    assert "libcrypto.so.3" in libraries
    assert [name for name in libraries - listed if not re.search("swift|Foundation|dispatch|BlocksRuntime", name)] == []
    for package in packages:
        assert "\nVersion: " in (image.root / "var/lib/dpkg/status.d" / package).read_text()
        assert (image.root / "usr/share/doc" / package / "copyright").read_text()
    assert "Apache License" in (image.root / "usr/share/doc/hallmark/copyright").read_text()
    assert (image.root / "usr/share/common-licenses/LGPL-2.1").is_file()


def test_the_manual_converts_it_for_docker(tmp_path: Path) -> None:
    script = without_docker(example("skopeo")).replace("make --silent image", f"echo '{ARCHIVE}'")
    run("bash", "-ec", script, cwd=tmp_path)
    assert "hallmark:latest" in run(
        "tar", "--extract", "--to-stdout", "--file", "hallmark.tar", "manifest.json", cwd=tmp_path
    )


def contents(root: Path) -> dict[Path, tuple]:
    def describe(path: Path) -> tuple:
        status = path.lstat()
        if path.is_symlink():
            return (os.readlink(path),)
        return (
            status.st_mode,
            status.st_uid,
            status.st_gid,
            path.is_file() and hashlib.sha256(path.read_bytes()).digest(),
        )

    return {path.relative_to(root): describe(path) for path in root.rglob("*")}


@needs_root
def test_the_dockerfiles_last_stage_gives_the_same_image(image: Image, tmp_path: Path) -> None:
    """The first stage needs a registry. The archive's files stand for what it leaves in /image."""
    first, last = (ROOT / "Dockerfile").read_text().split("FROM scratch\n")
    assert "scripts/image-layer.sh" in first
    buildah = ["buildah", "--root", tmp_path / "storage", "--runroot", tmp_path / "run", "--storage-driver", "vfs"]

    stage = run(*buildah, "from", "scratch").strip()
    run("cp", "--archive", image.root, Path(run(*buildah, "mount", stage).strip()) / "image")
    run(*buildah, "commit", "--disable-compression", stage, "build")
    (tmp_path / "context").mkdir()
    (tmp_path / "context/Dockerfile").write_text("FROM scratch\n" + last)
    archive = tmp_path / "built.tar"
    run(
        *buildah,
        "build",
        "--pull-never",
        "--isolation=chroot",
        f"--tag=oci-archive:{archive}:built",
        tmp_path / "context",
    )

    built = Image(archive, tmp_path)
    assert contents(built.root) == contents(image.root)
    assert built.variables == image.variables
    ignored = {"Env": None, "Labels": None}
    assert built.config | ignored == image.config | ignored
