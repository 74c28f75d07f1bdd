//! The order of the findings, and the rules that fold some away.

use serde_json::Value;

use crate::project::{PEER, Project, text};

const SOURCE: &str = r#"use std::fmt;
pub struct Size(pub u64);
impl Size {
    pub fn kb(&self) -> u64 { self.0 }
    pub fn mb(&self) -> u64 { self.0 }
}
impl fmt::Debug for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "Size") }
}
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "size") }
}
pub fn is_large(n: u64) -> bool { n > 1000 }
pub fn factor() -> u64 { 1024 }
#[test] fn runs() { factor(); assert!(is_large(5000) && !is_large(5)); }
"#;

#[test]
fn an_ignored_result_comes_first_and_debug_output_last() {
    let project = Project::library(SOURCE);
    project.run(&[PEER]).exits(2).says("1 survivor in code of the kind `debug-output`");
    let listed: Value = serde_json::from_str(&project.mutator(&["report", "--format=json"]).stdout).unwrap();
    let functions: Vec<_> = listed["findings"].as_array().unwrap().iter().map(|it| text(it, "function")).collect();
    let display = "<impl fmt::Display for Size>::fmt";
    assert_eq!(functions, ["factor", "is_large", "Size::kb", display, &display.replace("Display", "Debug")]);

    let top = project.mutator(&["report", "--top=1"]);
    assert_eq!(top.says("3 more findings").says("Size::mb").stdout.matches("to kill").count(), 1, "{}", top.stdout);
    project.write("mutants.toml", "accept_rules = ['debug-output']");
    project.run(&[PEER, "--re=Debug"]).exits(0).says("1 survived (1 accepted)");
    project.run(&[PEER, "--re=Display"]).exits(2);
}

