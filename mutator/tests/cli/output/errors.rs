//! What a user is told when an input is wrong or the workspace is not fit for a run, and the exit code.

use super::snapshot;
use super::transcript::{self, Transcript};
use crate::project::Project;

const SOURCE: &str = "pub fn ready() -> bool { true }\n#[test]\nfn t() { assert!(ready()); }\n";

/// Runs the command once for each text of the file.
fn with_each(path: &str, texts: &[&str], command: &str) -> String {
    let project = Project::library(SOURCE);
    let mut transcript = Transcript::new(&project);
    for text in texts {
        transcript.write(path, text);
        transcript.mutator(command);
    }
    transcript.to_string()
}

#[test]
fn bad_flags() {
    let commands = [
        "--no-such-flag",
        "lisst",
        "show",
        "accept abc",
        "--engine steam",
        "--operators some",
        "--jobs 0",
        "--timeout 0",
        "--budget soon",
        "--shard 5/4",
        "--shard half",
        "--doc --no-doctests",
        "--test-tool cargo --test-command true",
        "--since HEAD --in-diff a.diff",
        "--re (",
        "--file [",
        "--package nope",
        "--dir missing",
        "--dir ..",
        "--manifest-path src/Cargo.toml",
        "--output Cargo.toml",
        "--file typo.rs",
        "--iterate",
        "--baseline missing.json",
        "controls",
        "replay xyz",
        "report --format pdf",
    ];
    snapshot("errors-flags", transcript::of(&Project::library(SOURCE), &commands));
}

#[test]
fn a_bad_mutants_toml() {
    let texts = [
        "format = ",
        "format = 2",
        "\npakage = 'a'",
        "package = 3",
        "operators = 'some'",
        "test_tool = 'make'",
        "timeout = 0",
        "[[accepted]]\nid = 'a'",
        "[[accepted]]\nid = 'a'\nreason = ' '",
        "accepted = [{ id = 'a', reason = 'r' },\n{ id = 'a', reason = 'r' }]",
        "[[skip]]\nreason = 'r'",
        "[[skip]]\nname = 'a'\nreason = ''",
        "[[skip]]\nname = '('\nreason = 'r'",
        "[[skip]]\nfile = 'gone.rs'\nreason = 'r'",
        "[[skip]]\nfile = 'lib.rs'\nreason = 'r'",
    ];
    snapshot("errors-config", with_each("mutants.toml", &texts, "list"));
}

#[test]
fn a_bad_configuration_of_cargo_mutants() {
    let texts = ["exclude_re = 'a'", "exclude_re = ['(']", "error_values = ['1 +']", "cap_lints = true"];
    snapshot("errors-cargo-mutants-config", with_each(".cargo/mutants.toml", &texts, "list"));
}

#[test]
fn bad_controls() {
    let pairs = [
        "",
        "negative = { run = 'false' }",
        "negative = { exit = 1 }",
        "negative = { run = 'false', exit = 0 }",
        "negative = { run = 'true', exit = 1 }",
        "negative = { run = 'false', exit = 1, sterr = 'e' }",
        "negative = { run = 'false \"', exit = 1 }",
        "negative = { run = 'false', exit = 1, files = { '../up' = '' } }",
        "negative = { run = 'false', exit = 1, files = { a = { from = 'gone' } } }",
    ]
    .map(|negative| format!("[[pair]]\nclaim = 'c'\npositive = {{ run = 'true', exit = 0 }}\n{negative}"));
    let texts: Vec<_> = pairs.iter().map(String::as_str).chain(["[[pair]]\nclaim = ' '", "# None."]).collect();
    snapshot("errors-controls", with_each("controls/pairs.toml", &texts, "--controls controls"));
}

#[test]
fn a_bad_diff() {
    let diff = |file, hunk| format!("--- a/src/{file}\n+++ b/src/{file}\n@@ -1 +1 @@\n{hunk}");
    let texts =
        ["", "src/lib.rs | 2 +-", &diff("lib.rs", "-a\n+b\n"), &diff("lib.rs", "-a\n"), &diff("gone.rs", "-a\n+b\n")];
    let project = Project::library(SOURCE);
    let unreadable = transcript::of(&project, &["list --in-diff missing.diff", "list --since HEAD"]);
    snapshot("errors-diff", format!("{}{unreadable}", with_each("a.diff", &texts, "list --in-diff a.diff")));
}

#[test]
fn a_bad_report() {
    let texts = ["", r#"{ "format": 1 }"#, r#"{ "format": 2, "mutants": [] }"#, r#"{ "format": 1, "mutants": [{}] }"#];
    let project = Project::library(SOURCE);
    let mut missing = transcript::of(&project, &["report", "show abc", "accept abc --reason r", "merge gone"]);
    missing.write("target/mutator/mutants.json", r#"{ "format": 1, "mutants": [] }"#);
    missing.mutator("show abc");
    missing.mutator("audit --verify target/mutator/mutants.json");
    snapshot("errors-report", format!("{}{missing}", with_each("old.json", &texts, "report old.json")));
}

#[test]
fn a_workspace_that_is_not_fit_for_a_run() {
    let project = Project::library(SOURCE);
    let mut transcript = Transcript::new(&project);
    for source in [
        "pub struct Nothing;",
        "pub fn ready( -> bool { true }",
        "pub fn ready() -> bool { true }\ncompile_error!(\"by design\");",
        "pub fn ready() -> bool { true }",
        "pub fn ready() -> bool { true }\n#[test]\nfn t() { assert!(!ready(), \"by design\"); }",
        "#[cfg(any())]\npub fn ready() -> bool { true }\n#[test]\nfn t() {}",
    ] {
        transcript.write("src/lib.rs", source);
        transcript.mutator("-j2 --lib");
    }
    transcript.write("src/lib.rs", SOURCE);
    for flags in ["-- no_such_test", "--test-command true", "--test-command false"] {
        transcript.mutator(&format!("-j2 --lib {flags}"));
    }
    for (exit, program) in [(1, None), (1, Some("fn main() {}")), (2, None)] {
        program.inspect(|program| transcript.write("src/main.rs", program));
        let sides = format!("positive = {{ run = 'true', exit = 0 }}\nnegative = {{ run = 'false', exit = {exit} }}");
        transcript.write("controls/pairs.toml", &format!("[[pair]]\nclaim = 'c'\n{sides}"));
        transcript.mutator("-j2 --lib --controls controls");
    }
    snapshot("errors-workspace", transcript);
}
