"""Runs the mutator with no configuration on published crates, and holds a sample of each against `--engine rebuild`.

Usage: python3 benchmarks/field.py MUTATOR [NAME@VERSION...]

It exits 1 unless each run ends and each sampled verdict agrees. None of these crates deletes files or sends signals.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mutator import ENVIRONMENT, fresh_copy

CRATES = """
adler2@2.0.1 arrayvec@0.7.9 base16ct@0.2.0 choose@1.3.7 deunicode@1.6.2 fnv@1.0.7 heck@0.5.0 hex@0.4.3 hexyl@0.17.0
httpdate@1.0.3 humantime@2.4.0 indenter@0.3.4 itertools@0.14.0 itoa@1.0.15 lexopt@0.3.1 mini-redis@0.4.1 natord@1.0.9
percent-encoding@2.3.2 pico-args@0.5.0 roxmltree@0.20.0 rustc-demangle@0.1.26 scopeguard@1.2.0 semver@1.0.27
serde_json@1.0.145 shell-words@1.1.0 shlex@1.3.0 smawk@0.3.2 strsim@0.11.1 termtree@0.5.1 urlencoding@2.1.3
"""
VERDICTS = 10


def verdicts(mutator: str, folder: Path, sample: int, engine: str) -> tuple[dict[str, str], bool]:
    """By name, those that a build decided, and whether the sample is all that there is."""
    command = [mutator, "run", "--sample", str(sample), "--seed", "1", "--engine", engine]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode not in (0, 2, 5):
        raise RuntimeError(f"exit {done.returncode} with --engine {engine}\n{done.stderr[-1500:]}")
    mutants = json.loads((folder / "target/mutator/mutants.json").read_text())["mutants"]
    # A plain build counts no steps, so an endless loop may end there in another way.
    found = {f"{it['name']} [{it['id']}]": it["verdict"].replace("runaway", "killed") for it in mutants}
    return {name: it for name, it in found.items() if it not in ("skipped", "not-built")}, len(mutants) < sample


def differences(mutator: str, folder: Path) -> tuple[int, list[str]]:
    sample = VERDICTS
    switched, is_all = verdicts(mutator, folder, sample, "switched")
    while len(switched) < VERDICTS and not is_all:
        sample = math.ceil(sample * (VERDICTS + 1) / max(len(switched), 2))
        switched, is_all = verdicts(mutator, folder, sample, "switched")
    rebuilt, _ = verdicts(mutator, folder, sample, "rebuild")
    return len(switched), [
        f"{name}: {it}, rebuilt {rebuilt[name]}" for name, it in switched.items() if it != rebuilt[name]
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
