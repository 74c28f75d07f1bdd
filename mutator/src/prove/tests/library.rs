//! What the prover knows of the standard library: its constants, methods and macros.

use super::only_first;

#[test]
fn the_bounds_of_integers() {
    only_first("fn f() -> u8 { «u8::MAX→§» }", &["255", "127", "0"]);
    only_first("fn f() -> u8 { «u8::MIN→§» }", &["0", "255", "128"]);
    only_first("fn f() -> i8 { «i8::MAX→§» }", &["127", "-1", "-128"]);
    only_first("fn f() -> i8 { «i8::MIN→§» }", &["-128", "127", "0"]);
    only_first("fn f() -> u32 { «u32::§→0» }", &["MIN", "BITS"]);
    only_first("fn f() -> u32 { «§::MAX as u32→4294967295» }", &["u32", "char"]);
}

#[test]
fn arithmetic_that_wraps_checks_or_saturates() {
    let from = |old: &str, result: &str| format!("fn f(a: u8, b: u8) -> {result} {{ «{old}→§» }}");
    let sum = ["(a ^ b).wrapping_add((a & b) << 1)", "a + b", "a.wrapping_sub(b)", "a.saturating_add(b)"];
    only_first(&from("a.wrapping_add(b)", "u8"), &sum);
    only_first(&from("a.wrapping_sub(b)", "u8"), &["a.wrapping_add(!b).wrapping_add(1)", "a - b", "b.wrapping_sub(a)"]);
    only_first(&from("a.wrapping_mul(2)", "u8"), &["a << 1", "a * 2", "a.wrapping_add(2)"]);
    only_first(&from("a.saturating_add(255)", "u8"), &["255", "0", "a.wrapping_add(255)"]);
    only_first(&from("a.saturating_sub(255)", "u8"), &["0", "255", "a.wrapping_sub(255)"]);
    only_first(&from("a.checked_sub(b).is_none()", "bool"), &["a < b", "a <= b", "a >= b"]);
    only_first(&from("a.checked_add(0)", "Option<u8>"), &["Some(a)", "None", "a.checked_add(1)"]);
    // A signed sum saturates at either end, which is not modelled.
    only_first("fn f(a: §) -> bool { a != §::MAX || «a.saturating_add(1) == !0→true» }", &["u8", "i8"]);
}

#[test]
fn the_lesser_and_the_greater() {
    only_first("fn f(a: u8) -> u8 { «a.§(255)→a» }", &["min", "max", "pow"]);
    only_first("fn f(a: i8) -> i8 { «a.§(-128)→a» }", &["max", "min"]);
    only_first("fn f(a: u8) -> u8 { «std::cmp::§(0, a)→a» }", &["max", "min"]);
    only_first("fn f(a: u8, b: u8) -> u8 { «§→a» }", &["a.min(a)", "a.min(b)", "(&a).min(&a).clone()"]);
    let tied = "fn f(a: §, b: §) -> § { let (m, n) = (a.min(b), b.min(a)); if m «>→>=» n { m } else { n } }";
    only_first(tied, &["u8", "&u8", "f64"]);
}

#[test]
fn a_method_that_is_not_modelled_still_has_its_type() {
    only_first("fn f(a: u8) { show(a.§(2) «*→/» 1) }", &["pow", "checked_div", "frobnicate"]);
    only_first("fn f(a: u8) { if let Some(n) = a.§(2) { show(n «*→/» 1) } }", &["checked_div", "frobnicate"]);
    only_first("fn f(a: u8) { show(a.pow(2 «+→§» 2)) }", &["*", "-"]);
}

#[test]
fn conversions() {
    only_first("fn f(a: i8) -> i16 { «§→i16::from(a)» }", &["a as i16", "a as u8 as i16"]);
    only_first("§ fn f(a: u8) -> u16 { «a as u16→u16::from(a)» }", &["", "trait T { fn from(a: u8) -> u16; }"]);
    let numbered = "#[derive(Clone, Copy)] enum K { A = 5, B } fn f(k: §) -> bool { «(k as u8) < 2→true» }";
    only_first(numbered, &["bool", "K"]);
}

#[test]
fn defaults() {
    only_first("fn f() -> (bool, Option<Odd>) { «§→Default::default()» }", &["(false, None)", "(true, None)"]);
    let kinds = "#[derive(Clone, Copy, Default)] enum K { A, #[default] B } fn f() -> §→Default::default()» }";
    only_first(kinds, &["u8 { «0", "K { «K::A"]);
    only_first("fn f() -> u8 { «0→§()» }", &["Default::default", "std::process::id"]);
}

