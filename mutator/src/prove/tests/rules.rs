//! Each rule, with a case that it proves and the nearest ones that it must not.

use super::{pair, proof_of};

#[test]
fn same_tokens() {
    pair("same-tokens", "fn f() -> String { «§→String :: new ()» }", "String::new()", &["String::from(\"a\")"]);
    pair("same-tokens", "fn f() -> &'static str { «§→\"a b\"» }", "\"a b\"", &["\"ab\""]);
}

#[test]
fn identity() {
    pair("identity", "fn f(a: §) -> § { a «+→-» 0 }", "u8", &["Meters"]);
    pair("identity", "fn f(a: i64) -> i64 { a «*→/» § }", "1", &["2", "-1"]);
    pair("identity", "fn f(a: u8) -> u8 { a «+→-» § }", "0", &["128"]);
    pair("identity", "fn f(a: u8) -> u8 { a / (2 «+→*» §) }", "2", &["3"]);
    pair("identity", "fn f(a: &mut u32) { *a «<<=→>>=» §; }", "0", &["1", "32"]);
    pair("identity", "const BIT: u32 = 1 «<<→>>» §;", "0", &["1"]);
    pair("identity", "const STEP: u16 = §; fn f(a: u16) -> u16 { a «*→/» STEP }", "3 - 2", &["3 - 1", "step()"]);
    assert_eq!(proof_of("fn f(a: f64) -> f64 { a «+→-» 0.0 }"), None);
}

#[test]
fn guard() {
    let between = "fn f(mut a: u8, b: u8) -> bool { if a != b { § return a «>→>=» b; } false }";
    pair("guard", between, "work(a);", &["a /= 2;", "let a = a / 2;", "halve(&mut a);", "a.halve();", "halve!(a);"]);
    let typed = "fn f(a: §, b: §) -> bool { if a != b { return a «>→>=» b; } false }";
    pair("guard", typed, "u64", &["f64", "Decade", "impl PartialOrd"]);
    pair("guard", typed, "&char", &["&Decade"]);
    pair("guard", "fn f(a: u8, b: u8) -> bool { (a != b § a == 0) && a «>→>=» b }", "&&", &["||"]);
    pair("guard", "fn f(a: i8) -> u8 { if a == 0 { § } if a «<→<=» 0 { 1 } else { 2 } }", "return 0;", &["work();"]);
    pair("guard", "fn f(a: §) -> u8 { match a { 0 => 0, n if «n > 0→true» => 1, _ => 2 } }", "u8", &["i8"]);
    pair("guard", "fn f(a: u8, b: u8) -> bool { §!(a != b); a «<→<=» b }", "assert", &["debug_assert"]);
    pair(
        "guard",
        "fn f(v: &[u8]) -> bool { if § { return true; } v.len() «>→>=» 0 }",
        "v.is_empty()",
        &["v.len() == 1"],
    );
    pair("guard", "fn f(n: u32) { for i in 0§n { if i «<→<=» n { work(); } } }", "..", &["..="]);
    pair("guard", "fn f(a: u8) -> bool { let 1.. = a else { § }; a «>→>=» 0 }", "return false", &[]);
}

#[test]
fn a_guard_is_named_with_its_line() {
    let code = "fn f(a: u8, b: u8, c: bool) -> bool {\n if c {\n if a != b {\n return a «>→>=» b;\n}} false }";
    assert_eq!(proof_of(code).unwrap().says, "`a != b` holds here (line 3), so `>` and `>=` agree");
}

#[test]
fn range() {
    pair("range", "fn f(a: §) -> bool { a «>→!=» 0 }", "usize", &["isize"]);
    pair("range", "fn f(a: u64) -> bool { a % § «>→>=» 10 }", "10", &["11"]);
    pair("range", "fn f(a: u8) -> bool { (a as u32) «<→<=» § }", "256", &["255"]);
}

