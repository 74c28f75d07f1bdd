//! The order of effects, and the places where destructors run.

use super::only_first;

/// `¿` is a guard on memory behind `&mut`, and `¡` a site that needs it. Any unseen code between the two undoes it.
#[track_caller]
fn guard_lasts(signature: &str, body: &str, fillings: &[&str]) {
    let body = body.replace('¿', "if *p == 1 { return false; }").replace('¡', "*p «>→>=» 1");
    only_first(&format!("{signature} {{ {body} }}"), fillings);
}

#[test]
fn a_destructor_may_change_memory() {
    let f = "#[derive(Clone, Copy)] struct Plain; fn f(p: &mut u8, g: §) -> bool";
    let dropped = ["Plain", "Guard", "Vec<u8>", "(u8, Guard)", "[Guard; 1]", "Option<Guard>"];
    for scope in ["{ let h = g; ¿ } ¡", "{ let mut h = g; ¿ } ¡"] {
        guard_lasts(f, scope, &dropped);
        guard_lasts(f, scope, &["Result<u8, u8>", "Result<Guard, u8>", "Result<u8, Guard>"]);
    }
    guard_lasts(f, "'b: { let h = g; ¿ break 'b; } ¡", &["u8", "Guard"]);
    guard_lasts(f, "if let h = g { ¿ } else { return false; } ¡", &["u8", "Guard"]);
    guard_lasts(f, "match g { h => { ¿ } } ¡", &["u8", "Guard"]);
    guard_lasts("fn f(p: &mut u8, o: Option<§>, g: §) -> bool", "¿ let x = o.unwrap_or(g); ¡", &["u8", "Guard"]);
    let replaced = "fn f(p: &mut (u8, §), g: §) -> bool { p.0 != 1 && { p.1 = g; p.0 «>→>=» 1 } }";
    only_first(replaced, &["u8", "Guard"]);
}

#[test]
fn a_temporary_dies_at_the_end_of_its_statement() {
    let f = "fn f(p: &mut u8, a: u8) -> bool";
    guard_lasts(f, "(§, { ¿ }); ¡", &["a", "lock()"]);
    guard_lasts(f, "if (§, { ¿ true }).1 { return ¡; } false", &["a", "lock()"]);
    guard_lasts(f, "({ (§, { ¿ 1u8 }).1 }) > 0 && ¡", &["a", "lock()"]);
    guard_lasts(f, "if let (_, 0) = (§, { ¿ a }) { false } else { ¡ }", &["a", "lock()"]);
    guard_lasts(f, "while let (_, 0) = (§, { ¿ a }) {} ¡", &["a", "lock()"]);
    guard_lasts(f, "let (_, 0) = (§, { ¿ a }) else { return ¡ }; false", &["a", "lock()"]);
    guard_lasts(f, "'b: { (§, { ¿ break 'b }); } ¡", &["a", "lock()"]);
    for test in ["let (_, 0) = (§, a)", "a < 9 && let (_, 0) = (§, a)", "let (_, 0) = (§, a) && a < 9"] {
        guard_lasts(f, &format!("if {test} {{ ¿ }} else {{ return false; }} ¡"), &["a", "lock()"]);
    }
    // Unless a `let` borrows it.
    guard_lasts(f, "{ let x = §; ¿ } ¡", &["&a", "&lock()"]);
    guard_lasts(f, "{ let x: § = lock().get(); ¿ } ¡", &["u8", "&u8"]);
    guard_lasts(f, "{ § ¿ } ¡", &["print!(\"\");", "defer!();"]);
}

