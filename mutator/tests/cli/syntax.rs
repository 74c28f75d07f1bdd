//! Every kind of code gets the verdict that its one-edit diff would get.

use crate::project::{PEER, Project};

const AWKWARD: &str = include_str!("../fixtures/awkward.rs");

#[test]
fn awkward_code_gets_the_verdicts_of_its_plain_diffs() {
    let switched = Project::library(AWKWARD).run(&["--no-doctests"]);
    switched.exits(2).holds_marks().never_says("needs a plain build");
    assert_eq!(switched.mutant("+ with * in called_at_run_time")["rebuilt"], serde_json::Value::Null);
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_awkward_code() {
    Project::library(AWKWARD).run_both_engines(&["--no-doctests"]).exits(2);
}

#[test]
fn engines_agree_on_a_sample_of_awkward_code() {
    Project::library(AWKWARD).run_both_engines_on_a_sample(&["--lib"]);
}

#[test]
fn let_chains_of_edition_2024() {
    let source = "
pub fn both(a: Option<u8>, b: u8) -> u8 {
    if let Some(n) = a && n > b { // unviable: replace && with || // killed: replace > with < // survived: drop `n > b`
        return n;
    }
    0
}
#[test]
fn t() { assert_eq!((both(Some(3), 1), both(None, 1)), (3, 0)); }";
    Project::library(source).manifest(2024, "").run_both_engines(&["--no-doctests"]).exits(2).holds_marks();
}

#[test]
fn a_guard_with_a_let_needs_no_build_of_its_own() {
    let source = "
pub fn read(text: &str) -> u8 {
    match text {
        _ if let Ok(n) = text.parse() => n, // unviable: text.parse() with true // unviable: text.parse() with false
        _ if let Some(_) = text.find('x') => 1, // killed: ('x') with true // survived: ('x') with false
        _ => 0,
    }
}
#[test]
fn t() { assert_eq!((read(\"7\"), read(\"\")), (7, 0)); }";
    let outcome = Project::library(source).manifest(2024, "").run_both_engines(&["--no-doctests"]);
    outcome.exits(2).holds_marks();
    assert_eq!(outcome.count("rebuild"), 0);
}

#[test]
fn edition_2015_and_no_std() {
    let source = "#![no_std]
#![deny(warnings)]
#![allow(deprecated)]
mod inner {
    pub fn half(n: Result<u8, ()>) -> Result<u8, ()> {
        Ok(try!(n) / 2) // killed: replace / with %
    }
}
pub use inner::half;
pub fn name() -> impl Iterator<Item = u8> {
    0..1 // unviable: with ::std::iter::empty()
}
#[test]
fn t() { assert_eq!(half(Ok(8)), Ok(4)); }";
    for edition in [2015, 2018] {
        let source = if edition == 2015 {
            source.to_owned()
        } else {
            source.replace("try!(n)", "n?").replace("use inner", "use crate::inner")
        };
        Project::library(&source).manifest(edition, "").run_both_engines(&["--no-doctests"]).holds_marks();
    }
}

#[test]
fn code_that_cfg_leaves_out_is_not_built() {
    let source = r#"
#[cfg(feature = "extra")]
mod extra;
#[cfg(windows)]
mod missing;
#[cfg(feature = "extra")]
pub const N: u8 = 1 + 2; // not-built: replace + with -
pub fn f(a: u8) -> u8 {
    let mut total = a + 1; // killed: replace + with *
    #[cfg(feature = "extra")]
    { total *= 3; } // not-built: replace *= with +=
    #[cfg(not(feature = "extra"))]
    total.clone_from(&(total * 3)); // killed: replace * with +
    match a {
        #[cfg(feature = "extra")]
        9 => total - 1, // not-built: replace - with +
        _ => total,
    }
}
macro_rules! cfg_if {
    (if #[cfg($when:meta)] { $($yes:item)* } else { $($no:item)* }) => { $(#[cfg($when)] $yes)* $(#[cfg(not($when))] $no)* };
}
cfg_if! {
    if #[cfg(feature = "extra")] {
        pub fn g(a: u8) -> u8 { a / 2 } // not-built: replace / with %
    } else {
        mod plain;
        pub use plain::g;
    }
}
#[test]
fn t() { assert!(f(2) >= 9 && g(3) != 5); }"#;
    let project = Project::library(source)
        .manifest(2021, "[features]\nextra = []")
        .file("src/extra.rs", "pub fn e(a: u8) -> bool { a > 1 } // not-built: replace > with <")
        .file("src/plain.rs", "pub fn g(a: u8) -> u8 { a * 2 } // killed: replace * with +");
    project.run_both_engines(&["--no-doctests"]).holds_marks();
    let with_feature = project.run_both_engines(&["--no-doctests", "--features=extra"]);
    assert_eq!(
        (with_feature.verdict("> with < in e"), with_feature.verdict("* with + in g")),
        ("survived", "not-built")
    );
}

#[test]
fn test_code_is_never_mutated_and_skips_are_listed() {
    let source = r#"
pub fn real(a: u8) -> u8 { a + 1 } // killed: replace + with *
#[cfg_attr(any(), mutants::skip)]
pub fn skipped(a: u8) -> u8 { a + 1 } // skipped: replace + with *
#[cfg_attr(any(), mutants::exclude_re("with -"))]
pub fn partly(a: u8) -> u8 { a + 1 } // skipped: replace + with - // never-reached: replace + with *
pub fn roomy(n: usize) -> usize { Vec::<u8>::with_capacity(n * 2).len() } // skipped: replace * with +
#[cfg(all(test, unix))]
mod helpers { pub fn helper(a: u8) -> u8 { a - 1 } }
mod inner;
#[core::prelude::v1::test]
fn marked() { assert_eq!(real(helpers::helper(3) * 1), 3); }"#;
    let project = Project::library(source).file("src/inner.rs", "#![cfg(test)]\npub fn helper(a: u8) -> u8 { a - 1 }");
    let outcome = project.run_both_engines(&["--no-doctests"]);
    assert!(
        outcome.holds_marks().verdicts().iter().all(|(name, _)| !name.contains("helper") && !name.contains("marked"))
    );
    project.mutator(&["list", PEER]).exits(0).says("in real").never_says("skipped").never_says("in roomy");
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_no_ops_and_their_look_alikes() {
    Project::library(include_str!("../fixtures/proofs.rs")).run_both_engines(&["--lib"]).exits(2);
}

#[test]
fn nesting_without_brackets_is_refused_before_it_overflows_a_stack() {
    let (deep, long) = ("nested more than 256 deep", "chains more than 16384 operators");
    for (open, close, count, refusal) in
        [("Vec<", ">", 300, deep), ("Vec<", "", 200_000, long), ("&", "", 200_000, deep)]
    {
        let source = format!("pub type T = {}u8{};", open.repeat(count), close.repeat(count));
        Project::library(&source).mutator(&["list"]).exits(1).says("line 1").says(refusal);
    }
    let source = format!("pub fn f(a: bool) -> bool {{ {}a }}", "!".repeat(200_000));
    Project::library(&source).mutator(&["list"]).exits(1).says(deep);
}
