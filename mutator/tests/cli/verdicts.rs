//! Verdicts that depend on more than the switch: doctests that only compile, limits, lints and leftovers.

use crate::project::{PEER, Project};

#[test]
fn a_doctest_that_is_only_compiled_objects_when_that_changes() {
    let source = "/// ```compile_fail
/// let _: [u8; subject::WIDE] = [0; 2];
/// ```
pub const WIDE: usize = 4 + 2; // killed: replace + with - // survived: replace + with *
/// ```no_run
/// let _: [u8; subject::NARROW] = [0; 4];
/// ```
pub const NARROW: usize = 3 + 1; // killed: replace + with -
pub fn twice(n: u8) -> u8 { n * 2 } // survived: replace * with +
#[test] fn two() { assert_eq!(twice(2), 4); }";
    let outcome = Project::library(source).run(&[PEER]);
    outcome.holds_marks();
    assert!(outcome.mutant("replace * with +")["rebuilt"].is_null(), "a plain function cannot change what compiles");
}

#[test]
fn a_slow_test_gives_its_mutants_more_time() {
    let source = "pub fn is_cached() -> bool { true } // survived: with false
pub fn is_done(turn: u64) -> bool { turn > 0 } // runaway: -> bool with false
pub fn load() { for turn in 0..if is_cached() { 1 } else { 1_000_000 } { while !is_done(turn + 1) {} } }
#[test] fn slow() {
    let start = std::time::Instant::now();
    while start.elapsed().as_millis() < 1100 {}
    load();
}";
    Project::library(source).run(&[PEER, "--lib", "--re=bool with false"]).holds_marks();
}

#[test]
fn a_lint_counts_as_the_user_has_set_it() {
    let source = "#[allow(arithmetic_overflow)]
pub fn lowered() -> u8 { 1 + 2 } // killed: replace + with -
pub fn denied() -> u8 { 1 + 2 } // unviable: replace + with -
pub fn through_a_variable() -> u8 {
    let mut n = 2;
    n += 4; // unviable: replace += with -=
    let low = 1u8;
    n & (low + 2) // unviable: replace + with -
}
pub fn later(n: u8) -> impl Fn() -> u8 { move || n * 0 } // unviable: replace * with /
#[warn(overflowing_literals)]
pub const WRAPPED: i8 = 0x80;
pub const SUM: u8 = 2 + 1; // survived: replace + with -
#[test] fn sums() { assert!(lowered() == denied() && SUM > 0); }";
    Project::library(source).run(&[PEER, "--lib", "--re=with [-/]"]).holds_marks();
}

#[test]
fn no_job_finds_what_another_left_in_the_target_directory() {
    for folder in ["std::path::PathBuf::from(\"target\")", "std::env::current_exe().unwrap().with_file_name(\"\")"] {
        let source = format!(
            "pub fn twice(n: u8) -> u8 {{ n * 2 }}
#[test] fn once() {{
    std::fs::create_dir_all({folder}).unwrap();
    let done = {folder}.join(\"checked\");
    assert!(done.exists() || twice(3) == 6);
    std::fs::write(done, \"\").unwrap();
}}"
        );
        Project::library(&source).run(&[PEER, "--lib"]).exits(0).says("4 killed");
    }
}

#[test]
fn a_test_that_is_listed_twice_gives_a_run_and_a_replay_one_verdict() {
    let project =
        Project::library("pub fn twice(n: u8) -> u8 { n * 2 }\n#[test] #[test] fn t() { assert_eq!(twice(2), 4); }");
    let outcome = project.run(&[PEER, "--lib"]);
    project.mutator(&["replay", "--lib", outcome.exits(2).id("* with +")]).exits(2).says("SURVIVED");
    project.mutator(&["replay", "--lib", outcome.id("* with /")]).exits(0).says("KILLED");
}

#[test]
fn a_no_op_does_not_make_a_run_without_tests_look_like_a_pass() {
    let source = "pub const SAME: u8 = 2 + 2;\npub fn same(n: u8) -> u8 { n * 1 }";
    let passes = |project: Project| {
        project.run(&[PEER, "--lib", "--re=(\\+ with \\*|\\* with /)"]);
        let junit = project.read("target/mutator/junit.xml");
        junit.matches("<testcase ").count() - junit.matches("\"notrun\"").count()
    };
    assert_eq!(passes(Project::library(source)), 0);
    assert_eq!(passes(Project::library(&format!("{source}\n#[test] fn t() {{ assert_eq!(same(SAME), 4); }}"))), 2);
}

#[test]
fn a_mutant_that_runs_away_in_one_test_is_first_tried_on_the_others() {
    let source = "pub fn steps(mut left: u64) -> u64 {
                      let mut count = 0_u64;
                      while left > 0 { count += 1; left = left.wrapping_sub(1); }
                      count
                  }
                  #[test] fn a_loops() { assert_eq!(steps(2), 2); }";
    let failing =
        "#[test] fn b_fails() { std::thread::sleep(std::time::Duration::from_millis(50)); assert_eq!(one(), 1); }";
    let shared = "pub fn one() -> u64 { std::hint::black_box(2) - 1 }";
    let source = format!("{shared}{}", source.replace("wrapping_sub(1)", "wrapping_sub(one())"));
    for (more, verdict) in [("", "runaway"), (failing, "killed")] {
        let outcome = Project::library(&format!("{source}{more}")).run(&[PEER, "--re=one -> u64 with 0"]);
        assert_eq!(outcome.verdict("one -> u64 with 0"), verdict);
    }
}
