"""Every install gives programs that do their job outside the checkout."""

import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import DOUBLE, ROOT, STRONG_TEST, WEAK_TEST, shell, write_crate


@pytest.fixture(params=["from_git", "from_crates", "from_pip", "from_npm"])
def gate(request: pytest.FixtureRequest) -> Path:
    path: Path = request.getfixturevalue(request.param) / "gate"
    assert path.is_file()
    return path


@pytest.mark.parametrize("install", ["from_git", "from_crates"])
@pytest.mark.parametrize("command", ["mutator", "cargo mutator"])
def test_the_mutator_finds_a_gap(install: str, command: str, request: pytest.FixtureRequest, tmp_path: Path) -> None:
    programs = request.getfixturevalue(install)
    assert (programs / command.replace(" ", "-")).is_file()
    write_crate(tmp_path, DOUBLE + WEAK_TEST)
    weak = shell(command, programs, tmp_path)
    assert weak.returncode == 2, weak.stderr
    assert "replace * with + in double" in weak.stdout
    write_crate(tmp_path, DOUBLE + STRONG_TEST)
    assert shell(command, programs, tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("script", "code"),
    [("echo ok 1", 0), ("echo 1..0", 3), ("echo hello", 2), ("echo not ok 1; exit 7", 7), ("echo ok 1; kill $$", 143)],
)
def test_the_gate_keeps_exit_codes(gate: Path, script: str, code: int, tmp_path: Path) -> None:
    assert subprocess.run([gate, "--tap", "-", "--", "sh", "-c", script], cwd=tmp_path).returncode == code


def test_the_gate_keeps_streams_apart_byte_for_byte(gate: Path, tmp_path: Path) -> None:
    sent = bytes(range(256)) * 1024
    line = ["--quiet", "--expect", "aside", "--", "sh", "-c", "cat; echo aside >&2"]
    done = subprocess.run([gate, *line], cwd=tmp_path, input=sent, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, sent, b"aside\n")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_command(gate: Path, sent: signal.Signals, tmp_path: Path) -> None:
    line = ["--expect", "ready", "--timeout", "60", "--", "sh", "-c", "echo ready; exec cat"]
    with subprocess.Popen([gate, *line], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline() == b"ready\n"
        process.send_signal(sent)
        # A gate that had itself died of the signal would give the negative number.
        assert process.wait() == 128 + sent


def test_the_census_carries_its_plugin(gate: Path, tmp_path: Path) -> None:
    (tmp_path / "test_a.py").write_text("import pytest\npytest.importorskip('not_installed')\ndef test_a(): pass\n")
    line = ["census", "--", sys.executable, "-m", "pytest"]
    done = subprocess.run([gate, *line], cwd=tmp_path, capture_output=True, text=True)
    assert "CENSUS: 1 hidden" in done.stdout, done.stderr


@pytest.mark.parametrize("pattern", ["cargo-mutator-*.crate", "ran-gate-*.crate", "*.whl", "*.tgz"])
@pytest.mark.parametrize("licence", ["LICENSE-APACHE", "LICENSE-MIT"])
def test_a_package_holds_the_licence(packages: Path, pattern: str, licence: str, tmp_path: Path) -> None:
    [package] = packages.glob(pattern)
    if package.suffix == ".whl":
        zipfile.ZipFile(package).extractall(tmp_path)
    else:
        with tarfile.open(package) as archive:
            archive.extractall(tmp_path, filter="data")
    assert [copy.read_text() for copy in tmp_path.rglob(licence)] == [(ROOT / licence).read_text()]
