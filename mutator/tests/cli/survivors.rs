//! Each survivor has a kind, a branch and advice.

use crate::project::{PEER, Project, text};

const SOURCE: &str = r#"pub fn early(fresh: bool, reports: usize) -> u8 {
    if !fresh {
        return 1;
    }
    if reports == 0 { return 2; } // never-reached: replace == with != at 2
    helper(reports)
}
fn helper(n: usize) -> u8 {
    (n * 2) as u8 // never-reached: replace * with + at 2
}
pub fn uncalled(n: u8) -> u8 {
    n + 1 // never-reached: replace + with - at 11
}
pub fn parsed(text: &str) -> Result<u8, std::num::ParseIntError> {
    let first: u8 = "1".parse()?;
    let second: u8 = text
        .parse()?;
    Ok(first + second) // never-reached: replace + with - at 17
}
pub fn arms(n: Option<u8>, items: &[u8]) -> u8 {
    let mut sum = 0;
    for item in items {
        sum += item; // never-reached: replace += with -= at 22
    }
    match n {
        Some(n) => n / 2, // never-reached: replace / with % at 25
        None => sum + sum, // never-differed: replace + with - at 25
    }
}
pub fn unwrapped(n: Option<u8>) -> u8 {
    let Some(n) = n else { return 0 };
    n - 1 // never-reached: replace - with + at 31
}
pub fn second(a: bool, b: u8) -> u8 {
    if a
        && b > 1 { 1 } else { 0 } // never-reached: replace > with < at 35
}
pub fn below(n: u32) -> bool {
    n < 1000 // never-differed: replace < with <= at 38
}
pub fn either(a: bool, b: bool) -> bool {
    a || b // never-differed: replace || with &&
}
pub fn always_zero(n: u32) -> u32 {
    n / 10 // never-differed: with 0 // unnoticed: with 1
}
pub fn checked(n: &str) -> Option<u8> {
    Some(n.parse::<u8>().ok()?) // never-differed: with None // unnoticed: with Some(0)
}
pub fn total(items: &[u8]) -> u8 {
    let mut sum = 9;
    for item in items {
        sum += item; // never-differed: replace += with -= at 52 // unnoticed: replace += with *=
    }
    sum
}
pub fn noun(n: u32) -> &'static str {
    if n == 1 { "test" } else { "tests" } // unnoticed: replace == with != // never-differed: replace condition `n == 1` with false
}
pub struct Opaque(pub u8);
pub fn opaque() -> Option<Opaque> {
    Some(Opaque(1)) // unnoticed: with None
}
pub fn address(n: usize) -> usize {
    n + std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos() as usize // reached: replace + with *
}
pub fn effect(log: &mut Vec<u8>) {
    log.push(7); // reached: delete statement // unnoticed: replace 7 with 8
}
#[test]
fn weak() {
    let _ = (early(false, 0), parsed("x"), arms(None, &[]), unwrapped(None), second(false, 0));
    let _ = (below(7), either(true, true), either(false, false), always_zero(3), checked("x"), total(&[0, 0]));
    let _ = (noun(4), opaque(), address(1), effect(&mut Vec::new()));
}"#;

#[test]
fn survivors_have_their_kind_and_their_branch() {
    let outcome = Project::library(SOURCE).run(&["--lib"]);
    outcome.exits(2).holds_marks().never_says("as far as can be seen");
    let survival = |name| &outcome.mutant(name)["survival"];
    assert_eq!(
        text(survival("* with + in helper"), "to_kill"),
        "call `early` with a case in which `!fresh` is false, which leads to `helper`, and assert on what `early` returns"
    );
    assert_eq!(text(survival("< with <= in below"), "values"), "`n` = 7");
    assert!(
        text(survival("< with <= in below"), "to_kill")
            .starts_with("add a case in which `n` equals `1000`, and assert")
    );
    assert!(text(survival("|| with && in either"), "to_kill").contains(", such as `a` = "));
    assert!(text(survival("== with != in noun"), "says").starts_with("the mutant changed the value `false` to `true`"));
    assert_eq!(survival("== with != in noun")["first_parting"]["line"], 58);
    assert!(
        outcome
            .mutants()
            .iter()
            .all(|mutant| mutant["verdict"] != "survived" || mutant["survival"]["branch"]["line"].is_u64())
    );

    // All that lies behind the early return is one finding.
    let mut findings = outcome.report["findings"].as_array().unwrap().iter().map(|it| it["ids"].as_array().unwrap());
    let behind = findings.find(|ids| ids.contains(&outcome.mutant("== with != in early")["id"])).unwrap();
    assert!(behind.contains(&outcome.mutant("* with + in helper")["id"]));
    assert!(!behind.contains(&outcome.mutant("+ with - in uncalled")["id"]));
}

