//! An edit is read as the compiler would read the file with it made.

use super::only_first;

#[test]
fn an_edit_may_change_how_the_text_after_it_is_read() {
    only_first("fn f(a: u8) { «a;→§» work();\n }", &["", "//"]);
    only_first("fn f(a: u8, b: u8) { «a;→§» -b; }", &["{ a; }", "a"]);
    only_first("fn f(a: u8, p: &u8) { «a;→§» *p; }", &["if a > 0 {}", "(a)"]);
}

#[test]
fn the_effects_beside_an_edit_are_known_again() {
    only_first("fn f(a: u8) { work(one(), a «*→§» 1, two(), three()); }", &["/", "+"]);
    let fallback = "fn do_it() -> u8 {} fn it() -> u8 {} fn f() -> u8 { «None.unwrap_or(do_it())→§» }";
    only_first(fallback, &["do_it()", "it()"]);
    only_first(fallback, &["(do_it())", "[do_it()]"]);
}

#[test]
fn a_name_that_an_edit_takes_away_may_have_given_a_literal_its_type() {
    let typed = "fn f(a: u8) { let k§ = 200; let _ = «(a == k, a)→(a, a)»; print!(\"{}\", !k); }";
    only_first(typed, &[": u8", ""]);
    let wrapped = "fn f(a: u8) { let k: § = make(); if a < 0 { «take(k);→» } show(1); }";
    only_first(wrapped, &["Result<u8, u8>", "Result<_, u8>", "Result<u8, _>"]);
    only_first(wrapped, &["(u8, u8)", "(u8, _)"]);
    let early =
        "fn f(a: u8) { let k§ = 200; size(&k); let mut x = a; x = a; if a < 0 { «show(k + x);→» } keep(|| a); }";
    only_first(early, &[": u8", ""]);
    let passed = "fn f(a: u8) -> Pair { let k§ = 200; if a < 0 { «show(k + a);→» } size(&k); (a, a) }";
    only_first(passed, &[": u8", ""]);
    let float = "fn f(a: u8) { let k = 0.1§; if a < 0 { «take(k);→» } print!(\"{k}\"); }";
    only_first(float, &["f32", ""]);
    let assigned =
        "fn f(a: u8) { let mut k§ = None; k = Some(200); if a < 0 { k = «k.and(Some(a))→Some(a)»; } show(k); }";
    only_first(assigned, &[": Option<u8>", ""]);
}

#[test]
fn a_constant_block_is_compiled_even_where_nothing_runs_it() {
    only_first("fn f(a: u8) { if a < 0 { show(«1→§ { 1 - 2 }»); } }", &["", "const"]);
}