#[test]
fn rules_mark_capacities_and_logging_and_nothing_beside_them() {
    let project = Project::library(
        "macro_rules! warn { ($($any:tt)*) => {} }
         pub fn f(n: usize, m: usize) -> Vec<u8> {
             let buffer = [0; 4];
             let counts = [0u8; 4];
             let mut list = Vec::with_capacity(n * 2);
             if n > 5 { warn!(\"many\"); }
             if m > 5 { warn!(\"many\"); list.push(buffer[n] + counts[m]); }
             let room = n + 1;
             let length = m + 1;
             let checked = if n > 9 { return list } else { n + 1 };
             list.reserve(room); list.reserve(length); list.truncate(length); list.reserve(checked); list.reserve(m);
             let m = n + 2;
             list.truncate(m);
             list
         }",
    );
    let listed: Vec<Value> = serde_json::from_str(&project.mutator(&["list", "--json"]).stdout).unwrap();
    let rule_at = |line: u64| listed.iter().rfind(|it| it["line"] == line).unwrap()["rule"].as_str().unwrap_or("none");
    assert_eq!([3, 4, 5, 6, 7].map(rule_at), ["capacity", "none", "capacity", "logging", "none"]);
    assert_eq!([8, 9, 10, 12].map(rule_at), ["capacity", "none", "none", "none"]);
    assert!(listed.iter().all(|it| it["operator"] != "body" || it["rule"].is_null()));
}

#[test]
fn a_skipped_call_is_not_deleted_either() {
    let project =
        Project::library("pub fn f(n: u8) -> u8 { note(n + 1); keep(n); n }\nfn note(_: u8) {}\nfn keep(_: u8) {}");
    project.write("mutants.toml", "skip_calls = ['note']");
    project.mutator(&["list"]).exits(0).says("keep(n)").never_says("note(").never_says("+ with");
}

#[test]
fn a_change_that_reaches_a_public_result_outranks_one_that_ends_alike() {
    let source = "
pub fn sum(items: &[u32]) -> u32 {
    if items.is_empty() { return 0; }
    items.iter().sum()
}
fn rate(n: u32) -> u32 { n + 3 }
pub fn fee(n: u32) -> u32 { rate(n) }
#[test] fn t() { fee(5); assert_eq!((sum(&[]), sum(&[1, 2])), (0, 3)); }";
    let project = Project::library(source);
    let outcome = project.run(&["--lib", "--operators=body,binary,condition,exit"]);
    let survival = &outcome.mutant("+ with * in rate")["survival"];
    assert_eq!(survival["spread"], "public-result-changed");
    assert!(text(survival, "to_kill").starts_with("assert on what `fee` returns in t"), "{survival}");
    let listed: Value = serde_json::from_str(&project.mutator(&["report", "--format=json"]).stdout).unwrap();
    let findings = listed["findings"].as_array().unwrap();
    let sizes: Vec<_> =
        findings.iter().map(|it| (text(it, "function"), it["mutants"].as_array().unwrap().len())).collect();
    // One assertion on `fee` kills the first six. The forced condition and the deleted `return` have one cause too.
    assert_eq!(sizes, [("rate", 6), ("sum", 2)]);
}

#[test]
fn one_trait_method_is_one_finding_and_code_that_may_only_save_work_ranks_below_a_missing_case() {
    let source = "
pub struct Id(pub u8);
impl PartialEq<u8> for Id { fn eq(&self, other: &u8) -> bool { self.0 == *other } }
impl PartialEq<u32> for Id { fn eq(&self, other: &u32) -> bool { u32::from(self.0) == *other } }
fn warm(list: &mut Vec<u8>) { std::hint::black_box(list); }
pub fn add(list: &mut Vec<u8>, item: u8) {
    warm(list);
    if item == 0 { return; }
    match item { 1 => list.push(1), other => { list.push(other); } }
}
#[test] fn t() { let mut list = Vec::new(); add(&mut list, 1); assert_eq!(list, [1]); }";
    let project = Project::library(source);
    project.run(&["--lib", "--re=::eq -> bool|replace warm with|early exit|statement `list.push.other"]).exits(2);
    let listed: Value = serde_json::from_str(&project.mutator(&["report", "--format=json"]).stdout).unwrap();
    let findings = listed["findings"].as_array().unwrap();
    let advice: Vec<_> = findings.iter().map(|it| text(it, "advice")).collect();
    let starts = [
        "add a case in which `item` matches no earlier arm",
        "assert on what `add` changes, in a case that depends on `warm`",
        "add a case in which `item == 0`",
        "add a test that calls `<Id as PartialEq<u8>>::eq`",
    ];
    let places = starts.map(|start| advice.iter().position(|it| it.starts_with(start)));
    assert_eq!(places, [0, 1, 2, 3].map(Some), "{advice:#?}");
    assert_eq!(findings[3]["mutants"].as_array().unwrap().len(), 4);
}

#[test]
fn an_arm_that_no_test_reaches_is_named_even_without_a_mutant() {
    let source = "
pub fn pick(n: u8, a: u8, b: u8) -> u8 {
    match n {
        0 => a,
        1 => unreachable!(),
        _ => b,
    }
}
#[test] fn t() { assert_eq!(pick(0, 5, 6), 5); }";
    let project = Project::library(source);
    let outcome = project.run(&["--lib", "--operators=body"]);
    assert_eq!(outcome.exits(0).stdout.matches("UNREACHED").count(), 1, "{}", outcome.printed);
    project.edit("src/lib.rs", "5); }", "5); pick(2, 5, 6); }");
    project.run(&["--lib", "--operators=body"]).exits(0).never_says("UNREACHED");
}

#[test]
fn results_that_only_come_in_another_order_are_not_said_to_change() {
    let source = "
pub fn double(n: u32) -> u32 { n * 2 }
pub fn both(is_rising: bool) { if is_rising { double(1); double(2); } else { double(2); double(1); } }
#[test] fn t() { both(true); }";
    let outcome = Project::library(source).run(&["--lib", "--operators=body,condition"]);
    let spread = |mutant| &outcome.mutant(mutant)["survival"]["spread"];
    assert_eq!(spread("double -> u32 with 0"), "public-result-changed");
    assert!(spread("`is_rising` with false").is_null());
}

#[test]
fn a_case_that_many_tests_miss_ranks_low_and_advice_finds_the_way_in_among_methods_of_one_name() {
    let source = "
struct Even;
struct Odd;
impl Even { fn step(&self, n: u8) -> u8 { if n > 200 { return 1; } n / 2 } }
impl Odd { fn step(&self, n: u8) -> u8 { if n > 9 { n - 9 } else { n * 3 } } }
pub fn next(n: u8) -> u8 { match n % 2 { 0 => Even.step(n), _ => Odd.step(n) } }
";
    let tests = (0..15).map(|n| format!("#[test] fn t{n}() {{ assert_eq!(next({}), {n}); }}\n", 2 * n));
    let project = Project::library(&format!("{source}{}", String::from_iter(tests)));
    project.run(&["--lib", "--re=early exit|> with < in Odd"]).exits(2);
    let listed: Value = serde_json::from_str(&project.mutator(&["report", "--format=json"]).stdout).unwrap();
    let findings = listed["findings"].as_array().unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(|it| text(it, "function"))), ["Odd::step", "Even::step"]);
    assert!(text(&findings[0], "advice").contains("`next`"), "{listed}");
}
