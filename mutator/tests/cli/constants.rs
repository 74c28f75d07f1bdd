//! A mutant of a constant is switched where the constant is used, unless some use lies out of reach.

use crate::project::{Outcome, PEER, Project};

const SOURCE: &str = "
mod units {
    pub const KIB: u64 = 4 * 256; // killed: replace * with +
    pub struct Limit;
    impl Limit { pub const MIB: u64 = KIB * 1024; } // killed: replace * with +
}
use units::{KIB, Limit};
const SPARE: usize = 3 + 1; // survived: replace + with -
const STEP: u64 = 3 + 3; // unviable: replace + with -
static SQUARES: [u32; 2] = [square(2), square(3)];
const fn square(n: u32) -> u32 { n * n } // killed: replace * with +
#[derive(Debug, PartialEq)]
pub enum Level { Low, High }
const LEVEL: Level = if cfg!(any()) && cfg!(any()) { Level::High } else { Level::Low }; // no-op: replace && with ||
pub fn unit(bytes: u64) -> u8 {
    match bytes / STEP { 0..KIB => 0, KIB..Limit::MIB => 1, _ => 2 }
}
pub fn buffer() -> Vec<u8> { [0; SPARE].into() }
#[test]
fn uses_each() {
    assert_eq!((unit(6000), unit(60_000), SQUARES[1], LEVEL), (0, 1, 9, Level::Low));
    assert!(!buffer().is_empty());
}";
const SOME: [&str; 2] = [PEER, "--re=^src/lib.rs:([0-9]|1[0-4]):.* with (\\+|-|\\|\\|)( in square)?$"];

fn rebuilt(outcome: &Outcome) -> usize {
    outcome.mutants().iter().filter(|mutant| mutant["rebuilt"] == true).count()
}

#[test]
fn constants_statics_and_what_computes_them_need_no_build_of_their_own() {
    assert_eq!(rebuilt(Project::library(SOURCE).run(&SOME).holds_marks()), 0);
}

#[test]
fn a_use_that_no_switch_can_reach_brings_a_plain_build() {
    let source = "pub const N: usize = 3 * 2; // killed: replace * with +\n#[test] fn t() {}\n";
    let uses = [
        ("src/lib.rs", "pub type Six = [u8; N]; #[test] fn u() { assert_eq!(size_of::<Six>(), 6); }"),
        ("src/lib.rs", "macro_rules! n { () => { N } } #[test] fn u() { assert_eq!(n!(), 6); }"),
        ("src/lib.rs", "#[test] fn u() { assert_eq!(format!(\"{N}\"), \"6\"); }"),
        ("src/lib.rs", "/// ```\n/// use subject::*;\n/// assert_eq!(N, 6);\n/// ```\npub fn f() {}"),
        ("tests/it.rs", "#[test] fn u() { assert_eq!(subject::N, 6); }"),
    ];
    let project = Project::library(source);
    for (file, code) in uses {
        project.write("src/lib.rs", source);
        project.write(file, [if file == "src/lib.rs" { source } else { "" }, code].concat());
        assert_eq!(rebuilt(project.run(&[PEER, "--re=with \\+"]).holds_marks()), 1, "{code}");
    }
}

#[test]
fn a_constant_that_a_doctest_names_needs_a_plain_build_only_to_pass_the_doctests() {
    let source = "
pub const CHECKED: u32 = 3 * 2; // killed: replace * with +
pub const COMPARED: u32 = 4 * 2; // survived: replace * with +
/// ```
/// assert_eq!(subject::both(), [subject::CHECKED, subject::COMPARED]);
/// ```
pub fn both() -> [u32; 2] { [CHECKED, COMPARED] }
#[test] fn t() { assert_eq!(both()[0], 6); }";
    let outcome = Project::library(source).run(&[PEER, "--re=with \\+"]);
    assert_eq!((rebuilt(outcome.holds_marks()), &outcome.mutant(":3:")["rebuilt"]), (1, &true.into()));
}

#[test]
fn a_loop_that_has_lost_its_step_is_unviable_only_where_the_compiler_enters_it() {
    let source = "
const fn sum(most: u32) -> u32 {
    let (mut sum, mut at) = (0, 1);
    while at <= most { sum = at; at += 1; } // unviable: replace += with *=
    while at < most { at += 1; } // no-op: replace += with *=
    sum
}
const THREE: u32 = sum(3);
#[test] fn t() { assert_eq!(THREE, 3); }";
    let outcome = Project::library(source).run(&[PEER, "--lib", "--re=with \\*="]);
    assert_eq!(outcome.holds_marks().mutant(":4:")["lint"], "long_running_const_eval");
    assert!(outcome.mutant(":4:")["reason"].as_str().unwrap().starts_with("constant evaluation never ends"));
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_constants() {
    Project::library(SOURCE).run_both_engines(&["--lib"]).holds_marks();
}

#[test]
fn engines_agree_on_a_sample_of_constants() {
    Project::library(SOURCE).run_both_engines_on_a_sample(&["--lib"]);
}
