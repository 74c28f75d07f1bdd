//! The short loop remembers its run, and tries only the tests that are new to a survivor.

use std::fs;

use crate::project::{PEER, Project, text};
use crate::scope::with_a_member;

const ADULT: &str = "#[cfg(feature = \"extra\")]
pub fn adult(age: u32) -> bool { age > 17 }
#[cfg(feature = \"extra\")]
#[test]
fn adults() { assert!(adult(30) && !adult(3)); }
#[test]
fn idle() {}
";

#[test]
fn a_bare_command_takes_the_packages_features_and_operators_of_the_last_run() {
    let project = with_a_member().file("part/src/lib.rs", ADULT);
    let first = project.run(&[PEER, "-p", "part", "--features=extra", "--lib"]);
    let id = first.exits(2).id("> with >=");
    let retry = text(&first.report["findings"][0], "retry");
    assert_eq!(retry, format!("mutator --id {id} --package=part --operators=cargo-mutants --features=extra --lib"));
    project.mutator(&["replay", id]).exits(2).says("SURVIVED");
    project.run(&["--id", id]).exits(2).says("as in the last run: --operators=cargo-mutants --features=extra --lib");
    project.run(&["--iterate"]).exits(2).says("1 still open");
    project.mutator(&["suggest", "--rounds=3"]).exits(0).says("adult(17)");

    fs::remove_dir_all(project.root.join("target/mutator")).unwrap();
    project.mutator(&retry.split(' ').skip(1).collect::<Vec<_>>()).exits(2);
    project.editing(&["accept", id, "--reason=known"]).exits(0);
}

#[test]
fn a_survivor_that_this_build_cannot_see_stays_open() {
    let project = with_a_member().file("part/src/lib.rs", ADULT);
    let first = project.run(&[PEER, "-p", "part", "--features=extra"]);
    let id = first.exits(2).id("> with >=");
    let blind = project.run(&["--iterate", "--no-default-features"]);
    assert_eq!(blind.exits(3).says("--features extra").says("1 still open").fate(id), "not-judged");
    project.run(&["--iterate", "--features=extra", "--operators=body"]).exits(3).says("do not make it");
    let elsewhere = project.run(&["--iterate", PEER, "-p", "subject", "--features=of-the-root"]);
    assert_eq!(elsewhere.exits(3).fate(id), "left-out");
    project.run(&[PEER, "-p", "subject"]).exits(0).says("Still open from earlier runs: 1 mutant");
    project.run(&["--iterate", "--features=extra"]).exits(2).says("1 still open");

    project.edit("part/src/lib.rs", "age > 17", "18 <= age");
    project.edit("part/src/lib.rs", "adult(30) && !adult(3)", "adult(30)");
    let edited = project.run(&["--iterate"]);
    assert_eq!(edited.exits(2).says("the code of 1 open mutant has changed").verdict("with true"), "survived");
}

/// Each test leaves a mark beside the project whenever it runs.
const MARKING: &str = r#"pub fn fee(n: u32) -> u32 { n * 2 }
pub fn tax(n: u32) -> u32 { if n > 100 { n / 7 } else { 0 } }
#[cfg(test)]
mod tests {
    use super::*;
    fn mark(name: &str) { std::fs::write(format!("{}/{name}", std::env::var("MARKS").unwrap()), "").unwrap() }
    #[test] fn old() { mark("old"); assert_eq!(fee(2), 4); tax(1); }
    // More.
}
pub fn last(n: u32) -> bool { n > 5 }
"#;

#[test]
fn after_an_edit_of_tests_alone_only_those_run_and_each_survivor_keeps_its_reason() {
    let project = Project::library(MARKING).file("data.txt", "");
    let marks = project.beside("marks");
    let project = project.writing_beside().env("MARKS", &marks);
    let run = |args: &[&str]| {
        fs::create_dir(&marks).unwrap();
        let outcome = project.run(args);
        let mut ran: Vec<_> =
            fs::read_dir(&marks).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        ran.sort();
        fs::remove_dir_all(&marks).unwrap();
        (outcome, ran.join(" "))
    };
    let add = |test: &str| project.edit("src/lib.rs", "// More.", &format!("{test}\n    // More."));
    let (first, _) = run(&[PEER]);

    add(r#"#[test] fn one() { mark("one"); assert!(fee(3) == 6 && tax(700) == 100); }"#);
    let (outcome, ran) = run(&["--id", first.id("* with +")]);
    assert_eq!((outcome.exits(0).says("only tests have changed").verdict("* with +"), &*ran), ("killed", "one"));
    add(r#"#[test] fn two() { mark("two"); }"#);
    let (outcome, ran) = run(&["--iterate"]);
    assert_eq!((outcome.exits(2).verdict("/ with *"), &*ran), ("killed", "one two"));
    let [was, is] = [&first, &outcome].map(|it| &it.mutant("last -> bool with true")["survival"]["branch"]);
    assert_eq!(is["line"].as_u64(), was["line"].as_u64().map(|line| line + 2));

    project.edit("src/lib.rs", r#"mark("two");"#, r#"mark("two"); assert!(last(6));"#);
    let (outcome, ran) = run(&["--iterate"]);
    assert_eq!((outcome.verdict("last -> bool with false"), &*ran), ("killed", "two"));
    assert_eq!(outcome.mutant("> with >= in tax")["survival"]["kind"], "never-differed");

    // Data, helpers and the product may each change what an old test does.
    for (number, (file, old, new)) in
        [("data.txt", "", "x"), ("src/lib.rs", r#", "")"#, r#", "x")"#), ("src/lib.rs", "n * 2", "2 * n")]
            .iter()
            .enumerate()
    {
        project.edit(file, old, new);
        add(&format!("#[test] fn idle_{number}() {{}}"));
        assert_eq!(run(&["--iterate"]).1, "old one two", "{new}");
    }
}

#[test]
fn a_run_that_does_not_build_neither_loses_a_survivor_nor_opens_code_that_no_build_has() {
    let project = Project::library(&format!("{ADULT}#[cfg(windows)]\npub fn never() -> bool {{ true }}\n"))
        .manifest(2021, "[features]\nextra = []");
    project.run(&[PEER, "--lib", "--features=extra"]).exits(2);
    project.edit("src/lib.rs", "idle() {}", "idle() { missing() }");
    project.run(&[PEER, "--lib"]).exits(4);
    project.edit("src/lib.rs", "missing()", "");
    project.run(&["--iterate"]).exits(3).says("1 still open");
    project.edit("src/lib.rs", "!adult(3)", "!adult(17)");
    project.run(&["--iterate", "--features=extra"]).exits(0);
}
