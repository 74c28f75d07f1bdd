//! How each kind of test reads an outcome.

use super::control::{Control, Expectation, Texts};
use super::program::program;
use super::*;
use crate::build::Target;
use crate::os::{Ending, Job, Outcome};

const PASSED: &str = "passed";

fn read(test: &Test, ending: Ending, stdout: &str, stderr: &str) -> String {
    match test.read(&Outcome { stdout: stdout.to_owned(), stderr: stderr.to_owned(), ..Outcome::of(ending) }) {
        TestOutcome::Passed => PASSED.to_owned(),
        TestOutcome::Failed(failure) => failure.to_string(),
        TestOutcome::Stopped(limit) => format!("stopped: {limit:?}"),
    }
}

fn target() -> Target {
    Target { package: "p".to_owned(), kind: "lib".to_owned(), name: "p".to_owned() }
}

pub fn libtest() -> Test {
    libtest_named("t")
}

pub fn libtest_named(name: &str) -> Test {
    super::libtest::Libtest { target: target(), names: vec![name.to_owned()], in_parallel: false }.into_test()
}

#[test]
fn exit_0_is_a_pass_only_for_a_test_that_asks_no_more() {
    let both = |test: Test| [0, 1].map(|code| read(&test, Ending::Exit(code), "", ""));
    assert_eq!(both(libtest()), ["exited 0 before the test had ended", "exited 1"]);
    for test in [program(&target()), doctest("d", false), nextest::whole_suite(0), command::command("make")] {
        assert_eq!(both(test), [PASSED, "exited 1"]);
    }
    assert_eq!(both(doctest("d", true)), ["did not panic", PASSED]);
}

#[test]
fn libtest_passes_only_with_a_summary_of_the_right_count() {
    let summary = |passed| format!("test result: ok. {passed} passed; 0 failed; 0 ignored; 0 measured\n");
    let exited = |code, stdout: &str| read(&libtest(), Ending::Exit(code), stdout, "");
    assert_eq!(exited(0, &summary(1)), PASSED);
    assert_eq!(exited(0, &(summary(9) + &summary(1))), PASSED);
    assert_eq!(exited(0, &summary(0)), "ran 0 tests, and should run 1");
    assert_eq!(exited(3, &summary(1)), "exited 3");
    let panic = "thread 'a' (7) panicked at src/lib.rs:4:90:\nassertion failed: x\nnote: more";
    assert_eq!(exited(101, panic), "panicked at src/lib.rs:4: assertion failed: x");
}

#[test]
fn a_control_needs_its_exit_code_and_its_texts_each_in_its_stream() {
    let texts = |holds: &str, lacks: &str| Texts { holds: vec![holds.to_owned()], lacks: vec![lacks.to_owned()] };
    let expectation = Expectation { exit: 3, stdout: texts("a", "b"), stderr: texts("c", "d") };
    let test = Control { pair: String::new(), side: "", job: Job::default(), expectation }.test();
    assert_eq!(read(&test, Ending::Exit(3), "a d", "b c"), PASSED);
    assert_eq!(read(&test, Ending::Exit(0), "a", "c"), "exited 0, and should exit 3");
    assert_eq!(read(&test, Ending::Signal(3), "a", "c"), "crashed with signal 3, and should exit 3");
    assert_eq!(read(&test, Ending::Exit(3), "c", "a"), "stdout should hold \"a\"");
    assert_eq!(read(&test, Ending::Exit(3), "a", "c d"), "stderr should not hold \"d\"");
}

#[test]
fn a_crash_is_a_runaway_only_if_the_allocator_gave_up() {
    let (test, gave_up) = (doctest("d", false), "memory allocation of 9 bytes failed");
    assert_eq!(read(&test, Ending::Signal(6), "", gave_up), "stopped: Memory");
    assert_eq!(read(&test, Ending::Exit(0), "", gave_up), PASSED);
    assert_eq!(read(&test, Ending::Signal(6), "", ""), "crashed with signal 6");
    assert_eq!(read(&test, Ending::Signal(6), "", "main has overflowed its stack"), "overflowed its stack");
    assert_eq!(read(&test, Ending::Stopped(crate::os::Limit::Time), "", ""), "stopped: Time");
}
