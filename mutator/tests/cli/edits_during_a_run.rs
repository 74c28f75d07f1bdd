//! A run reads the project once, so an edit while it lasts changes nothing in its report.

use std::sync::LazyLock;

use serde_json::Value;

use crate::project::{Project, manifest};

/// The constants get builds of their own, which start long after the edit. Each mutant has at most one killer.
const SOURCE: &str = "pub mod other;
pub const LIMIT: u8 = 3 * 2;
pub const SPARE: u8 = 5 + 2;
";
const PROGRAM: &str = r#"fn main() {
    let text = std::fs::read_to_string("word.txt").unwrap();
    assert_eq!(text, "word");
    std::process::exit(i32::from(!text.is_empty()));
}"#;
const TEST: &str = r#"#[test]
fn limit() { assert_eq!(subject::LIMIT.to_string(), std::fs::read_to_string("tests/limit.txt").unwrap()); }"#;
const PAIR: &str = "[[pair]]
claim = 'A word is found'
positive = { run = 'true', exit = 0 }
negative = { run = 'subject', files = { 'word.txt' = { from = 'word.txt' } }, exit = 1 }";
/// The first build makes the edit, by copying the files of one folder over the user's own.
const BUILD_SCRIPT: &str = r#"fn main() {
    let mut copy = std::process::Command::new("cp");
    assert!(copy.args(["-R", concat!(env!("EDITS"), "/."), env!("PROJECT")]).status().unwrap().success());
}"#;

/// The report without its times.
fn report_with_edit(path: &str, content: &str) -> Value {
    let project = Project::library(SOURCE)
        .file("src/other.rs", "pub struct Other;")
        .file("src/main.rs", PROGRAM)
        .file("build.rs", BUILD_SCRIPT)
        .file("tests/limit.rs", TEST)
        .file("tests/limit.txt", "6")
        .file("controls/pairs.toml", PAIR)
        .file("controls/word.txt", "word")
        .file(&format!("../edits/{path}"), content);
    let (edits, root) = (project.beside("edits"), project.root.clone());
    let project = project.env("EDITS", edits).env("PROJECT", root);
    let chosen = r"--re=\* with \+|\+ with -|delete !";
    let mut outcome = project.editing(&["-j2", "--test=limit", "--controls=controls", chosen]);
    assert_eq!(project.read(path), content, "the edit was not made");
    let verdicts: Vec<_> = outcome.exits(2).verdicts().into_iter().map(|found| found.1).collect();
    assert_eq!(verdicts, ["killed", "survived", "killed"], "{}", outcome.printed);
    outcome.report["steps"].take();
    outcome.report
}

#[track_caller]
fn assert_changes_nothing(path: &str, content: &str) {
    static UNDISTURBED: LazyLock<Value> = LazyLock::new(|| report_with_edit("src/lib.rs", SOURCE));
    assert_eq!(report_with_edit(path, content), *UNDISTURBED);
}

#[test]
fn a_half_typed_module() {
    assert_changes_nothing("src/other.rs", "fn half_typed(");
}

#[test]
fn a_change_to_a_mutated_file() {
    assert_changes_nothing("src/main.rs", "fn main() {}");
}

#[test]
fn a_weakened_test() {
    assert_changes_nothing("tests/limit.rs", "#[test]\nfn limit() {}");
}

#[test]
fn a_change_to_a_file_that_a_test_reads() {
    assert_changes_nothing("tests/limit.txt", "5");
}

#[test]
fn a_change_to_a_control() {
    assert_changes_nothing("controls/pairs.toml", &PAIR.replace("exit = 1", "exit = 2"));
}

#[test]
fn a_change_to_a_file_that_a_control_reads() {
    assert_changes_nothing("controls/word.txt", "");
}

#[test]
fn a_change_to_the_manifest() {
    assert_changes_nothing("Cargo.toml", &manifest("subject", 2021, "[lib]\nname = 'renamed'"));
}

#[test]
fn a_new_file() {
    assert_changes_nothing("src/bin/half_typed.rs", "fn half_typed(");
}