#[test]
fn a_store_drops_the_old_value() {
    let f = "struct S { g: §, n: u8 } fn f(s: &mut S, g: §) -> bool";
    only_first(&format!("{f} {{ s.n != 1 && {{ s.g = g; s.n «>→>=» 1 }} }}"), &["u8", "Guard"]);
    only_first("fn f(p: &mut §) { «*p = *p;→» }", &["u8", "Odd"]);
    only_first("fn f(p: &mut u8, a: u8) -> u8 { *p = a; «*p→§» }", &["a", "0"]);
    only_first("fn f(p: &mut u8, a: u8, c: bool) -> u8 { § { *p = a; } «*p→a» }", &["", "if c"]);
    only_first(
        "fn f(t: &mut (u8, u8), q: &mut (u8, u8)) -> u8 { t.0 = 1; §.1 = 2; «t.0→1» }",
        &["t", "t.0 = 3; t", "cell()"],
    );
    let elements = "fn f(v: &mut [(u8, u8); 2], i: usize) -> u8 { v[0].0 = 1; v[i].§ = 2; «v[0].0→1» }";
    only_first(elements, &["1", "0"]);
    only_first("fn f(v: &mut [u8; 2], i: usize) -> u8 { v[0] = 1; § «v[0]→1» }", &["", "v[i] = 2;"]);
}

#[test]
fn which_side_of_a_compound_assignment_runs_first() {
    // For primitives it is the right one.
    only_first("fn f() -> u8 { let mut a = 1u8; a += { a = 2; 1 }; «a→§» }", &["3", "2"]);
    let indexed = "fn f(v: &mut [§; 2], n: §) { let mut i = 0usize; v[«i→1»] += { i = 1; n }; }";
    only_first(indexed, &["u8", "Odd"]);
    let moved = "fn f(a: &mut §, b: &mut §) { let mut r = a; *«r→b» += { r = b; 1 }; }";
    only_first(moved, &["u8", "Odd"]);
    let stored = "fn f<'a>(r: &mut &'a mut §, b: &'a mut §) { *«*r→b» += { *r = b; 1 }; }";
    only_first(stored, &["u8", "Odd"]);
    let guarded = "fn f(v: &mut [§], i: usize, n: §) { v[i] += { show(«i < v.len()→true»); n }; }";
    only_first(&guarded.replace("v[i] +=", "v[i]; v[i] +="), &["u8", "Odd"]);
    only_first(
        "fn f(v: &mut [§; 2], a: usize, n: §) { v[{ show(«a > 0→true»); 0 }] += { 1 / a; n }; }",
        &["u8", "Odd"],
    );
    let borrowed = "fn f(a: &mut §, b: &mut §, c: &mut §, n: §) { let mut r = a; «r = c;→» *r += { r = b; n }; }";
    only_first(borrowed, &["u8", "Odd"]);
    guard_lasts(
        "fn get() -> &'static mut § {} fn f(p: &mut u8, n: §) -> bool",
        "¿ *get() += if ¡ { return true } else { 1 }; false",
        &["u8", "Odd"],
    );
    only_first("fn f(mut a: §, n: §) -> bool { a != n && { a += 0; a «>→>=» n } }", &["u8", "Odd"]);
}

#[test]
fn literals_are_not_evaluated_ahead_of_an_effect_if_they_may_panic() {
    only_first("fn g() -> u8 { 1 } fn f() -> u8 { («200 + 1→§») + g() }", &["201 + 0", "200 + 100"]);
    only_first("fn g() -> u8 { 1 } fn f() -> u8 { (§) + g() «*→/» 1 }", &["200 + 1", "200 + 100"]);
}

#[test]
fn a_receiver_may_be_read_before_the_arguments_run() {
    let read = "fn f(p: &mut Odd, q: u8) { *p = make(); p.run(q «*→§» 1); }";
    only_first(read, &["/", "+"]);
    only_first("fn f(a: u8) { let mut x = a; «x = §;→» x.show({ x = 2; 0 }); }", &["a", "1"]);
    only_first("fn f(v: &[u8]) -> u8 { let mut w = v; w[{ § 0 }] «*→/» 1 }", &["", "w = other();"]);
}

