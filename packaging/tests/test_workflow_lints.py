"""The workflows pass their linters, and the linters refuse a broken copy."""

import subprocess
from pathlib import Path

import pytest
from pipelines import GITHUB, GITLAB

ACTIONLINT = ("actionlint", "-no-color")
GITLAB_SCHEMA = ("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci")


def lint(linter: tuple[str, ...], *files: Path) -> subprocess.CompletedProcess[str]:
    assert files, "there is nothing to lint"
    return subprocess.run([*linter, *files], capture_output=True, text=True)


@pytest.mark.parametrize(("linter", "files"), [(ACTIONLINT, list(GITHUB.iterdir())), (GITLAB_SCHEMA, [GITLAB])])
def test_the_workflows_are_clean(linter: tuple[str, ...], files: list[Path]) -> None:
    done = lint(linter, *files)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("linter", "file", "right", "wrong", "complaint"),
    [
        (ACTIONLINT, GITHUB / "nightly.yml", "matrix.shard", "matrix.part", '"part" is not defined'),
        (ACTIONLINT, GITHUB / "nightly.yml", '"$SHARD"', "$SHARD", "shellcheck"),
        (GITLAB_SCHEMA, GITLAB, "parallel:", "paralel:", "paralel"),
    ],
)
def test_a_slip_is_refused(
    linter: tuple[str, ...], file: Path, right: str, wrong: str, complaint: str, tmp_path: Path
) -> None:
    copy = tmp_path / file.name
    copy.write_text(file.read_text().replace(right, wrong))
    done = lint(linter, copy)
    assert done.returncode == 1
    assert complaint in done.stdout
