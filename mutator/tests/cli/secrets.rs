//! No report holds a value of the environment, and no suggested test depends on the machine.

use std::fs;

use crate::project::{Outcome, PEER, Project, manifest, text};

const TOKEN: &str = "made-up-7c1f09e2b54d48a6-and-long-enough-to-be-cut-off-in-a-report";

#[track_caller]
fn assert_no_leak(project: &Project, outcome: &Outcome) {
    for file in fs::read_dir(project.root.join("target/mutator")).unwrap().map(|file| file.unwrap().path()) {
        assert!(!fs::read_to_string(&file).unwrap().contains("made-up"), "{}", file.display());
    }
    outcome.never_says("made-up");
}

#[test]
fn a_value_that_a_survivor_gives_or_a_kill_prints_is_masked() {
    let source = r#"
fn token() -> String { std::env::var("API_TOKEN").unwrap() }
pub fn header() -> String { format!("Bearer {}", token()) }
pub fn is_known(key: &str) -> bool { key.len() > 3 }
pub fn is_admin(key: String) -> bool { key == "admin" }
#[test] fn weak() { header(); is_admin(token()); }
#[test] fn loud() {
    let from_a_file = std::fs::read_to_string(".env").unwrap();
    assert!(is_known("long"), "{} {:?} {}", std::env::var("GIVEN").unwrap(), std::env::var("API_TOKEN"), from_a_file);
}"#;
    let project = Project::library(source).file(".gitignore", ".env").file(".env", "\u{feff}DB_KEY=\"made-up-3\"\r\n");
    project.commit();
    let project = project.env("API_TOKEN", TOKEN);
    let given = ["--config=env.GIVEN='made-up-1'", "--config", "http.user-agent='made-up-2'", "--lib"];
    let outcome = project.run(&given);
    assert_no_leak(&project, outcome.exits(2).says("[$API_TOKEN]"));
    let reason = text(outcome.mutant("is_known -> bool with false"), "reason");
    assert!(reason.contains(r#"[$GIVEN] Ok("[$API_TOKEN]")"#) && reason.contains("[$DB_KEY]"), "{reason}");
    let replay = project.mutator(&[&["replay", outcome.id("is_known -> bool with false")][..], &given].concat());
    replay.exits(0).says("[$GIVEN]").never_says("made-up");
    assert_no_leak(&project, &project.run(&[&given[..], &["--fail-fast"]].concat()));
    let command = format!("--test-command=GIVEN={TOKEN} cargo test --lib");
    assert_no_leak(&project, project.run(&[PEER, &command, "--re=is_known -> bool with false"]).exits(0));
}

#[test]
fn what_a_failing_test_or_build_prints_is_masked() {
    let source = r#"pub fn f() -> u8 { 7 }
#[test] fn t() { panic!("no answer from {}", std::env::var("DATABASE").unwrap()) }"#;
    let project = Project::library(source).env("DATABASE", "db://me:made-up@nowhere.invalid");
    assert_no_leak(&project, project.run(&[PEER, "--lib"]).exits(4).says("no answer from [$DATABASE]"));
    project.write("build.rs", r#"fn main() { panic!("{}", &env!("DATABASE")[5..16]) }"#);
    assert_no_leak(&project, project.run(&[PEER, "--lib"]).exits(4).says("me:[$DATABASE]@"));
}

#[test]
fn no_suggested_test_depends_on_the_environment_the_machine_or_another_process() {
    let guard = r#"extern "C" { fn kill(process: i32, signal: i32) -> i32; fn getuid() -> u32; }
/// Signal 0 delivers nothing.
pub fn exists(process: i32) -> bool { unsafe { kill(process, 0) == 0 } }
pub fn user() -> u32 { unsafe { getuid() } }"#;
    let project = Project::library("")
        .file("../credentials", "made-up-4")
        .file(".gitignore", "own.txt")
        .file("own.txt", "made-up-5");
    let source = format!(
        r#"pub fn set() -> String {{ format!("Bearer {{}}", std::env::var("API_TOKEN").unwrap_or_default()) }}
pub fn unset() -> String {{ std::env::var("NOT_SET_HERE").unwrap_or("8080".into()) }}
pub fn all() -> String {{ std::env::vars().any(|it| it.0 == "API_TOKEN").to_string() }}
pub fn stored() -> String {{ std::fs::read_to_string({:?}).unwrap_or("none".into()) }}
pub fn ignored() -> String {{ std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/own.txt")).unwrap_or("none".into()) }}
pub fn cores() -> String {{ std::thread::available_parallelism().map_or(1, |it| it.get()).to_string() }}
pub fn user() -> String {{ guard::user().to_string() }}
pub fn folder() -> String {{ std::env::temp_dir().display().to_string() }}
pub fn stop(process: i32) -> String {{ guard::exists(process).to_string() }}
pub fn tame(number: u8) -> String {{ std::thread::spawn(move || number.to_string()).join().unwrap() }}
#[test] fn t() {{}}"#,
        project.beside("credentials")
    );
    let project = project
        .manifest(2021, "[dependencies]\nguard.path = 'guard'\n[workspace]\nexclude = ['guard']")
        .file("guard/Cargo.toml", manifest("guard", 2021, ""))
        .file("guard/src/lib.rs", guard)
        .file("src/lib.rs", source)
        .env("API_TOKEN", TOKEN);
    project.commit();
    project.run(&[PEER, "--lib", "--re=String::new"]).exits(2);
    let outcome = project.mutator(&["suggest", "--rounds=2"]);
    let offered = outcome.exits(0).mutants().iter().filter(|mutant| mutant["suggestion"].is_object());
    assert_eq!(Vec::from_iter(offered.map(|mutant| text(mutant, "function"))), ["tame"]);
    assert_no_leak(&project, &outcome);
}
