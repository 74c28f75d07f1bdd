"""Runs the mutator with no configuration on published crates, and holds a sample of each against plain `cargo test`.

Usage: python3 benchmarks/field.py MUTATOR [NAME@VERSION...]

Each sampled diff is applied to the crate, so the reference shares no code with the mutator. It runs in no sandbox: none
of these crates deletes files or sends signals. The script exits 1 unless each run ends and each verdict agrees.
"""

import json
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from mutator import ENVIRONMENT, fresh_copy

CRATES = """
adler2@2.0.1 arrayvec@0.7.9 base16ct@0.2.0 choose@1.3.7 deunicode@1.6.2 fnv@1.0.7 heck@0.5.0 hex@0.4.3 hexyl@0.17.0
httpdate@1.0.3 humantime@2.4.0 indenter@0.3.4 itertools@0.14.0 itoa@1.0.15 lexopt@0.3.1 mini-redis@0.4.1 natord@1.0.9
percent-encoding@2.3.2 pico-args@0.5.0 roxmltree@0.20.0 rustc-demangle@0.1.26 scopeguard@1.2.0 semver@1.0.27
serde_json@1.0.145 shell-words@1.1.0 shlex@1.3.0 smawk@0.3.2 strsim@0.11.1 termtree@0.5.1 urlencoding@2.1.3
"""
VERDICTS = 10
# Cargo cannot tell a runaway from a kill, or a no-op from a survivor.
AS_CARGO_SEES_IT = {"runaway": "killed", "no-op": "survived"}
# A style lint that the crate denies makes no mutant unviable.
WITHOUT_LINTS = ENVIRONMENT | {"RUSTFLAGS": "--cap-lints=warn"}
MOST_MEMORY = 8 << 30


def sample_of(mutator: str, folder: Path) -> list[dict[str, Any]]:
    """Gives mutants that a build or a proof has decided: enough of them, or else all."""
    size = VERDICTS
    while True:
        command = [mutator, "run", "--sample", str(size), "--seed", "1"]
        done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode not in (0, 2, 5):
            raise RuntimeError(f"exit {done.returncode}\n{done.stderr[-1500:]}")
        mutants = json.loads((folder / "target/mutator/mutants.json").read_text())["mutants"]
        decided = [it for it in mutants if it["verdict"] not in ("skipped", "not-built")]
        if len(decided) >= VERDICTS or len(mutants) < size:
            return decided
        size = math.ceil(size * (VERDICTS + 1) / max(len(decided), 2))


def cargo_test(folder: Path, flags: list[str], seconds: float | None) -> tuple[bool, str]:
    """Says whether it passed in time, and gives what it printed."""

    def limit_memory() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        command = ["cargo", "test", *flags]
        child = subprocess.Popen(
            command, cwd=folder, env=WITHOUT_LINTS, stdout=log, stderr=log, process_group=0, preexec_fn=limit_memory
        )
        try:
            child.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        log.seek(0)
        return child.returncode == 0, log.read(1 << 24)


def verdict_of_the_diff(folder: Path, mutant: dict[str, Any], seconds: float) -> str:
    file = folder / mutant["file"]
    original, start, end = file.read_bytes(), mutant["span"]["start"], mutant["span"]["end"]
    # A mutant is built with no later line moved.
    lost_lines = b"\n" * (original[start:end].count(b"\n") - mutant["replacement"].count("\n"))
    file.write_bytes(original[:start] + mutant["replacement"].encode() + lost_lines + original[end:])
    try:
        has_built, messages = cargo_test(folder, ["--no-run", "--message-format=json"], seconds)
        if not has_built or ("lint" in mutant and f'"code":"{mutant["lint"]}"' in messages):
            return "unviable"
        return "survived" if cargo_test(folder, [], seconds)[0] else "killed"
    finally:
        file.write_bytes(original)


def differences(mutator: str, folder: Path) -> tuple[int, list[str]]:
    mutants, started = sample_of(mutator, folder), time.perf_counter()
    if not cargo_test(folder, [], None)[0]:
        raise RuntimeError("plain `cargo test` fails")
    seconds = 10 + 3 * (time.perf_counter() - started)
    found = [(it, verdict_of_the_diff(folder, it, seconds)) for it in mutants]
    return len(mutants), [
        f"{it['name']}: {it['verdict']}, and {real} under Cargo"
        for it, real in found
        if AS_CARGO_SEES_IT.get(it["verdict"], it["verdict"]) != real
    ]


def main(mutator: str, crates: list[str]) -> int:
    passed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for crate in crates:
            started, folder = time.perf_counter(), fresh_copy(crate, Path(scratch))
            try:
                count, faults = differences(mutator, folder)
            except RuntimeError as error:
                count, faults = 0, [str(error)]
            print(
                f"{crate}: {count} verdicts in {time.perf_counter() - started:.0f} s", *faults, sep="\n  ", flush=True
            )
            passed += not faults
            shutil.rmtree(folder)
    print(f"{passed} of {len(crates)} ran and agree")
    return passed < len(crates)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2:] or CRATES.split()))
