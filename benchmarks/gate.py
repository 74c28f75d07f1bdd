"""Times the gate beside zerocase 0.1.7, and exits 1 if it misses a target.

Usage: python3 benchmarks/gate.py [ROUNDS]

It builds the gate, and installs zerocase and writes its inputs under target/gate-benchmark. It needs GNU time, since
the kernel charges a child of this script with the script's own memory.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/gate-benchmark"
GATE = ROOT / "target/release/gate"
ZEROCASE = WORK / "venv/bin/zerocase"
MB = 1_000_000
TIMES_AS_FAST = 3
PEAK_MB = 32


@dataclass
class Cost:
    wall: float
    cpu: float


def junit_suite(suite: int) -> str:
    def case(n: int) -> str:
        start = f'  <testcase classname="tests.module_{suite}.TestThing" name="test_behaviour_number_{n}" time="0.012"'
        if n % 50 == 0:
            return f'{start}><failure message="assert 1 == 2">at test_thing.py:{n}</failure></testcase>\n'
        return f'{start}><skipped message="later"/></testcase>\n' if n % 10 == 1 else f"{start}/>\n"

    return f'<testsuite name="suite_{suite}" tests="200">\n{"".join(map(case, range(200)))}</testsuite>\n'


def lcov_record(file: int) -> str:
    lines = "".join(f"DA:{line},{line % 4 * 7}\n" for line in range(1, 501))
    return f"TN:\nSF:src/module_{file}.c\n{lines}LF:500\nLH:375\nend_of_record\n"


def write(kind: str, size: int) -> Path:
    part: Callable[[int], str] = junit_suite if kind == "junit" else lcov_record
    path = WORK / f"{size}.{kind}"
    with path.open("w") as report:
        report.write("<testsuites>\n" if kind == "junit" else "")
        written = parts = 0
        while written < size:
            written += report.write(part(parts))
            parts += 1
        report.write("</testsuites>\n" if kind == "junit" else "")
    return path


def line(program: Path, report: Path) -> list[str]:
    """The wrapper form with freshness on, around a command that only makes the report fresh."""
    return [str(program), "--json-out", f"--{report.suffix[1:]}", str(report), "--", "touch", str(report)]


def run(command: list[str]) -> Cost:
    os.utime(command[-1], (0, 0))  # The file system's clock may be too coarse to show two touches in a row.
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=silence), 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime)


def race(commands: list[list[str]], rounds: int) -> list[Cost]:
    """Median costs. The commands take turns, so that a busy spell slows them all."""
    runs = zip(*([run(command) for command in commands] for _ in range(rounds)), strict=True)
    return [Cost(statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs)) for costs in runs]


def counts_and_peak(command: list[str]) -> tuple[list[int], float]:
    os.utime(command[-1], (0, 0))
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    report = json.loads(done.stdout)["reports"][0]
    return [report[count] for count in ("total", "executed", "failed")], int(done.stderr) * 1024 / MB


def compare(title: str, report: Path, rounds: int) -> tuple[bool, float]:
    """Whether the gate is fast enough, and its peak memory."""
    commands = [line(GATE, report), line(ZEROCASE, report)]
    (our_counts, our_peak), (their_counts, their_peak) = map(counts_and_peak, commands)
    if our_counts != their_counts:
        sys.exit(f"{title}: the gate counted {our_counts}, and zerocase {their_counts}")
    ours, theirs = race(commands, rounds)
    print(
        f"{title}: {ours.wall * 1000:.1f} ms and {our_peak:.0f} MB against {theirs.wall * 1000:.1f} ms and "
        f"{their_peak:.0f} MB: {theirs.wall / ours.wall:.1f}x by wall time (target {TIMES_AS_FAST}x), "
        f"{theirs.cpu / ours.cpu:.1f}x by CPU time"
    )
    return theirs.wall / ours.wall >= TIMES_AS_FAST, our_peak


def show_start(rounds: int) -> None:
    report = WORK / "tiny.junit"
    report.write_text('<testsuite><testcase name="a"/><testcase name="b"/></testsuite>')
    ours, theirs = race([line(GATE, report), line(ZEROCASE, report)], rounds)
    print(f"start: {ours.wall * 1000:.1f} ms against {theirs.wall * 1000:.1f} ms: {theirs.wall / ours.wall:.1f}x")


def main(rounds: int) -> int:
    subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "ran-gate"], cwd=ROOT, check=True)
    if not ZEROCASE.exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "venv"], check=True)
        subprocess.run([WORK / "venv/bin/pip", "install", "--quiet", "zerocase==0.1.7"], check=True)

    met: dict[str, bool] = {}
    for kind in ("junit", "lcov"):
        small, large = write(kind, 10 * MB), write(kind, 100 * MB)
        met[f"{kind} speed"], peak = compare(f"{kind}, 100 MB", large, rounds)
        met[f"{kind} memory"] = peak < PEAK_MB
        tenth, whole = race([line(GATE, small), line(GATE, large)], rounds * 3)
        print(f"{kind}: ten times the input takes {whole.wall / tenth.wall:.1f} times as long (target 11 at most)")
        met[f"{kind} growth"] = whole.wall / tenth.wall <= 11
        small.unlink()
        large.unlink()
    show_start(rounds * 10)

    missed = [target for target, ok in met.items() if not ok]
    print(f"missed: {', '.join(missed)}" if missed else "every target is met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 5))
