"""Each way to install. A fixture gives the folder that holds the installed programs."""

import sys
import tarfile
from pathlib import Path

import pytest
from support import ROOT, build

CARGO_INSTALL = ("cargo", "install", "--debug", "--locked", "--root")


@pytest.fixture(scope="session")
def from_git(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """This installs the last commit, and not the working tree."""
    root = tmp_path_factory.mktemp("git")
    build(*CARGO_INSTALL, root, "--git", ROOT.as_uri(), "cargo-mutator", "ran-gate")
    return root / "bin"


@pytest.fixture(scope="session")
def packages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("packages")
    build(sys.executable, ROOT / "packaging/build.py", folder, "--profile", "dev")
    return folder


@pytest.fixture(scope="session")
def from_crates(packages: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    root = tmp_path_factory.mktemp("crates")
    for crate in packages.glob("*.crate"):
        sources = tmp_path_factory.mktemp("sources")
        with tarfile.open(crate) as archive:
            archive.extractall(sources, filter="data")
        build(*CARGO_INSTALL, root, "--path", sources / crate.stem)
        # Nothing that the programs need may be left to find where they were built.
        sources.rename(sources.with_suffix(".gone"))
    return root / "bin"


@pytest.fixture(scope="session")
def from_pip(packages: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    venv = tmp_path_factory.mktemp("pip")
    build(sys.executable, "-m", "venv", "--without-pip", venv)
    build(sys.executable, "-m", "pip", "--python", venv, "install", "--no-index", *packages.glob("*.whl"))
    return venv / "bin"


@pytest.fixture(scope="session")
def from_npm(packages: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    project = tmp_path_factory.mktemp("npm")
    build("npm", "install", "--prefix", project, "--offline", "--no-audit", "--ignore-scripts", *packages.glob("*.tgz"))
    return project / "node_modules/.bin"
