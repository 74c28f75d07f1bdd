//! Each way of running a mutant puts it in the sandbox.

use super::harm::{library_with_a_guard, state_of};
use super::machine::ROOT_IN_A_CONTAINER;
use crate::nextest::path_with_nextest;
use crate::project::{PEER, text};

const SOURCE: &str = "/// ```\n/// subject::f(true)\n/// ```
pub fn f(calm: bool) { if !calm { guard::overwrite() } }
#[test] fn t() { f(true) }";
const PAIR: &str = "[[pair]]\nclaim = 'It takes one argument'\nrun = 'subject {more}'\n\
                    positive = { more = ['a'], exit = 0 }\nnegative = { more = [], exit = 101 }";

#[test]
fn doctests_controls_commands_nextest_replay_and_the_audit_harm_nothing() {
    let project = library_with_a_guard(SOURCE)
        .file("src/main.rs", "fn main() { subject::f(true); std::env::args().nth(1).unwrap(); }")
        .file("controls/pair.toml", PAIR)
        .env("PATH", path_with_nextest());
    let (before, project) = (state_of(&project.beside("home")), ROOT_IN_A_CONTAINER.running(project));
    let mut id = String::new();
    for flags in [
        &["--doc"][..],
        &["--controls=controls", "--no-tests"],
        &["--test-command=cargo test --lib"],
        &["--test-tool=nextest", "--lib"],
        &["--test-tool=nextest", "--lib", "--engine=rebuild"],
    ] {
        let outcome = project.run(&[&[PEER, "--re=delete !"], flags].concat());
        assert_eq!(outcome.exits(0).mutant("delete !")["cause"], "refused-write", "{flags:?}");
        assert!(text(outcome.mutant("delete !"), "reason").ends_with("home/notes"), "{flags:?}");
        outcome.never_says(".cargo");
        id = outcome.id("delete !").to_owned();
    }
    project.mutator(&["replay", &id, PEER, "--lib"]).exits(0).says("RUNAWAY");
    project.mutator(&["audit", PEER, "--lib"]).exits(2);
    assert_eq!(state_of(&project.beside("home")), before);
}

#[test]
fn a_command_that_really_fails_is_not_blamed_on_the_sandbox() {
    let project = ROOT_IN_A_CONTAINER
        .running(library_with_a_guard("pub fn f() -> u8 { 7 }\n#[test] fn t() { assert_eq!(f(), 8) }"));
    project.run(&[PEER, "--test-command=cargo test --lib"]).exits(4).never_says("sandbox");
}
