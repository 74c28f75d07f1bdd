//! How to ask things of a libtest binary, and how to read its answers.

use crate::sandbox::{Ending, Job, Outcome};

pub fn listing(binary: Job, args: &[String]) -> Job {
    binary.args(["--list", "--format", "terse"]).args(args)
}

pub fn listed(stdout: &str) -> Vec<String> {
    let names = stdout.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    names.map(str::to_owned).collect()
}

/// Whether a test is ignored was settled when it was chosen.
pub fn running(binary: Job, names: &[String], in_parallel: bool) -> Job {
    binary.args(["--exact", "--include-ignored"]).args((!in_parallel).then_some("--test-threads=1")).args(names)
}

/// Exit 0 is not enough: names that match nothing give it, and so does `process::exit(0)` inside a test.
pub fn objection(outcome: &Outcome, expected: usize) -> Option<String> {
    if !outcome.succeeded() {
        return Some(failure(outcome));
    }
    let summary = outcome.stdout.rsplit_once("test result: ok. ").and_then(|(_, rest)| rest.split_once(" passed"));
    match summary.and_then(|(count, _)| count.parse::<usize>().ok()) {
        Some(passed) if passed == expected => None,
        Some(passed) => Some(format!("ran {passed} tests, and should run {expected}")),
        None => Some("exited 0 before the test had ended".to_owned()),
    }
}

/// The first panic, or else how the process ended.
pub fn failure(outcome: &Outcome) -> String {
    let panic = [&outcome.stdout, &outcome.stderr].into_iter().find_map(|stream| {
        let mut lines = stream.split_once(" panicked at ")?.1.lines();
        // A column of woven code would mislead.
        let (place, _) = lines.next()?.trim_end_matches(':').rsplit_once(':')?;
        Some(format!("panicked at {place}: {:.200}", lines.next().unwrap_or_default()))
    });
    match &outcome.ending {
        Ending::Signal(_) if outcome.stderr.contains("has overflowed its stack") => "overflowed its stack".to_owned(),
        Ending::Exit(_) => panic.unwrap_or_else(|| outcome.ending.to_string()),
        ending => ending.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exited(code: i32, stdout: &str) -> Outcome {
        Outcome { stdout: stdout.to_owned(), ..Outcome::of(Ending::Exit(code)) }
    }

    #[test]
    fn only_a_summary_with_the_right_count_is_a_pass() {
        let summary = |passed| format!("test result: ok. {passed} passed; 0 failed; 0 ignored; 0 measured\n");
        assert_eq!(objection(&exited(0, &summary(1)), 1), None);
        assert_eq!(objection(&exited(0, &(summary(9) + &summary(1))), 1), None);
        assert_eq!(objection(&exited(0, &summary(0)), 1).unwrap(), "ran 0 tests, and should run 1");
        assert_eq!(objection(&exited(0, "test a ... "), 1).unwrap(), "exited 0 before the test had ended");
        assert_eq!(objection(&exited(3, &summary(1)), 1).unwrap(), "exited 3");
    }

    #[test]
    fn a_failure_is_named_by_its_panic() {
        let outcome = exited(101, "thread 'a' (7) panicked at src/lib.rs:4:90:\nassertion failed: x\nnote: more");
        assert_eq!(failure(&outcome), "panicked at src/lib.rs:4: assertion failed: x");
    }
}
