//! A test that draws its cases at random gives the same verdicts in every run.

use crate::project::{PEER, Project, text};

#[test]
fn quickcheck_draws_the_same_cases_each_time_and_a_kill_keeps_its_input() {
    let source = "pub fn same(n: u64) -> u64 { n }
        #[test] fn holds() { quickcheck::quickcheck((|n| assert!(same(n) == n, \"drew {n}\")) as fn(u64)) }";
    let dependency = "[dev-dependencies]\nquickcheck = { version = '=1.1.0', default-features = false }";
    let project = Project::library(source).manifest(2021, dependency);
    let [first, second] = [(); 2].map(|()| text(project.run(&[PEER]).exits(0).mutant("with 0"), "reason").to_owned());
    assert!(first.contains("drew ") && first.contains("failing input: (1)"), "{first}");
    assert_eq!(first, second);
}

#[test]
fn a_proptest_that_reads_no_seed_draws_the_same_cases_each_time_too() {
    let source = "pub fn same(n: u64) -> u64 { n }
        #[cfg(test)] proptest::proptest! {
            #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 0, ..Default::default() })]
            #[test] fn holds(n: u64) { assert!(same(n) == n) }
        }";
    let dependency =
        "[dev-dependencies]\nproptest = { version = '=1.5.0', default-features = false, features = ['std'] }";
    let project = Project::library(source).manifest(2021, dependency);
    let reason = |()| text(project.run(&[PEER, "--lib"]).exits(0).mutant("with 0"), "reason").to_owned();
    let [first, second] = [(); 2].map(reason);
    assert!(first.contains("failing input: n = ") && first == second, "{first}\n{second}");
}

#[test]
fn a_test_draws_the_same_cases_alone_and_after_other_tests() {
    // The mutant of `unchecked` passes each test alone, and then both in one process. Test `b` notes what it draws in
    // each run.
    let source = r#"pub fn unchecked() -> bool { true }
        #[cfg(test)] fn draw() -> u64 { unchecked(); quickcheck::Arbitrary::arbitrary(&mut quickcheck::Gen::new(9)) }
        #[test] fn a() { draw(); }
        #[test] fn b() {
            let (file, drawn) = (std::env::var("NOTE").unwrap(), format!("{:?}\n", [(); 9].map(|()| draw())));
            let mut file = std::fs::File::options().create(true).append(true).open(file).unwrap();
            std::io::Write::write_all(&mut file, drawn.as_bytes()).unwrap();
            quickcheck::quickcheck((|| true) as fn() -> bool);
        }"#;
    let dependency = "[dev-dependencies]\nquickcheck = { version = '=1.1.0', default-features = false }";
    let project = Project::library(source).manifest(2021, dependency);
    let note = project.beside("note");
    let project = project.writing_beside().env("NOTE", &note);
    assert_eq!(project.run(&[PEER, "--lib"]).exits(2).verdict("unchecked"), "survived");
    let note = std::fs::read_to_string(note).unwrap();
    assert!(note.lines().count() > 3 && note.lines().all(|line| note.starts_with(line)), "{note}");
}
