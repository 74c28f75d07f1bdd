"""Each way to install. A fixture gives the folder that holds the installed programs."""

import sys
import tarfile
from pathlib import Path

import pytest
from support import GIT, ROOT, build

CARGO_INSTALL = ("cargo", "install", "--debug", "--locked", "--root")


@pytest.fixture(scope="session")
def from_git(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The working tree is committed to a repository of its own: the checkout may be dirty, or too shallow to fetch."""
    root, repository = tmp_path_factory.mktemp("git"), ROOT / "target/install/repository.git"
    git = (*GIT, "--git-dir", repository, "--work-tree", ROOT)
    build("git", "init", "--quiet", "--bare", repository)
    build(*git, "add", "--all", ROOT)
    build(*git, "commit", "--quiet", "--allow-empty", "--message=Install")
    build(*CARGO_INSTALL, root, "--git", repository.as_uri(), "cargo-mutator", "ran-gate")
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
            # Under the archive's fixed dates, Cargo would take an earlier build of other sources for fresh.
            archive.extractall(sources, filter=lambda member, _: member.replace(mtime=None))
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
