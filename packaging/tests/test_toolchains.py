"""A crate gets the same verdicts from each version of Rust that is supported. `.ci/platforms` installs them."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import PROGRAMS, shell

SOURCE = """
/// ```
/// assert_eq!(subject::double(3), 6);
/// ```
pub fn double(n: u8) -> u8 { n * 2 }
/// ```should_panic
/// subject::check(9);
/// ```
pub fn check(n: u8) { if n >= LIMIT { panic!() } }
const LIMIT: u8 = 4 + 1;
pub fn evens(items: &[u8]) -> impl Iterator<Item = u8> + '_ { items.iter().copied().filter(|n| n % 2 == 0) }
pub fn unused(text: String) -> String { text + "!" }
#[test]
fn keeps_evens() { assert_eq!(Vec::from_iter(evens(&[1, 2, 4])), [2, 4]); }
"""


def run(rust: Path | None, folder: Path) -> subprocess.CompletedProcess[str]:
    (folder / "src").mkdir()
    (folder / "Cargo.toml").write_text('[package]\nname = "subject"\nversion = "0.1.0"\nedition = "2021"\n')
    (folder / "src/lib.rs").write_text(SOURCE)
    choice = f'unset CARGO; PATH="{rust}/bin:$PATH"; ' if rust else ""
    return shell(f"{choice}mutator --operators cargo-mutants", PROGRAMS, folder)


def report(rust: Path | None, folder: Path) -> tuple[str, dict[str, tuple[str, str | None]]]:
    done = run(rust, folder)
    assert done.returncode == 2, done.stdout + done.stderr
    stored = json.loads((folder / "target/mutator/mutants.json").read_text())
    verdicts = {mutant["name"]: (mutant["verdict"], mutant.get("killed_by")) for mutant in stored["mutants"]}
    return stored["provenance"]["toolchain"], verdicts


@pytest.fixture(scope="module")
def expected(tmp_path_factory: pytest.TempPathFactory) -> dict[str, tuple[str, str | None]]:
    _, verdicts = report(None, tmp_path_factory.mktemp("expected"))
    assert ("killed", "src/lib.rs - double (line 2)") in verdicts.values()
    assert ("killed", "src/lib.rs - check (line 6)") in verdicts.values()
    return verdicts


@pytest.mark.parametrize(
    "rust", [Path(folder) for folder in os.environ["SUPPORTED"].split(":")], ids=lambda it: it.name
)
def test_the_verdicts_are_the_same(rust: Path, expected: dict[str, tuple[str, str | None]], tmp_path: Path) -> None:
    toolchain, verdicts = report(rust, tmp_path)
    assert toolchain.startswith(rust.name.replace("rust-", "rustc "))
    assert verdicts == expected


def test_an_older_one_gets_one_sentence(tmp_path: Path) -> None:
    done = run(Path(os.environ["TOO_OLD"]), tmp_path)
    [sentence] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "Rust 1.74" in sentence and "Rust 1.75" in sentence