#[test]
fn disjoint_bits() {
    pair("disjoint-bits", "fn f(a: u8, b: u8) -> u8 { (a & §) «|→^» (b & 0x0f) }", "0xf0", &["0xf8"]);
    pair("disjoint-bits", "fn f(a: u8, b: §) -> u16 { ((a as u16) << 8) «|→^» (b as u16) }", "u8", &["i8"]);
    pair("disjoint-bits", "fn f(a: u8, b: u8) -> u32 { u32::from(a) << § «|→^» u32::from(b) }", "8", &["7"]);
}

#[test]
fn tie() {
    pair("tie", "fn f(a: §, b: §) -> § { if a «>→>=» b { a } else { b } }", "u8", &["f64", "&u8", "Decade"]);
    pair("tie", "fn f(a: u8) -> u8 { if a «>→>=» 100 { § } else { a } }", "100", &["99", "work(); 100"]);
    let running = "fn f(v: &[u32]) -> (u32, u32) { let (mut top, mut n) = (0u32, 0u32);
        for &x in v { if x «>→>=» top { top = x; § } } (top, n) }";
    pair("tie", running, "", &["n += 1;"]);
    let stored = "struct S { top: u8, n: u8 } impl S { fn f(&mut self, x: u8) { if x «>→>=» self.top { § } } }";
    pair("tie", stored, "self.top = x;", &["self.n = x;"]);
    pair(
        "tie",
        "fn f(a: u64, b: u64, k: u64) -> u64 { let m = if a «<→<=» b { a } else { § }; m * k / 7 }",
        "b",
        &["k"],
    );
}

#[test]
fn dead_store() {
    let overwritten = "fn f(a: u8, b: u8) -> u8 { let mut x = a «&→|» b; § x = a; x }";
    pair("dead-store", overwritten, "work();", &["show(x);", "println!(\"{x}\");", "if b > 1 { return x; }"]);
    pair("dead-store", "fn f(a: u8, b: u8) -> u8 { let _ = a § b; a }", "«&→|»", &["«+→*»", "«/→%»"]);
    pair("dead-store", "fn f(a: u8) -> u8 { let mut x = a; «x = §;→» x = 2; x }", "1", &["a + 1", "work()"]);
}

#[test]
fn known_none() {
    let classic = "fn f(fresh: Option<String>, old: Option<String>) -> Option<String> {
        let mut tally = §; tally = «tally.or(fresh)→fresh»; tally }";
    pair("known-none", classic, "None", &["old", "Some(String::new())"]);
    let guarded = "fn f(all: &[u8]) { let mut tally: Option<Tally> = None;
        for a in all { if § { tally = «tally.or(read(a, 1))→read(a, 1)»; } } }";
    pair("known-none", guarded, "tally.is_none()", &["tally.is_some()", "true"]);
    pair(
        "known-none",
        "fn f(x: Option<u8>) -> u8 { if x.§() { return 0; } «x.unwrap_or(3)→3» }",
        "is_some",
        &["is_none"],
    );
    let looped =
        "fn f(fresh: Option<u8>) { let mut tally = None; § { tally = «tally.or(fresh)→fresh»; show(tally); } }";
    pair("known-none", looped, "", &["loop"]);
}

#[test]
fn unreachable() {
    pair("unreachable", "fn f(a: u8) { if a > 9 { if a < § { «work();→» } } }", "5", &["11"]);
    pair(
        "unreachable",
        "fn f(a: u8) -> u8 { if a > 9 { return 0; } if a == § { a «+→-» 1 } else { a } }",
        "10",
        &["9"],
    );
}

#[test]
fn same_outcome() {
    pair("same-outcome", "fn f(a: u8) -> u8 { match a { «0 => §,→» _ => a } }", "0", &["1"]);
    pair("same-outcome", "fn f(a: u8) -> u8 { if a == 0 { «return §;→» } a / 2 }", "0", &["1"]);
    pair("identity", "fn f() -> Result<§, E> { «Ok(0)→Ok(Default::default())» }", "u8", &["T"]);
    pair("same-outcome", "fn f(a: u8) -> u8 { if «a == 0→false» { § } else { a } }", "0", &["1"]);
    let kinds =
        "#[derive(Clone, Copy)] enum K { A, B } fn f(k: K) -> K { match k { «K::A => K::§,→» other => other } }";
    pair("same-outcome", kinds, "A", &["B"]);
}
