//! Mutants that behave as one, and values that tell a mutant from the original.

use super::ask;
use crate::prove::{Finding, by_reasoning, counterexamples};

fn twins(marked: &str) -> Vec<Option<usize>> {
    let twin = |finding| if let Finding::Alike(earlier, _) = finding { Some(earlier) } else { None };
    ask(marked, by_reasoning).into_iter().map(twin).collect()
}

#[test]
fn mutants_of_one_site_that_agree_are_alike() {
    let template = "fn f(n: §) { if «n > 0→n == 0→n < 0→false» { work(); } }";
    assert_eq!(twins(&template.replace('§', "u8")), [None, None, Some(1)]);
    assert_eq!(twins(&template.replace('§', "i8")), [None, None, None]);
    assert_eq!(twins(&template.replace('§', "Odd")), [None, None, None]);
}

#[test]
fn mutants_that_part_alike_but_go_on_differently_are_not() {
    let template = "fn f(a: u8) { let x = «a→a & 1→a & §»; show(x & 1 == x % 2 && a == x); show(x); }";
    assert_eq!(twins(&template.replace('§', "1 & 3")), [None, Some(0)]);
    assert_eq!(twins("fn f(a: u8) { let x = «0→a & 1→a & 3»; show(x & 1); show(x); }"), [None, None]);
}

#[test]
fn mutants_that_differ_in_what_is_never_run_are_not_alike() {
    assert_eq!(twins("fn f(a: u8) -> u8 { «a→0→{ 0 }» }"), [None, Some(0)]);
    assert_eq!(twins("fn f(a: u8) -> u8 { «a→0→{ impl Drop for G {} 0 }» }"), [None, None]);
}

#[test]
fn a_counterexample_gives_the_operands_values() {
    let counterexample = |marked: &str| {
        ask(marked, counterexamples).remove(0).map(|values| {
            values.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(" and ")
        })
    };
    assert_eq!(counterexample("fn f(a: u8) -> bool { a «>→>=» 100 }").unwrap(), "`a` = 100");
    assert_eq!(
        counterexample("fn f(a: i8, b: i8) -> bool { b == -7 && a «<→<=» b }").unwrap(),
        "`a` = -7 and `b` = -7"
    );
    assert_eq!(counterexample("fn f(v: &[u8]) { if v.len() «>→>=» 2 { work(); } done(); }").unwrap(), "`v.len()` = 2");
    assert_eq!(counterexample("fn f(p: bool, q: bool) -> bool { «p && q→p» }").unwrap(), "`p` = true and `q` = false");
    assert_eq!(counterexample("fn f(a: u8) -> bool { a «>→>=» 200 }").unwrap(), "`a` = 200");
    assert_eq!(
        counterexample("fn f(o: Option<u8>) -> u8 { «o.unwrap_or(7)→7» + 0 }").map(|it| it.starts_with("`o` = Some(")),
        Some(true)
    );
    assert_eq!(counterexample("fn f(o: Option<u8>) -> bool { «o.is_some()→true» }").unwrap(), "`o` = None");
    assert_eq!(
        counterexample("fn f(p: bool, q: &bool) -> bool { !p «&→|» *q && *q }").unwrap(),
        "`p` = true and `*q` = true"
    );
    assert_eq!(
        counterexample("fn f(a: bool, b: bool, c: bool, d: bool, e: bool) -> bool { a & b & c & d «&→|» e }"),
        None
    );
    assert_eq!(counterexample("fn p() -> bool {} fn q() -> bool {} fn f() -> bool { «p() || →»q() }"), None);
    assert_eq!(counterexample("const K: u8 = size(); fn f() -> bool { K «>→>=» 8 }"), None);
    assert_eq!(counterexample("fn f(a: Odd) -> bool { a «>→>=» 100 }"), None);
    assert_eq!(counterexample("fn f(a: u8) -> u8 { a «*→/» 1 }"), None);
}
