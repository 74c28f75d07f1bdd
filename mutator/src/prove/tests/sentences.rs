//! A reader checks a proof by its sentence, so that must name the true reason.

use super::{ask, proof_of};
use crate::prove::{Finding, by_reasoning};

#[track_caller]
fn says(body: &str, rule: &str, sentence: &str) {
    let proof = proof_of(&format!("fn f(a: u8, b: u8, c: u8, o: Option<u8>) -> u8 {{ {body} }}")).expect(body);
    assert_eq!((&*proof.rule, &*proof.says), (rule, sentence));
}

#[test]
fn a_site_that_gives_the_same_value() {
    let identity = "`a * 1` and `a / 1` always give the same value here, and panic alike";
    says("a «*→/» 1", "identity", identity);
    says("show(format!(\"{}\", match b { _ => a «*→/» 1 }))", "identity", identity);
    says("«a.min(255)→a»", "identity", "`a.min(255)` and `a` always give the same value here, and panic alike");
    says("a «|→+» 0", "identity", "`a | 0` and `a + 0` always give the same value here, and panic alike");
    says("show(«a >= 0→true»)", "range", "`a >= 0` is always true, whichever values the operands can have here");
    says("show(a «>→!=» 0)", "range", "`a > 0` and `a != 0` agree, whichever values the operands can have here");
}

#[test]
fn only_the_guards_that_are_needed_are_named() {
    let two = "`a < b` holds here (line 1) and `b < c` holds here (line 1), so `<` and `<=` agree";
    says("if a < b { if a != 7 { if b < c { show(a «<→<=» c); } } } 0", "guard", two);
    let arm = "`0` has not matched here (line 1), so `a > 0` is always true";
    says("match a { 0 => 0, _ => show(«a > 0→true») }", "guard", arm);
    let none = "`o.is_some()` is false here (line 1), so `o` is `None` and `o.unwrap_or(3)` gives `3`";
    says("if o.is_some() { return 0; } «o.unwrap_or(3)→3»", "known-none", none);
    let dead = "no input reaches `work();`, since it cannot be that `a > 9` holds (line 1) and `a < 5` holds (line 1)";
    says("if a > 9 { if a < 5 { «work();→» } } 0", "unreachable", dead);
}

#[test]
fn a_difference_that_does_not_last() {
    let arm = "whatever the arm `0` takes, a later arm treats in the same way";
    says("match a { 1 => 2, «0 => 0,→» _ => a }", "same-outcome", arm);
    let exit = "the function ends the same way with or without `return 0;`";
    says("if a == 0 { «return 0;→» } a / 2", "same-outcome", exit);
    says("let mut x = a; «x = 1;→» x = 2; x", "dead-store", "nothing reads a new value from `x = 1;`");
    says("« let x = a; x & 0 →0»", "same-outcome", "the body has no effects, and always gives what `0` gives");
}

#[test]
fn mutants_that_are_alike_are_both_quoted() {
    let Finding::Alike(0, proof) = ask("fn f(mut a: u8) -> u8 { «a += 1;→→a += 0;» a }", by_reasoning).remove(1)
    else {
        panic!("not alike");
    };
    assert_eq!(proof.says, "`a += 0;` and leaving it out give the same results, effects and panics here");
}
