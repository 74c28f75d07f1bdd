//! When a pattern matches, and what it binds.

use super::only_first;

#[test]
fn literals_ranges_and_alternatives() {
    let matched = |pattern: &str| format!("const K: u8 = 4; fn f(a: u8) -> bool {{ «matches!(a, {pattern})→§» }}");
    only_first(&matched("2..5"), &["a >= 2 && a < 5", "a >= 2 && a <= 5", "a > 2 && a < 5", "a < 5"]);
    only_first(&matched("..=K"), &["a <= 4", "a < 4"]);
    only_first(&matched("(1 | K)"), &["a == 1 || a == 4", "a == 1", "a == 4", "true"]);
    only_first(&matched("n @ 3"), &["a == 3", "true"]);
    only_first("fn f(a: i8) -> bool { «matches!(a, -1..=1)→§» }", &["a > -2 && a < 2", "false"]);
    only_first("fn f(a: u8) -> bool { «matches!(a, §..)→true» }", &["0", "other::K"]);
}

#[test]
fn tuples_and_structs() {
    let tuple = |pattern: &str| format!("fn f(t: (u8, u8, u8)) -> u8 {{ let {pattern} = t; «x→§» }}");
    only_first(&tuple("(_, x, _)"), &["t.1", "t.0", "t.2"]);
    only_first("fn f(t: (u8, u8, u8)) -> u8 { let § = t; «x→t.0» }", &["(x, ..)", "(.., x)", "(_, .., x)"]);
    only_first("fn f(t: (u8, u8, u8)) -> u8 { let § = t; «x→t.1» }", &["(_, x, ..)", "(.., x)", "(_, .., x)"]);
    let named = "#[derive(Clone, Copy)] struct P { x: u8, y: u8 } fn f(p: P) -> u8 { let P { x, .. } = p; «x→§» }";
    only_first(named, &["p.x", "p.y"]);
    let wrapped = "#[derive(Clone, Copy)] struct W(u8, u8); fn f(w: W) -> u8 { let W(_, x) = w; «x→§» }";
    only_first(wrapped, &["w.1", "w.0"]);
    only_first(
        "fn f(a: u8, b: u8) -> bool { «matches!((a, b), (0, 1))→§» }",
        &["a == 0 && b == 1", "a == 0", "b == 1"],
    );
}

#[test]
fn variants() {
    let last = |kind| format!("{kind} fn f(a: K, b: K) -> K {{ if a != K::A && b != K::A {{ «a→b» }} else {{ a }} }}");
    only_first(&last("#[derive(Clone, Copy, PartialEq)] enum K { A, § }"), &["B", "B(u8)"]);
    only_first(&last("§ #[derive(Clone, Copy, PartialEq)] enum K { A, B }"), &["", "use other::PartialEq;"]);
    let shapes = |body: &str| format!("enum E {{ A(u8), B {{ n: u8 }}, C }} fn f(e: &E) -> bool {{ {body} }}");
    only_first(&shapes("matches!(e, §) || «matches!(e, E::B { .. })→true»"), &["E::A(_) | E::C", "E::A(_)", "E::C"]);
    only_first(&shapes("match e { E::A(0) => false, § => *n «>→>=» 0, _ => true }"), &["E::A(n)", "E::B { n }"]);
    let kinds = "#[derive(Clone, Copy)] enum K { A, B, C } fn f(k: K) -> bool { «matches!(k, §)→true» }";
    only_first(kinds, &["K::A | K::B | K::C", "K::A | K::B", "K::B | K::C", "K::A | K::C"]);
    only_first("fn f(o: Option<u8>) -> bool { «matches!(o, None)→§» }", &["o.is_none()", "o.is_some()"]);
    let sides = "fn f(r: Result<u8, u8>) -> bool { match r { Ok(0) => false, § => n «>→>=» 0, _ => true } }";
    only_first(sides, &["Ok(n)", "Err(n)"]);
}

