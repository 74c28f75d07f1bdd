"""Times the mutator beside an earlier build of itself and beside `cargo test`, and exits 1 if it misses a target.

Usage: python3 benchmarks/release.py MUTATOR EARLIER [PART...]

EARLIER is a release build of commit 8d84a2c. The parts are field, earlier, woven, since, main and large; the default is
all, which takes over an hour on two cores. A folder in place of a part is timed against EARLIER as a slow crate.
The part large needs Chromium.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import copyfile, copytree
from typing import Any

from mutator import ROOT, fresh_copy, report_in, timed

FIELD = """
textwrap@0.16.4 arrayvec@0.7.9 bytes@1.12.2 http@1.6.0 semver@1.0.27 bytesize@2.7.0 log@0.4.35 indexmap@2.15.0
"""
HOT_LOOP = """
pub fn step(state: u64, turn: u64) -> u64 {
    if state & 1 == 0 { (state >> 1) ^ turn } else { (state ^ (state << 7)) & 0xffff_ffff | 2 }
}
pub fn sum(turns: u64) -> u64 {
    let (mut state, mut sum) = (1, 0);
    for turn in 0..turns { state = step(state, turn); sum += state % 7; }
    sum
}
#[test] fn long() { assert!(sum(std::hint::black_box(std::env::var("TURNS").map_or(9, |_| 50_000_000))) > 0); }
"""
ENDS = {0, 2, 5}


@dataclass
class Figure:
    name: str
    value: float
    least: float = 0
    most: float = float("inf")


@dataclass
class Bench:
    mutator: str
    earlier: str
    scratch: Path

    def library(self, files: dict[str, str], manifest: str = "", name: str = "it") -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "src").mkdir()
        package = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
        (folder / "Cargo.toml").write_text(package + manifest)
        for file, text in files.items():
            (folder / "src" / file).write_text(text)
        return folder

    def gain(self, make: Callable[[], Path], *flags: str) -> float:
        was, now = (timed([program, "run", *flags], make(), ENDS).seconds for program in (self.earlier, self.mutator))
        print(f"  {was:.1f} s then, {now:.1f} s now", flush=True)
        return was / now

    def field(self) -> Iterator[Figure]:
        ratios = []
        for crate in FIELD.split():
            folder = fresh_copy(crate, self.scratch)
            timed(["cargo", "test", "--no-run"], folder, {0})
            timed([self.mutator, "--sample", "1", "--no-doctests"], folder, ENDS | {3})
            with (folder / "src/lib.rs").open("a") as root:
                root.write("// edited\n")
            plain, ours = timed(["cargo", "test"], folder, {0}).seconds, timed([self.mutator], folder, ENDS).seconds
            steps = steps_of(report_in(folder))
            ratios.append(ours / plain)
            yield Figure(f"{crate}, in test runs of {plain:.1f} s ({steps})", ratios[-1], most=12)
        yield Figure("the median, in test runs", statistics.median(ratios), most=5)

    def against_earlier(self) -> Iterator[Figure]:
        for crate, *flags in (["indoc@2.0.9"], ["hexyl@0.17.0"], ["mini-redis@0.4.1", "-j1"]):
            yield Figure(crate, self.gain(partial(fresh_copy, crate, self.scratch), *flags), least=4)

    def slow_crate(self, folder: str) -> Iterator[Figure]:
        def copy() -> Path:
            return copytree(folder, Path(tempfile.mkdtemp(dir=self.scratch)) / "it", copy_function=copyfile)

        yield Figure(Path(folder).name, self.gain(copy), least=5)

    def woven(self) -> Iterator[Figure]:
        for level, most in ((0, 3.0), (2, 1.3)):
            folder = self.library({"lib.rs": HOT_LOOP}, f"[profile.dev]\nopt-level = {level}")
            timed(["cargo", "test", "--lib"], folder, {0})
            timed([self.mutator, "--lib"], folder, ENDS)
            seconds = []
            for target in ("target", "target/mutator-work/switched/target"):
                [test] = (it for it in (folder / target).glob("debug/deps/it-*") if not it.suffix)
                seconds.append(min(timed(["env", "TURNS=1", str(test)], folder, {0}).seconds for _ in range(3)))
            yield Figure(f"woven against plain code at opt-level {level}", seconds[1] / seconds[0], most=most)

    def since(self) -> Iterator[Figure]:
        folder = self.library(generated(functions=200, tests_each=10))
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for command in (["init"], ["add", "src", "Cargo.toml"], ["commit", "-m", "Start"]):
            subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
        source = folder / "src/m0.rs"
        for old, new in (("{ if a > 0 {", "{ if (a > 0) {"), ("{ if (a > 0) {", "{ if 0 < a {")):
            source.write_text(source.read_text().replace(old, new, 1))
            plain = timed(["cargo", "test"], folder, {0}).seconds
            ours = timed([self.mutator, "--since", "HEAD"], folder, ENDS).seconds
        yield Figure(f"--since against a warm cargo test of {plain:.1f} s", ours / plain, most=1.5)

    def main_job(self) -> Iterator[Figure]:
        def clone() -> Path:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
            subprocess.run(["git", "checkout", "--quiet", "8d84a2c"], cwd=folder, check=True)
            return folder

        yield Figure("the main job of 8d84a2c", self.gain(clone), least=2)

    def workspace(self, members: int) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "Cargo.toml").write_text('[workspace]\nmembers = ["it*"]\nresolver = "2"\n')
        for number in range(members):
            self.library(generated(functions=300, tests_each=1), name=f"it{number}").rename(folder / f"it{number}")
        return folder

    def large(self) -> Iterator[Figure]:
        each = []
        for members in (7, 28):
            folder = self.workspace(members)
            run, report = timed([self.mutator, "--lib"], folder, ENDS), report_in(folder)
            count, steps = len(report["mutants"]), steps_of(report)
            each.append(run.seconds / count)
            yield Figure(f"MB for {count} mutants, in {run.seconds:.0f} s ({steps})", run.megabytes, most=500)
        yield Figure("the time for each mutant, at four times as many", each[1] / each[0], most=1.25)
        browser = ["chromium", "--headless", "--screenshot", "--disable-gpu", "--disable-background-networking"]
        browser += ["--no-sandbox"] if os.geteuid() == 0 else []
        pages = ("about:blank", (folder / "target/mutator/mutants.html").as_uri())
        empty, full = (min(timed([*browser, page], folder, {0}).seconds for _ in range(3)) for page in pages)
        yield Figure("seconds for Chromium to open its page", full - empty, most=3)


def steps_of(report: Any) -> str:
    return ", ".join(f"{step['name']} {step['seconds']:.1f}" for step in report["steps"])


def generated(functions: int, tests_each: int) -> dict[str, str]:
    """A library with a hundred functions in each file, of 12 mutants each."""

    def function(number: int) -> str:
        check = f"assert_eq!([f{number}(5, 3), f{number}(0, 3), f{number}(1, 9)], [15, 3, 9]);"
        tests = "".join(f"#[test] fn t{number}_{at}() {{ {check} }}\n" for at in range(tests_each))
        return f"pub fn f{number}(a: u32, b: u32) -> u32 {{ if a > 0 {{ a * b }} else {{ a + b }} }}\n{tests}"

    files = {f"m{at}.rs": "".join(map(function, range(100))) for at in range(functions // 100)}
    return files | {"lib.rs": "".join(f"pub mod {name[:-3]};\n" for name in files)}


def main(mutator: str, earlier: str, parts: list[str]) -> int:
    has_missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(str(Path(mutator).resolve()), str(Path(earlier).resolve()), Path(scratch))
        known = {
            "field": bench.field,
            "earlier": bench.against_earlier,
            "woven": bench.woven,
            "since": bench.since,
            "main": bench.main_job,
            "large": bench.large,
        }
        for part in parts or known:
            for figure in known[part]() if part in known else bench.slow_crate(part):
                is_met = figure.least <= figure.value <= figure.most
                target = f"at least {figure.least}" if figure.least else f"at most {figure.most}"
                print(f"{figure.name}: {figure.value:.1f} ({target}{'' if is_met else ', missed'})", flush=True)
                has_missed |= not is_met
    return has_missed


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:]))
