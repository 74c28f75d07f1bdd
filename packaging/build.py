"""Builds every package: both crates, and the gate's wheel and npm package. It publishes nothing.

Usage: python3 packaging/build.py FOLDER [--profile dev]

It needs Cargo, maturin and npm on PATH.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def crates(workspace: dict[str, Any], folder: Path) -> None:
    # The tests verify the packages, by installing them.
    output("cargo", "package", "--workspace", "--locked", "--no-verify", "--allow-dirty")
    for package in workspace["packages"]:
        shutil.copy(
            Path(workspace["target_directory"], f"package/{package['name']}-{package['version']}.crate"), folder
        )


def wheel(profile: str, folder: Path) -> Path:
    output("maturin", "build", "--manifest-path", "gate/Cargo.toml", "--profile", profile, "--out", folder)
    [built] = folder.glob("*.whl")
    return built


def npm_package(gate: dict[str, Any], wheel: Path, folder: Path) -> None:
    """`bin` is the wheel's own binary. A launcher in Node would stand between the gate and its signals."""
    platform, arch = output("node", "--print", "`${process.platform} ${process.arch}`").split()
    manifest = {key: gate[key] for key in ("name", "version", "description", "license", "keywords")}
    manifest |= {"bin": {"gate": "gate"}, "os": [platform], "cpu": [arch], "preferUnplugged": True}
    if platform == "linux":
        manifest["libc"] = ["musl" if "musllinux" in wheel.name else "glibc"]
    with tempfile.TemporaryDirectory() as package, zipfile.ZipFile(wheel) as archive:
        Path(package, "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
        binary = Path(package, "gate")
        binary.write_bytes(archive.read(f"ran_gate-{gate['version']}.data/scripts/gate"))
        binary.chmod(0o755)
        for name in ("README.md", "LICENSE-APACHE", "LICENSE-MIT"):
            shutil.copy(ROOT / "gate" / name, package)
        output("npm", "pack", "--loglevel=warn", "--pack-destination", folder, package)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="where the packages go; it must be empty or new")
    parser.add_argument("--profile", default="release", help="the Cargo profile of the gate's binary")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        parser.error(f"{folder} is not empty, and an old package could pass for a new one")

    workspace = json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1"))
    [gate] = (package for package in workspace["packages"] if package["name"] == "ran-gate")
    crates(workspace, folder)
    npm_package(gate, wheel(arguments.profile, folder), folder)


if __name__ == "__main__":
    main()
