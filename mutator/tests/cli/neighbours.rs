//! Tests that are flaky, depend on their order, or share something. None may hand out a false kill.

use crate::project::{PEER, Project};

/// No test here pins `f` down, so each of its mutants must live.
fn with_tests(tests: &str) -> Project {
    Project::library(&format!("pub fn f(a: u8, b: u8) -> u8 {{ (a | b) + (a & b) * 2 }}\n{tests}"))
}

fn verdicts(project: &Project, note: &str) -> Vec<String> {
    let outcome = project.run(&[PEER, "--no-doctests", "--exclude-re=with [/-]"]);
    let mut verdicts: Vec<_> = outcome.says(note).verdicts().iter().map(|found| found.1.to_owned()).collect();
    verdicts.sort();
    verdicts.dedup();
    verdicts
}

#[test]
fn a_test_that_holds_a_port_runs_alone() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let project = with_tests(&format!(
        "#[test] fn t() {{ let _held = std::net::TcpListener::bind(\"127.0.0.1:{port}\").unwrap();
         std::thread::sleep(std::time::Duration::from_millis(150)); f(3, 1); }}"
    ));
    assert_eq!(verdicts(&project, "runs alone, since it fails beside a copy of itself"), ["survived"]);
}

#[test]
fn a_test_that_writes_into_the_tree_runs_alone_on_a_clean_copy() {
    let project = with_tests("#[test] fn t() { std::fs::File::create_new(\"made\").unwrap(); f(3, 1); }");
    assert_eq!(verdicts(&project, "runs alone, since it writes into the working copy"), ["survived"]);
}

#[test]
fn two_mutants_that_meet_in_a_file_outside_the_tree_do_not_kill_each_other() {
    let project = with_tests(
        "#[test] fn t() {
            use std::io::Write;
            let (path, value) = (std::env::var(\"SHARED\").unwrap(), [f(3, 1)]);
            std::fs::File::options().write(true).open(&path).unwrap().write_all(&value).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(30));
            assert_eq!(std::fs::read(&path).unwrap(), value);
        }",
    );
    let shared = project.beside("shared");
    assert_eq!(verdicts(&project.file("../shared", "0").env("SHARED", shared), "survived"), ["survived"]);
}

#[test]
fn a_flaky_test_kills_nothing_even_if_the_baseline_misses_it() {
    for (period, from) in [(2, 0), (3, 4), (1, 4)] {
        let project = with_tests(&format!(
            "#[test] fn t() {{
                use std::io::{{Seek, Write}};
                let mut counter = std::fs::File::options().append(true).open(std::env::var(\"COUNTER\").unwrap()).unwrap();
                counter.write_all(b\"x\").unwrap();
                let run = counter.stream_position().unwrap();
                f(3, 1);
                assert!(run < {from} || run % {period} != 0);
            }}"
        ));
        let counter = project.beside("counter");
        let found = verdicts(&project.file("../counter", "").env("COUNTER", counter), "t (subject): ");
        assert!(found.iter().all(|verdict| verdict == "survived" || verdict == "flaky"), "{period} {from}: {found:?}");
    }
}

#[test]
fn a_test_that_needs_its_neighbours_runs_with_them() {
    let source = "
pub fn f(a: u8) -> u8 { a * 2 } // killed: replace * with + // survived: replace * with /
#[cfg(test)]
static READY: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
#[test]
fn a_sets_up() { READY.set(3).unwrap(); }
#[test]
fn b_uses_it() { assert_ne!(f(*READY.get().unwrap()), 5); }";
    Project::library(source).run(&[PEER]).holds_marks().says("b_uses_it (subject): it needs its neighbours");
}

#[test]
fn a_mutant_that_damages_the_copy_touches_no_other_verdict() {
    let source = r#"
pub fn tidy(all: bool) {
    if !all { return; } // killed: delete !
    std::fs::remove_dir_all("data").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(100));
}
pub fn f(a: u8) -> u8 {
    a * 2 + 1 // survived: replace * with + // survived: replace * with / // survived: replace + with - // survived: replace + with *
}
#[test]
fn t() {
    tidy(false);
    f(3);
    std::thread::sleep(std::time::Duration::from_millis(30));
    std::fs::read("data/deep/file").unwrap();
}"#;
    Project::library(source).file("data/deep/file", "x").run(&[PEER]).holds_marks();
}