#[test]
fn a_closure_runs_at_any_time_and_any_number_of_times() {
    only_first("fn f(§ a: u8) { if a != 1 { keep(|| a «>→>=» 1); a.change(); } }", &["", "mut"]);
    only_first("fn f(p: §u8) { if *p != 1 { keep(|| *p «>→>=» 1); } }", &["&", "&mut "]);
    only_first("fn f() { keep(|a: §| a «*→/» 1) }", &["u8", "_"]);
    only_first("fn f() { keep(|a: u8, b: u8| «a→§») }", &["a | 0", "b"]);
    only_first("fn f(a: u8) -> bool { keep(|| { if a == 1 { return; } }); § a «>→>=» 1 }", &["1 / (a ^ 1);", ""]);
    only_first("fn f(g: §, a: u8) { keep(move || { if a < 0 { «print!(\"{g}\");→» } }); work(); }", &["u8", "Guard"]);
    only_first("fn f(g: Guard, a: u8) { if a § 0 { «show(&g);→» } keep(|| show(&g)); }", &["<", ">"]);
    only_first("fn f(g: Guard, a: u8) { § keep(move || { if a < 0 { «work();→» } show(&g) }); }", &["", "#[a] {}"]);
}

#[test]
fn an_unknown_macro_may_jump_and_declare() {
    let skipped = "fn f(a: u8) { let mut x = 0u8; loop { show(x); «x = 1;→» § x = 0; } }";
    only_first(skipped, &["work();", "maybe_continue!();"]);
    let left = "fn f(a: u8) -> bool { 'b: { § if a == 1 { return false; } } a «>→>=» 1 }";
    only_first(left, &["work();", "maybe_break!('b);"]);
    only_first("fn f(a: u8, b: u8) -> bool { a != 1 && { declare!(§); a «>→>=» 1 } }", &["b", "a"]);
    only_first("impl S { fn f(&self, a: u8) { trace!(self, §); show(a «*→/» 1) } }", &["", "a"]);
}

#[test]
fn what_an_event_is_given_counts() {
    let shown = |value: &str| format!("async fn f(a: u8, b: u8) {{ show({value}) }}");
    for part in [
        "0..¿",
        "¿..=9",
        "[0, ¿]",
        "[¿; 2]",
        "P { x: ¿ }",
        "P { ..base(¿) }",
        "work(¿).await",
        "&mut (1 ^ ¿)",
        "make(¿)(1)",
    ] {
        only_first(&shown(&part.replace('¿', "«a→§»")), &["a | 0", "b"]);
    }
    for (old, same, other) in [
        ("&raw const a", "(&raw const a)", "&raw const b"),
        ("&a", "(&a)", "&b"),
        ("\"a\"", "(\"a\")", "\"b\""),
        ("'a'", "'\\x61'", "'b'"),
        ("b'a'", "97u8", "98u8"),
        ("1f32", "(1f32)", "1"),
        ("(a, Some(b))", "(a | 0, Some(b))", "(a, Some(a))"),
        ("1u8", "0x1u8", "1i8"),
    ] {
        only_first(&shown(&format!("«{old}→§»")), &[same, other]);
    }
}

#[test]
fn a_reference_that_changes_its_target_goes_through_someones_deref() {
    guard_lasts("fn f(p: &mut u8, w: &§) -> bool", "¿ let r: &u8 = w; ¡", &["u8", "Wrap"]);
    only_first("fn f(p: &mut u8) { let r: § = p; show(*r «*→/» 1) }", &["&mut u8", "other::Alias"]);
}

#[test]
fn calling_a_variable_reads_it() {
    only_first("fn f(g: &F, h: &F) { let mut run = g; «run = h;→» §(); }", &["work", "run"]);
}

#[test]
fn each_part_of_a_call_or_a_loop_counts() {
    only_first("fn f(g: fn(u8), a: u8) { g(«a→§») }", &["a | 0", "1"]);
    only_first("fn f(a: u8) { «one→§»(a) }", &["one", "two"]);
    only_first("fn f(a: u8, b: u8) -> u8 { («a→§»).pow(3) }", &["a | 0", "b"]);
    only_first("fn f(a: u8, b: u8) { for _ in 0..(«a→§») {} }", &["a | 0", "b"]);
    only_first("fn f(v: &[u8], w: &[u8]) { for _ in «v→§» {} }", &["(v)", "w"]);
    only_first("fn f(v: &[u8], a: bool) { for _ in v { if a { «continue;→» } § } }", &["", "work();"]);
}
