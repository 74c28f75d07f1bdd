//! How each kind of judge reads an outcome.

use super::*;
use crate::controls::{Expectation, Texts};

fn ruling(kind: &Kind, ending: Ending, stdout: &str, stderr: &str) -> Ruling {
    let outcome = Outcome { stdout: stdout.to_owned(), stderr: stderr.to_owned(), ..Outcome::of(ending) };
    Judge { name: String::new(), kind: kind.clone() }.ruling(&outcome)
}

fn fail(why: &str) -> Ruling {
    Ruling::Fail(why.to_owned())
}

fn target() -> Target {
    Target { package: "p".to_owned(), kind: "lib".to_owned(), name: "p".to_owned() }
}

#[test]
fn exit_0_is_a_pass_only_for_a_judge_that_asks_no_more() {
    let tests = Kind::Tests { target: target(), names: vec!["t".to_owned()], in_parallel: false };
    let program = Kind::Program { target: target(), args: Vec::new() };
    let both = |kind: &Kind| [0, 1].map(|code| ruling(kind, Ending::Exit(code), "", ""));
    assert_eq!(both(&tests), [fail("exited 0 before the test had ended"), fail("exited 1")]);
    assert_eq!(both(&program), [Ruling::Pass, fail("exited 1")]);
    assert_eq!(both(&Kind::Doctest { should_panic: false }), [Ruling::Pass, fail("exited 1")]);
    assert_eq!(both(&Kind::Doctest { should_panic: true }), [fail("did not panic"), Ruling::Pass]);
}

#[test]
fn a_control_needs_its_exit_code_and_its_texts_each_in_its_stream() {
    let texts = |holds: &str, lacks: &str| Texts { holds: vec![holds.to_owned()], lacks: vec![lacks.to_owned()] };
    let expectation = Expectation { exit: 3, stdout: texts("a", "b"), stderr: texts("c", "d") };
    let kind = Kind::Control(Box::new(Control { pair: String::new(), side: "", job: Job::default(), expectation }));
    assert_eq!(ruling(&kind, Ending::Exit(3), "a d", "b c"), Ruling::Pass);
    assert_eq!(ruling(&kind, Ending::Exit(0), "a", "c"), fail("exited 0, and should exit 3"));
    assert_eq!(ruling(&kind, Ending::Signal(3), "a", "c"), fail("crashed with signal 3, and should exit 3"));
    assert_eq!(ruling(&kind, Ending::Exit(3), "c", "a"), fail("stdout should hold \"a\""));
    assert_eq!(ruling(&kind, Ending::Exit(3), "a", "c d"), fail("stderr should not hold \"d\""));
}

#[test]
fn a_crash_is_a_runaway_only_if_the_allocator_gave_up() {
    let (kind, gave_up) = (Kind::Doctest { should_panic: false }, "memory allocation of 9 bytes failed");
    assert_eq!(ruling(&kind, Ending::Signal(6), "", gave_up), Ruling::Stopped(Limit::Memory));
    assert_eq!(ruling(&kind, Ending::Exit(0), "", gave_up), Ruling::Pass);
    assert_eq!(ruling(&kind, Ending::Signal(6), "", ""), fail("crashed with signal 6"));
    assert_eq!(ruling(&kind, Ending::Signal(6), "", "main has overflowed its stack"), fail("overflowed its stack"));
    assert_eq!(ruling(&kind, Ending::Stopped(Limit::Time), "", ""), Ruling::Stopped(Limit::Time));
}