#[test]
fn a_survivor_is_drawn_as_the_compiler_would_draw_it() {
    let outcome = Project::library(SOURCE).run(&[PEER, "--lib", "--re=== with != in early"]);
    let id = text(&outcome.mutants()[0], "id");
    outcome.says(&format!(
        "\
SURVIVED  src/lib.rs:5:16: replace == with != in early [{id}]
  |
2 |     if !fresh {{
  |        ------ every test that got this far returned, since `!fresh` is true
...
5 |     if reports == 0 {{ return 2; }} // never-reached: replace == with != at 2
  |                ^^ never reached
  = nearest tests: weak (subject)
  = to kill it: add a case in which `!fresh` is false, and assert on what `early` returns
"
    ));
}

#[test]
fn the_advice_names_the_way_in_and_the_case() {
    let source = "
pub struct Door;
impl Door { pub fn open(n: u8) -> u8 { hidden(n) } }
fn hidden(n: u8) -> u8 { n + 7 }
pub fn small(n: u8) -> bool { n < 10 }
pub fn large(n: u8) -> bool { n > 20 }
pub fn first_odd(all: &[u8]) -> u8 {
    for n in all { if n & 1 != 0 { return *n; } }
    40
}
fn main() { std::process::exit(3) }
#[test]
fn t() { small(1); large(1); first_odd(&[1]); }";
    let outcome = Project::library(source).run_both_engines(&["--lib"]);
    for (mutant, advice) in [
        (
            "replace 7 with 8",
            "add a test that calls `Door::open`, which leads to `hidden`, and assert on what `Door::open`",
        ),
        (
            "replace 3 with 4",
            "add a test or a control that runs the program, and assert on the program's output and exit code",
        ),
        ("10 with 11", "add a case in which `n` is 10, and"),
        ("10 with 9", "add a case in which `n` is 9, and"),
        ("20 with 21", "add a case in which `n` is 21, and"),
        ("40 with 41", "add a case in which `n & 1 != 0` is false in every iteration, and"),
        ("early exit", "assert on what `first_odd` returns in t (subject), where the mutant changes that"),
    ] {
        let given = text(&outcome.mutant(mutant)["survival"], "to_kill");
        assert!(given.starts_with(advice), "{given}");
    }
}

#[test]
fn watching_evaluates_nothing_twice_and_nothing_that_was_skipped() {
    let source = "
pub fn tick(count: &std::cell::Cell<u8>) -> u8 { count.replace(count.get().wrapping_add(1)) }
pub fn f(count: &std::cell::Cell<u8>, go: bool) -> bool {
    go && tick(count) < 9 // never-differed: replace < with <=
}
#[test]
fn t() {
    let count = std::cell::Cell::new(0);
    assert_eq!((f(&count, false), count.get(), f(&count, true), count.get()), (false, 0, true, 1));
}";
    Project::library(source).run_both_engines(&["--lib"]).holds_marks();
}

#[test]
fn the_tests_that_the_survey_leaves_out_can_still_kill_and_explain() {
    let source =
        "pub fn same(n: u8) -> u8 { n | 2 }\npub fn late(n: u8) -> u8 { n | 1 }\npub fn killed(n: u8) -> u8 { n | 1 }
        #[cfg(test)] fn after(millis: u64, n: u8) -> u8 {
            std::thread::sleep(std::time::Duration::from_millis(millis));
            (same(n), late(n), killed(n)).2
        }
        #[test] fn slowest() { assert_eq!(after(150, 1), 1) }\n";
    let others: String = (0..36).map(|n| format!("#[test] fn t{n}() {{ after(6, 0); }}\n")).collect();
    let outcome = Project::library(&format!("{source}{others}")).run(&[PEER, "--lib", "--re=with \\^"]);
    let [same, late] = ["same", "late"].map(|name| &outcome.mutant(&format!("in {name}"))["survival"]);
    assert!(text(same, "says").contains("37 times"), "{same}");
    assert_eq!((text(late, "kind"), &late["judges"]), ("unnoticed", &serde_json::json!(["slowest (subject)"])));
    assert_eq!(outcome.mutant("in killed")["killed_by"], "slowest (subject)");
}

#[test]
fn explaining_prefers_a_short_test_and_ends_a_long_one_once_its_log_is_full() {
    let source = r#"
pub fn shared(n: u32) -> u32 { n + 2 }
pub fn only_long(n: u32) -> u32 { n ^ 70 }
#[test]
fn a_long() {
    use std::io::Write;
    for n in 0..2_000_000 { shared(n % 2); only_long(n); }
    let file = std::fs::File::options().create(true).append(true).open(std::env::var("ENDS").unwrap());
    file.unwrap().write_all(b".").unwrap();
}
#[test]
fn b_short() { shared(1); }"#;
    let project = Project::library(source);
    let ends = project.beside("ends");
    let project = project.writing_beside().env("ENDS", &ends);
    let outcome = project.run(&["--lib", "--re", r"\+ with \*"]);
    let advice = text(&outcome.mutant("+ with *")["survival"], "to_kill");
    assert!(advice.contains("b_short"), "{advice}");

    std::fs::remove_file(&ends).unwrap();
    let outcome = project.run(&["--lib", "--re", "70 with 71"]);
    assert_eq!(text(&outcome.exits(2).mutant("70 with 71")["survival"], "kind"), "unnoticed");
    // The test ends three times in the baseline, once with the exact diff, and at most once in the survey.
    // To explain the survivor, it would have ended twice more.
    let ends = std::fs::read_to_string(ends).unwrap().len();
    assert!((4..=5).contains(&ends), "{ends}");
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_each_kind_of_survivor() {
    Project::library(SOURCE).run_both_engines(&["--lib"]).holds_marks();
}

#[test]
fn engines_agree_on_a_sample_of_survivors() {
    Project::library(SOURCE).run_both_engines_on_a_sample(&["--lib"]);
}
