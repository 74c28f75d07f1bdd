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
