"""Times whole runs with and without the sandbox, and a run beside a large ignored folder against one without it.

Usage: python3 benchmarks/sandbox.py MUTATOR [NAME@VERSION...]

The runs are warm, so that the build does not hide the cost. It exits 1 if either adds more than a tenth.
None of these crates deletes files or sends signals.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from mutator import fresh_copy, timed

CRATES = ["arrayvec@0.7.9", "semver@1.0.27", "strsim@0.11.1"]
ROUNDS = 5
MOST = 1.1
IGNORED_FILES = 50_000
WRITING_TEST = '#[test] fn writes() { std::fs::write("left", "").unwrap(); semver::Version::parse("1.2.3").unwrap(); }'


def ratio(label: str, first: tuple[list[str], Path], second: tuple[list[str], Path]) -> float:
    """The two take turns, and the best time of each counts, since other load only ever adds time."""
    rounds = [[timed(command, folder, {0, 2}).seconds for command, folder in (first, second)] for _ in range(ROUNDS)]
    ours, other = (min(times[side] for times in rounds) for side in (0, 1))
    print(f"{label}: {ours:.2f} s against {other:.2f} s, {ours / other:.2f}x", flush=True)
    return ours / other


def with_ignored_files(count: int, scratch: Path) -> Path:
    folder = fresh_copy("semver@1.0.27", scratch)
    (folder / ".gitignore").write_text("target\nnode_modules\n")
    (folder / "tests/writes.rs").write_text(WRITING_TEST)
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write('\n[[test]]\nname = "writes"\n')
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    for number in range(count):
        file = folder / f"node_modules/{number // 50}/{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(number))
    return folder


def main(mutator: str, crates: list[str]) -> int:
    run = [mutator, "-j2"]
    with tempfile.TemporaryDirectory() as scratch:
        copies = [fresh_copy(crate, Path(scratch)) for crate in crates]
        ratios = [ratio(copy.name, (run, copy), ([*run, "--no-sandbox"], copy)) for copy in copies]
        large, plain = (with_ignored_files(count, Path(scratch)) for count in (IGNORED_FILES, 0))
        parser = [*run, "--file", "parse.rs"]
        ratios.append(ratio(f"{IGNORED_FILES} ignored files", (parser, large), (parser, plain)))
    return max(ratios) > MOST


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2:] or CRATES))
