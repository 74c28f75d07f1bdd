//! What each operator means: beside an edit that it cannot tell from the original stand those that it can.

use super::{only_first, proof_of};

#[test]
fn options_and_tuples_are_equal_by_their_parts() {
    let options = "fn f(a: u8, b: u8) -> bool { «Some(a) == Some(b)→§» }";
    only_first(options, &["a == b", "true", "false", "a != b"]);
    only_first("fn f(a: Option<u8>) -> bool { «a == None→§» }", &["a.is_none()", "a.is_some()", "false"]);
    let tuples = "fn f(a: u8, b: u8, c: bool) -> bool { «(a, c) == (b, true)→§» }";
    only_first(tuples, &["a == b && c", "a == b", "c", "a == b || c"]);
}

#[test]
fn literals_of_no_known_type_are_understood_only_while_they_fit_every_type() {
    only_first("fn f() -> bool { «2 < 3→§» }", &["true", "false", "2 < 300", "200 < 3"]);
    only_first("fn f() -> bool { «2 == 2→§» }", &["true", "false", "300 == 300", "2 == 300"]);
    only_first("fn f() -> bool { «§→false» }", &["3 < 2", "200 < 3", "258 == 2"]);
    only_first("fn f() { g(«6 / 2→§») }", &["3", "6 / 0", "259 - 0", "6 / 258", "131 << 0", "3 - 4 + 4"]);
    only_first("fn f() { g(«1 << 2→§») }", &["4", "65 << 2", "100 + 100 - 196"]);
}

#[test]
fn a_shift_takes_an_amount_of_any_integer_type() {
    only_first("fn f(a: u8, n: u32) -> u8 { «(a & 0) << n→§» }", &["(a ^ a) << n", "(a & 0) >> n", "0", "a << n"]);
    only_first("fn f(a: u8) -> u8 { «a >> 0→§» }", &["a", "a >> 256", "a >> 1"]);
}

#[test]
fn bools_have_bitwise_operators_and_their_assignments() {
    only_first("fn f(a: bool, b: bool) -> bool { «a ^ b→§» }", &["a != b", "a | b", "a & b"]);
    only_first("fn f(mut a: bool, b: bool) -> bool { «a &= b;→§» a }", &["a = a && b;", "a |= b;", ""]);
}

#[test]
fn signs_and_casts() {
    only_first("fn f(a: §) -> bool { «matches!(a >> 7, 0 | 1)→true» }", &["u8", "i8"]);
    only_first("fn f(a: u8) -> u8 { «!a→§» }", &["255 - a", "a", "254 - a"]);
    only_first("fn f(a: i8) -> i8 { «-a→§» }", &["-(a | 0)", "0 - a", "!a", "a"]);
    only_first("fn f() -> u8 { «3 as u8→§» }", &["3", "4"]);
}

#[test]
fn an_edit_to_a_type_or_a_constant_block_is_never_proven() {
    only_first("fn f(a: u8) -> u8 { g::<1>(a «* 1→§») }", &["/ 1", "+ 1"]);
    for case in [
        "fn f(a: u8) -> u8 { g::<«1→2»>(a) }",
        "fn f(a: u8) -> u8 { a.g::<«1→2»>() }",
        "fn f(a: u8) -> u8 { g(const { h(«1→2») }) }",
        "fn f(a: Big) { g(a as «A→B») }",
    ] {
        assert_eq!(proof_of(case), None, "{case}");
    }
}

#[test]
fn a_literal_takes_only_a_type_that_is_certain() {
    only_first("fn f() -> bool { «2 == §→false» }", &["3", "258"]);
    only_first("fn f(x: §) -> u8 { «0→256» * x }", &["u8", "Odd"]);
    only_first("fn f(mut a: u8) -> u8 { a § «0→256»; a }", &["|=", "<<="]);
    only_first("fn f(mut a: §) { a += «200→100 + 100»; show(a) }", &["u8", "Odd"]);
    only_first("fn f(n: u8) -> bool { let x = § << n; «x <= 255→true» }", &["1u8", "1"]);
    only_first("fn f() { g(«§→128») }", &["(128)", "-(-128)"]);
    only_first(
        "fn g(§ b: u8) {} fn f() { g(0, «200→100 + 100») }",
        &["a: Odd,", "#[cfg(unix)] a: Odd, c: u8, d: Odd, "],
    );
    let method = "struct S; impl S { fn g(&self, a: Odd, b: §) {} } fn f(s: S) { s.g(0, «200→100 + 100») }";
    only_first(method, &["u8", "Odd"]);
}