#[test]
fn options_and_results() {
    only_first("fn f(r: Result<u8, u8>) -> bool { «r.is_ok()→§» }", &["!r.is_err()", "r.is_err()", "true"]);
    only_first("fn f(r: Result<u8, u8>) -> bool { «matches!(r, §)→r.is_ok()» }", &["Ok(_)", "Err(_)", "Ok(0)"]);
    only_first("fn f(r: Result<u8, u8>) -> bool { «matches!(r, §)→r.is_err()» }", &["Err(_)", "Ok(_)"]);
    only_first("fn f(a: u8) -> Result<u8, u8> { «Err(a)→§» }", &["Err(a | 0)", "Err(a | 1)", "Ok(a)"]);
    only_first("fn f(a: u8) -> Result<u8, u8> { «Ok(a)→§» }", &["Ok(a | 0)", "Ok(a | 1)", "Err(a)"]);
    let either = "fn f(a: u8, p: bool) -> Result<u8, u8> { if «p→§» { Ok(a) } else { Err(a) } }";
    only_first(either, &["p && p", "true", "false"]);
    only_first("fn f(o: Option<u8>) -> bool { § «o.is_some()→true» }", &["o.unwrap();", "o.unwrap_or(0);"]);
    only_first("fn f(a: u8) -> u8 { «Some(a).unwrap()→§» }", &["a", "0"]);
    only_first("fn f(a: u8, b: u8) -> Option<u8> { «Some(a).or(Some(b))→§» }", &["Some(a)", "Some(b)"]);
    // The fallback that is not used is dropped there and then.
    only_first("fn f(a: §, b: §) -> § { let x = «Some(a).unwrap_or(b)→a»; work(); x }", &["u8", "Guard"]);
}

#[test]
fn the_question_mark() {
    only_first("fn f(o: Option<u8>) -> Option<u8> { «Some(o?)→§» }", &["o", "None", "Some(0)"]);
    only_first("fn f(r: Result<u8, u8>) -> Result<bool, u8> { § Ok(«r.is_ok()→true») }", &["r?;", "r;"]);
    only_first("fn f(r: §) -> Option<u8> { «r?;→» r?; None }", &["Option<u8>", "Odd"]);
    // On its way out an error goes through someone's `From`.
    only_first("fn f(r: §) -> § { «r?;→» r }", &["Option<u8>", "Result<u8, u8>"]);
}

#[test]
fn lengths() {
    only_first("fn f(v: §) -> bool { «v.len() == 3→true» }", &["[u8; 3]", "[u8; 4]", "[u8; N]", "&[u8]"]);
    for sequence in ["&str", "String", "Vec<u8>"] {
        only_first(&format!("fn f(v: {sequence}) -> bool {{ «v.is_empty()→§» }}"), &["v.len() == 0", "v.len() == 1"]);
    }
    only_first("fn f(a: u8) -> bool { let v = [a, a]; «v.len() == §→true» }", &["2", "3"]);
    only_first("fn f(v: §, i: usize) -> bool { v[i]; «i < v.len()→true» }", &["&[u8]", "Map"]);
}

#[test]
fn assertions() {
    let asserted = "fn f(a: u8, b: u8) -> bool { §!(a, b); «a == b→true» }";
    only_first(asserted, &["assert_eq", "assert_ne", "debug_assert_eq", "println"]);
    only_first("fn f(a: u8, b: u8) -> bool { §!(a, b); «a != b→true» }", &["assert_ne", "assert_eq"]);
    only_first("fn f(a: u8) { debug_assert!(a > 0); if «a §→false» { work(); } }", &["< 0", "== 0"]);
    only_first("fn f(a: u8) { «debug_assert!(a §, \"\");→» }", &[">= 0", "> 0"]);
    // A failure prints both sides.
    only_first("fn f(a: u8) { assert_eq!(«a & 2→§», 1); }", &["2 & a", "0"]);
    only_first("fn f(a: u8) -> bool { if a == 0 { §!(); } «a > 0→true» }", &["unreachable", "println"]);
}

#[test]
fn formatting_reads_its_arguments_and_changes_only_its_sink() {
    let shown = "fn f(a: u8, w: &mut W) { let mut x = a; x = a «&→|» 1; § }";
    only_first(shown, &["print!(\"x\");", "print!(\"{x}\");", "print!(\"{y}\", y = x);", "write!(w, \"{}\", x);"]);
    let written = "fn f(mut v: Vec<u8>, mut w: W) -> bool { if v.len() == 1 { return false; } § v.len() «>→>=» 1 }";
    only_first(written, &["", "write!(v, \"x\");"]);
    only_first("fn f(w: &mut W, a: u8) { §!(w, \"{}\", a «*→/» 1); }", &["writeln", "log"]);
    only_first("fn f(a: u8) -> bool { matches! { a, n if n «>→§» 0 } }", &["!=", "<"]);
    only_first("fn f(a: u8) { show(vec![a; «2→§»]) }", &["1 + 1", "3"]);
    only_first("fn f(a: u8) -> bool { let v = §[a]; «v.len() >= 0→true» }", &["vec!", "list!"]);
}

#[test]
fn two_conditions_of_the_build_are_one_only_if_they_read_the_same() {
    only_first("fn f() -> bool { cfg!(unix) && «cfg!(§)→true» }", &["unix", "windows"]);
}
