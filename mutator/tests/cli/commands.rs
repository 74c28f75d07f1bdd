//! `show`, `replay`, and the program as `cargo mutator`.

use crate::project::{PEER, Project, text};

const SOURCE: &str = "pub fn f(a: u8) -> u8 {
    a * 2
}
pub fn s(a: String) -> String { a + \"!\" }
#[test]
fn t() { assert!(f(3) > 4); }
";

#[test]
fn show_and_replay_let_a_person_check_any_verdict() {
    let project = Project::library(SOURCE);
    project.mutator(&["show", "abc"]).exits(1).says("Run the mutator to write it");
    let outcome = project.run(&[PEER]);
    let id = |name| text(outcome.mutant(name), "id");
    let (killed, survived, unviable) = (id("* with /"), id("* with +"), id("+ with -"));

    project
        .mutator(&["show", &killed[..8]])
        .exits(0)
        .says("KILLED")
        .says("-    a * 2\n+    a / 2\n")
        .says("killed by: t (subject)");
    project.mutator(&["show", survived]).exits(0).says("`6` became `5`").says("to kill it");
    project.mutator(&["show", "xyz"]).exits(1).says("has no mutant `xyz`");
    project.mutator(&["show", ""]).exits(1).says("give more of it");

    project
        .mutator(&["replay", killed])
        .exits(0)
        .says("assertion failed: f(3) > 4")
        .says("Without the diff:\nt (subject) ... ok")
        .says("KILLED");
    project.mutator(&["replay", survived]).exits(2).says("t (subject) ... ok").says("SURVIVED");
    project.mutator(&["replay", unviable]).exits(0).says("cannot subtract").says("UNVIABLE");
}

#[test]
fn cargo_finds_it_as_a_subcommand_and_the_report_goes_where_asked() {
    let project = Project::library(SOURCE);
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-mutator")).parent().unwrap();
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
        .env_remove("CARGO_TARGET_DIR");
    let output = cargo.args(["mutator", PEER, "-o", "../out"]).current_dir(&project.root).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    let report: serde_json::Value =
        serde_json::from_slice(&std::fs::read(project.beside("out/mutants.json")).unwrap()).unwrap();
    assert_eq!(
        (&report["format"], &report["mutants"][0]["file"], &report["mutants"][0]["line"]),
        (&1.into(), &"src/lib.rs".into(), &2.into())
    );
}