#[test]
fn a_counter_has_the_type_that_its_uses_give_it() {
    only_first("fn f(n: §) { for i in 0..9 { if i < n { show(i «<→!=» 9) } } }", &["u8", "Odd"]);
    only_first("fn f(n: §) -> bool { let mut i = 0; i = n; i «>→!=» 0 }", &["u8", "i8"]);
    only_first("fn f(n: u8) -> bool { let mut i = 1; let j = 1 § i; show(j == n); i «>→!=» 0 }", &["+", "<<"]);
    only_first("fn f() -> u8 { let (x, y): (§, u8) = (make(), 1); x «*→/» y }", &["u8", "Odd"]);
    only_first("fn f(a: u8) -> u8 { let x: § = make(); x «*→/» 1 }", &["u8", "Odd"]);
}

#[test]
fn what_a_constructor_or_a_literal_gives_has_its_type() {
    only_first("struct S(§); fn f() -> u8 { S(make()).0 «*→/» 1 }", &["u8", "Odd"]);
    only_first("fn f() -> bool { «§.len() >= 0→true» }", &["\"abc\"", "odd()"]);
    let unit = "enum E { A, B(u8) } fn f() -> u8 { match § { E::B(n) => n «*→/» 1, _ => 0 } }";
    only_first(unit, &["E::A", "odd()"]);
}

#[test]
fn an_operator_on_anything_but_a_primitive_is_a_call() {
    only_first("#[derive(Clone, Copy)] enum K { A, B } fn f(k: §) { show(«k | k→k») }", &["bool", "K"]);
    for sum in ["g + 1", "1 + g", "g + g"] {
        only_first(&format!("fn f(g: §) {{ let x = {sum}; «x;→&x;» work(); }}"), &["u8", "Odd"]);
    }
    only_first("fn f(g: Odd, a: u8) { show(!g, a «*→§» 1) }", &["/", "+"]);
}

#[test]
fn a_quotient_is_bounded_at_any_width() {
    only_first("fn f(a: u64, b: u64) -> bool { let q = a / b; «q § a→true» }", &["<=", "<"]);
}

#[test]
fn a_value_that_two_branches_give() {
    only_first("fn f(c: bool, a: u8) -> u8 { let t = if c { (a, 1u8) } else { (a, 2u8) }; «t.§→a» }", &["0", "1"]);
    only_first("fn f(c: bool, a: u8) -> bool { let x = if c { 1 } else { a & 1 }; «x < §→true» }", &["2", "1"]);
    only_first("fn f(c: bool, a: u8) -> bool { let x = if c { a & 1 } else { 1 }; «x < §→true» }", &["2", "1"]);
    only_first("fn f(c: bool) -> u8 { «if c { 1 } else { 2 }→if !c { 2 } else { § }» }", &["1", "2"]);
    only_first("fn f(c: bool, a: u8) -> u8 { let k = if c { 1 } else { § }; a «*→/» k }", &["3 - 2", "2"]);
    only_first(
        "fn f(c: bool, p: &u8, q: &u8) -> u8 { let r = if c { p } else { q }; if §c { «*r→*p» } else { 0 } }",
        &["", "!"],
    );
    let fields = "struct S { n: u8 } fn f(c: bool, p: &S, q: &S) -> u8 { let r = if c { p } else { q }; if §c { «r.n→p.n» } else { 0 } }";
    only_first(fields, &["", "!"]);
    only_first("fn f(mut a: u8, mut b: u8) -> u8 { let c = a; (b, (a), _) = (a, b, 0); «§→c» }", &["b", "a"]);
}