#[test]
fn a_binding_through_a_reference_is_a_reference() {
    only_first("fn f(o: &Option<u8>) { if let § = o { show(«n→n | 0») } }", &["&Some(n)", "Some(n)"]);
    let changed =
        "fn f(o: §Option<u8>) -> bool { if let Some(n) = o && *n != 1 { work(); return *n «>→>=» 1; } false }";
    only_first(changed, &["&", "&mut ", "&mut &mut "]);
    only_first(changed, &["&mut &", "&mut "]);
    only_first(changed, &["&&mut ", "&mut "]);
    let assigned = "fn f(mut t: (u8, u8)) -> bool { t.0 != 1 && { let § = t; set(x); t.0 «>→>=» 1 } }";
    only_first(&assigned.replace("mut t", "t"), &["(ref x, _)", "(t, _)"]);
    only_first(assigned, &["(mut x, _)", "(ref mut x, _)", "[ref mut x, _]", "(ref mut x, _): (u8, u8)"]);
    only_first(assigned, &["[ref x, _]", "[ref mut x, _]"]);
    only_first(assigned, &["[mut x, _]", "pattern!(x)"]);
}

#[test]
fn references_to_equal_parts_still_differ() {
    only_first("fn f(t: (u8, u8)) { show(if t.0 «>→>=» t.1 { §t.0 } else { §t.1 }) }", &["", "&"]);
    let fields = "enum E { A(u8, u8) } fn f(e: &E) { let E::A(x, y) = e; show(if x «>→>=» y { §x } else { §y }) }";
    only_first(fields, &["*", ""]);
}

#[test]
fn a_pattern_that_is_not_understood_may_match_or_not_and_hides_what_it_names() {
    only_first("fn f(v: &[u8]) { if let § = v {} else { «work();→» } }", &["_", "[_]", "[x, ..]"]);
    only_first("fn f(a: u8, v: Odd) -> bool { a != 1 && { let § = v; a «>→>=» 1 } }", &["[b]", "[a]", "(A(a) | B(a))"]);
    only_first("fn f(a: u8, v: Odd) -> bool { a != 1 && { let [x @ §] = v; a «>→>=» 1 } }", &["[b]", "[a]"]);
    let lent = "fn f(mut t: (u8, u8, u8)) -> bool { t.0 != 1 && { let ((§ r, b, 0) | (§ r, b, _)) = t; set(r); t.0 «>→>=» 1 } }";
    only_first(lent, &["", "ref mut"]);
    only_first("fn a() {} fn f(a: u8, v: Odd) -> bool { a != 1 && { let [§] = v; a «>→>=» 1 } }", &["b", "a"]);
    only_first("fn f(t: (u8, u8)) -> u8 { match t { § => «x→t.1», _ => 0 } }", &["(0, x)", "(x, 0) | (0, x)"]);
    only_first("fn f(a: u8) -> bool { match a { § => n «>→>=» 0, _ => true } }", &["n @ 1..", "mut n @ 0.."]);
}

#[test]
fn a_binding_ends_with_its_scope() {
    let bodies = [
        "{ let a = b; } ¡",
        "if let (a, 0) = (b, b) { 0 } else { ¡ }",
        "match (b, b) { (a, 0) => 0, _ => ¡ }",
        "while let (a, true) = (b, false) {} ¡",
        "matches!(b, a if a > 1); ¡",
        "keep(|| { let a = b; }); ¡",
    ];
    for body in bodies {
        only_first(&format!("fn f(a: u8, b: u8) -> u8 {{ {} }}", body.replace('¡', "«a→§»")), &["a | 0", "b"]);
    }
}

#[test]
fn a_guard_may_run_once_for_each_alternative() {
    let counted = "fn f(a: u8) -> u8 { let mut n = 0u8; match a { 1 | 1 if { § false } => {} _ => {} } «n & 2→0» }";
    only_first(counted, &["", "n += 1;"]);
}

#[test]
fn the_items_of_a_loop() {
    let item = "fn f(v: §) { for x in v { show(x «*→/» 1) } }";
    only_first(item, &["[u8; 2]", "Vec<Odd>", "Odd", "&mut [u8]"]);
    only_first("fn f(v: §) { for x in v { if *x != 1 { work(); show(*x «>→>=» 1) } } }", &["&[u8]", "&mut [u8]"]);
    only_first("fn f(v: §) { for x in v { show(*x «*→/» 1) } }", &["&mut [u8]", "&mut [Odd]"]);
    let bounded = |range: &str| format!("fn f(a: i8, b: i8) {{ for i in {range} {{ show(«§→true») }} }}");
    only_first(&bounded("a..b"), &["a <= i && i < b", "a < i", "i >= 0", "(i as u8) < (b as u8)"]);
    only_first(&bounded("1..=b"), &["0 < i && i <= b", "1 < i", "i < b"]);
    only_first("fn f(a: §, b: §) { for i in a..b { show(«i < b→true») } }", &["u8", "Odd"]);
}
