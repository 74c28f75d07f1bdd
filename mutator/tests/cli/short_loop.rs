//! Killing survivors one by one: `--id`, `--iterate`, the findings as JSON, and `review`.

use serde_json::Value;

use crate::project::{Project, text};

const SOURCE: &str = "pub fn is_adult(age: u32) -> bool { age > 17 }
pub fn double(n: u32) -> u32 { n * 2 }
";
const TESTS: &str = "use subject::*;
#[test] fn adults() { assert!(is_adult(30) && !is_adult(3)); }
#[test] fn doubles() { assert_eq!(double(2), 4); }
";
const CONFIG: &str = "operators = 'cargo-mutants'\ndoctests = false\n";

fn project() -> Project {
    Project::library(SOURCE).file("tests/all.rs", TESTS).file("mutants.toml", CONFIG)
}

#[test]
fn a_run_on_one_id_forgets_no_other_survivor() {
    let project = project();
    project.run(&[]).exits(2);
    let json = |args: &[&str]| serde_json::from_str::<Value>(&project.mutator(args).exits(0).stdout).unwrap();
    let listed = json(&["report", "--format=json", "--top=1"]);
    assert_eq!((listed["total"].as_u64(), listed["findings"].as_array().map(Vec::len)), (Some(2), Some(1)));
    let finding = &listed["findings"][0];
    assert!(text(finding, "diff").contains("age >= 17") && text(finding, "advice").contains("17"), "{finding}");
    assert_eq!(json(&["show", text(finding, "id"), "--json"])["branch"], finding["branch"]);

    project.edit("tests/all.rs", "!is_adult(3)", "!is_adult(17)");
    project.run(&["--id=ffffffffffff"]).exits(1).says("ffffffffffff");
    let one = project.run(&["--id", text(finding, "id")]);
    assert_eq!(one.exits(0).says("Still open from earlier runs: 1 mutant").mutants().len(), 1);
    project.run(&["--iterate"]).exits(2).says("0 just killed, and 1 still open").never_says("Score");
    project.edit("tests/all.rs", "double(2), 4", "double(3), 6");
    project.run(&["--iterate"]).exits(0).says("1 just killed, and 0 still open").says("KILLED    src/lib.rs:2");
}

#[test]
fn a_survivor_that_is_skipped_is_not_fixed() {
    let project = project();
    project.run(&["-o", "target/night"]).exits(2);
    project.write("mutants.toml", format!("{CONFIG}[[skip]]\nname = 'double'\nreason = 'later'\n"));
    project.run(&["--baseline=target/night/mutants.json"]).exits(2).says("0 new, 0 fixed, 1 unchanged");
}

#[test]
fn a_review_lists_spare_tests_and_needless_skips() {
    let project = project();
    let more = "#[test] fn again() { assert!(is_adult(30)); }\n#[test] fn idle() { double(1); }\n";
    project.write("tests/all.rs", format!("{TESTS}{more}"));
    let skips = "[[skip]]\nname = 'with false'\nreason = 'dies'\n[[skip]]\nname = '>='\nreason = 'lives'\n";
    project.write("mutants.toml", format!("{CONFIG}{skips}"));
    let review = project.mutator(&["review", "--skips"]);
    review.exits(0).says("NONE OF ITS OWN  again").says("KILLS NOTHING    idle").says("the skip for \"dies\"");
    review.never_says("adults").never_says("doubles").never_says("lives");
}

#[test]
fn a_run_on_one_function_finds_its_tests_among_many_even_behind_code_that_runs_once() {
    let far: String = (0..70).map(|number| format!("#[test] fn far_{number}() {{ other(); }}\n")).collect();
    let source = "
fn other() -> u8 { 1 }
fn first() -> u8 { 2 + 3 } // killed: replace + with *
fn once() -> u8 { static ONCE: std::sync::OnceLock<u8> = std::sync::OnceLock::new(); *ONCE.get_or_init(first) }
#[test] fn a_fills_it() { once(); }
#[test] fn z_checks_it() { assert_eq!(once(), 5); }
";
    let outcome = Project::library(&format!("{source}{far}")).run(&["--lib", "--re=\\+ with \\*"]);
    outcome.exits(0).holds_marks().says("judged by 72 tests");
    // Nothing is claimed of the functions whose tests were only tried in groups.
    assert_eq!(outcome.report["branches"].as_array().unwrap().len(), 1);
}
