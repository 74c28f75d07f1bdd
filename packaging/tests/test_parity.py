"""The cargo, pip and npm installs answer one table of reports alike, to the character."""

import csv
import subprocess
from pathlib import Path

import pytest
from support import ROOT

REPORTS = ROOT / "gate/tests/fixtures/reports"
Row = dict[str, str]


@pytest.fixture
def table() -> list[Row]:
    with (REPORTS / "expected.tsv").open(encoding="utf-8") as rows:
        return list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))


def answer(gate: Path, row: Row, *flags: str) -> tuple[int, bytes, bytes]:
    report = (REPORTS / row["file"]).read_bytes()
    done = subprocess.run([gate, "read", f"--{row['format']}", "-", *flags], input=report, capture_output=True)
    return done.returncode, done.stdout, done.stderr


def assert_parity(gates: list[Path], table: list[Row]) -> None:
    assert table, "an empty table compares nothing"
    for row in table:
        for flags in ([], ["--json-out"]):
            first, *others = (answer(gate, row, *flags) for gate in gates)
            assert set(others) == {first}, f"the installs differ on {row['file']}"
            # Installs that are broken alike agree too.
            if not row["why"].startswith("["):
                verdict = {0: "ran", 2: "unreadable", 3: "did-not-run"}.get(first[0])
                assert verdict == row["verdict"], f"every install is wrong on {row['file']}"


def test_the_installs_agree(from_crates: Path, from_pip: Path, from_npm: Path, table: list[Row]) -> None:
    assert_parity([from_crates / "gate", from_pip / "gate", from_npm / "gate"], table)


def test_an_empty_table_fails(from_pip: Path, from_npm: Path) -> None:
    with pytest.raises(AssertionError, match="empty table"):
        assert_parity([from_pip / "gate", from_npm / "gate"], [])


def test_one_character_is_a_difference(from_pip: Path, table: list[Row], tmp_path: Path) -> None:
    other = tmp_path / "gate"
    other.write_text(f'#!/bin/sh\n"{from_pip}/gate" "$@" | sed "1s/RAN/RaN/"\n')
    other.chmod(0o755)
    with pytest.raises(AssertionError, match="the installs differ"):
        assert_parity([from_pip / "gate", other], table[:1])


def test_agreeing_on_a_wrong_answer_fails(table: list[Row]) -> None:
    with pytest.raises(AssertionError, match="every install is wrong"):
        assert_parity([Path("true"), Path("true")], table)
