"""The workflows' own steps, with the real mutator on a small crate: quiet when all is well, and loud at a gap."""

import json
import shutil
import subprocess
import tarfile
import tomllib
from pathlib import Path

import pytest
from pipelines import GitHub, GitLab, Job, Service
from support import DOUBLE, GIT, PROGRAMS, ROOT, STRONG_TEST, WEAK_TEST, write_crate

GAP = "replace * with + in double"


def commit(repository: Path, source: str) -> None:
    write_crate(repository, source)
    (repository / ".gitignore").write_text("/target\n")
    for command in (["cargo", "generate-lockfile"], ["git", "init"], ["git", "add", "."]):
        subprocess.run(command, cwd=repository, check=True, capture_output=True)
    subprocess.run([*GIT, "commit", "--quiet", "--message=Change"], cwd=repository, check=True)


@pytest.fixture(scope="module")
def archives(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("archives")
    subprocess.run([ROOT / "packaging/archives", PROGRAMS, folder], check=True)
    return folder


@pytest.fixture(params=[GitHub, GitLab])
def service(request: pytest.FixtureRequest, archives: Path, tmp_path: Path) -> Service:
    commit(tmp_path / "repository", DOUBLE + STRONG_TEST)
    return request.param(tmp_path / "repository", tmp_path, *archives.glob("cargo-mutator-*"))


def night(service: Service) -> Job:
    shutil.rmtree(service.artifacts, ignore_errors=True)
    assert len(service.play("nightly", "shard")) == 4
    [merge] = service.play("nightly", "merge")
    return merge


def survivors(job: Job, report: str = "target/mutants/mutants.json") -> list[str]:
    mutants = json.loads((job.folder / report).read_text())["mutants"]
    assert mutants
    return [mutant["name"].split(": ")[1] for mutant in mutants if mutant["verdict"] == "survived"]


def test_a_good_night_a_weakened_test_and_a_lost_shard(service: Service) -> None:
    first = night(service)
    assert (first.exit, survivors(first)) == (0, []), first.log
    assert "since the baseline" not in first.log

    commit(service.repository, DOUBLE + WEAK_TEST)
    [weakened] = service.play("pull-request", "change", CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD^")
    assert (weakened.exit, survivors(weakened)) == (2, [GAP]), weakened.log
    second = night(service)
    assert (second.exit, survivors(second)) == (2, [GAP]), second.log
    assert "since the baseline: 1 new" in second.log
    assert list(filter(None, second.codes)) == [2], second.log
    # The report is kept before `suggest` adds to it.
    remembered = (service.cache / "target/last-night.json").read_text()
    published = (first.folder / "target/mutants/mutants.json").read_text()
    for field in ("provenance", "mutants"):
        assert json.loads(remembered)[field] == json.loads(published)[field]
    if isinstance(service, GitHub):
        assert "double" in (second.folder.parent / "summary.md").read_text()
        assert "file=src/lib.rs" in second.log

    [lost] = [*service.artifacts.glob("shard-3"), *service.artifacts.glob("target/shards/3")]
    shutil.rmtree(lost)
    [refused] = service.play("nightly", "merge")
    assert refused.exit != 0
    assert "3/4" in refused.log
    assert (service.cache / "target/last-night.json").read_text() == remembered


def test_a_change_answers_for_its_own_lines_only(service: Service) -> None:
    def propose(source: str) -> Job:
        commit(service.repository, source)
        [job] = service.play("pull-request", "change", CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD^")
        return job

    untested = "pub fn yes() -> bool { true }\n"
    gap = propose(DOUBLE + STRONG_TEST + untested)
    assert gap.exit == 2, gap.log
    assert all("yes" in name for name in survivors(gap))
    comment = propose("//! Doubles.\n" + DOUBLE + STRONG_TEST + untested)
    assert comment.exit == 0, comment.log


def test_a_release_needs_a_clean_audit(service: Service) -> None:
    [clean] = service.play("release", "audit")
    assert clean.exit == 0, clean.log
    assert len(list(service.artifacts.rglob("audit.json"))) == 1

    commit(service.repository, DOUBLE + WEAK_TEST)
    [gap] = service.play("release", "audit")
    assert (gap.exit, survivors(gap, "target/audit/mutants.json")) == (2, [GAP]), gap.log


def test_a_job_fails_without_its_archive(service: Service) -> None:
    service.archive += ".gone"
    [job] = service.play("release", "audit")
    assert job.exit != 0
    assert "curl" in job.log


def test_a_merged_results_pipeline_blames_no_other_commit(archives: Path, tmp_path: Path) -> None:
    service = GitLab(tmp_path / "repository", tmp_path, *archives.glob("cargo-mutator-*"))
    others = DOUBLE + STRONG_TEST + "pub fn yes() -> bool { true }\n"
    for source in (DOUBLE + STRONG_TEST, others, "//! Doubles.\n" + others):
        commit(service.repository, source)
    bases = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD~2", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "HEAD~1"}
    [job] = service.play("pull-request", "change", **bases)
    assert job.exit == 0, job.log


@pytest.mark.parametrize("crate", ["mutator", "gate"])
def test_each_program_is_where_the_manifest_tells_binstall(crate: str, archives: Path) -> None:
    manifest = tomllib.loads((ROOT / crate / "Cargo.toml").read_text())
    package, target = manifest["package"], subprocess.getoutput("rustc --print host-tuple")
    binstall = package["metadata"]["binstall"]
    name = binstall["pkg-url"].rpartition("/")[2].replace("{ name }", package["name"]).replace("{ target }", target)
    programs = {binstall["bin-dir"].replace("{ bin }{ binary-ext }", it["name"]) for it in manifest["bin"]}
    with tarfile.open(archives / name) as archive:
        assert {member.name for member in archive if member.mode & 0o100} == programs
