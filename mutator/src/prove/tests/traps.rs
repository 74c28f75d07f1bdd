//! Ways in which a guard dies, or a difference hides. Each trap stands beside a harmless twin that is proven.

use super::{pair, proof_of};

#[test]
fn aliases_and_closures() {
    let template = "fn f(mut a: u8, b: u8) -> bool { § if a != b { poke(); return a «>→>=» b; } false }";
    let traps = [
        "let p = &mut a as *mut u8; keep(p);",
        "let p = &raw mut a; keep(p);",
        "let p = std::ptr::addr_of_mut!(a); keep(p);",
        "let ref mut p = a; keep(p);",
        "match a { ref mut p => keep(p) }",
        "keep(|| a += 1);",
        "keep(async { a = 1 });",
    ];
    pair("guard", template, "keep(move || a + 1);", &traps);
    let inner = "fn f(mut a: u8, b: u8) -> bool { if a != b { § return a «>→>=» b; } false }";
    let traps = [
        "let p = &mut a; *p = b;",
        "let mut set = || a = b; set();",
        "(a, _) = (b, 0);",
        "[a] = [b];",
        "r#a = b;",
        "let Wrap(a) = wrap();",
        "std::mem::swap(&mut a, &mut 3);",
        "#[cfg(unix)] let a = b;",
        "macro_rules! set { () => { a = b } } set!();",
        "println!(\"{}\", { a = b; 1 });",
        "'x: { if b > 3 { a = b; break 'x; } }",
        "while more() { a += 1; }",
    ];
    pair("guard", inner, "let mut c = a; c = b; println!(\"{a} {}\", c);", &traps);
}

#[test]
fn memory() {
    let template = "struct S { a: u8, b: u8, n: u8 }
        impl S { fn f(&mut self, other: &mut u8) -> bool { if self.a != self.b { § return self.a «>→>=» self.b; } false } }";
    let traps = ["self.a = 1;", "self.reset();", "*self = new();", "let p = &mut self.b; *p = 1;", "self.b -= 1;"];
    pair("guard", template, "self.n += 1;", &traps);
    let built = "struct P { x: u8 } fn f(a: u8, b: u8) -> bool { let mut p = P { x: a }; § a != b && p.x «>→>=» b }";
    pair("guard", built, "show(&p);", &["p.x /= 2;", "p = P { x: 1 };", "p.halve();"]);
    let peeked = "fn f(a: u8, b: u8) -> u8 { let mut x = a; let p = §; x = a «&→|» b; read(p) }";
    pair("dead-store", peeked, "x", &["&x as *const u8", "&raw const x"]);
    let elements = "fn f(v: &mut [u8], i: usize, j: usize) -> bool { if v[i] != 7 { § return v[i] «>→>=» 7; } false }";
    pair("guard", elements, "", &["v[j] = 7;", "let i = j;", "v.reverse();"]);
    let shared = "struct S { a: § } fn f(s: &S, b: u8) -> bool { if s.a != b { work(s); return s.a «>→>=» b; } false }";
    pair("guard", shared, "u8", &["Cell<u8>"]);
    let nested = "#[derive(Clone, Copy)] struct I { x: u8 } struct S { i: I, j: I }
        fn f(s: &mut S, n: I) -> bool { s.i.x != 1 && { s.§ = n; s.i.x «>→>=» 1 } }";
    pair("guard", nested, "j", &["i"]);
    pair("guard", &nested.replace("s.§ = n;", "§"), "s.j.x = 1;", &["let r = &mut s.i; r.x = 1;"]);
    let owned = "struct S { a: u8 } impl S { fn f(§ self) -> bool { self.a != 1 && { self.run(); self.a «>→>=» 1 } } }";
    pair("guard", owned, "", &["mut"]);
    let receiver = "struct S { a: u8 } impl S { fn f(§self) -> bool { self.a != 1 && { work(); self.a «>→>=» 1 } } }";
    pair("guard", receiver, "&", &["&mut "]);
    let bracketed = "fn f(p: &mut (u8, u8)) -> bool { p.0 != 1 && { (*p).§ = 1; p.0 «>→>=» 1 } }";
    pair("guard", bracketed, "1", &["0"]);
    let global = "§ N: u8 = 1; fn f(b: u8) -> bool { unsafe { if N != b { work(); return N «>→>=» b; } } false }";
    pair("guard", global, "const", &["static mut"]);
    let pointer = "fn f(p: §u8, b: u8) -> bool { unsafe { if *p != b { work(); return *p «>→>=» b; } } false }";
    pair("guard", pointer, "&", &["*const ", "*mut "]);
    pair("guard", "fn f(a: u8, b: u8) -> bool { § != b && § «>→>=» b }", "a", &["next()", "CELL.get()"]);
}

#[test]
fn loops() {
    let head = "fn f(mut a: u8, b: u8) { if a != b { loop { show(a «>→>=» b); § } } }";
    pair("guard", head, "work();", &["a += 1;", "if more() { a = b; continue; }", "loop { a = b; break; }"]);
    let after = "fn f(mut a: u8, b: u8) -> bool { while a == b { a = next(); § } a «>→>=» b }";
    pair("guard", after, "continue;", &["if more() { break; }", "maybe_break!();"]);
    let labelled =
        "fn f(a: u8, b: u8) -> bool { 'o: loop { loop { if a == b { § } break; } return a «>→>=» b; } false }";
    pair("guard", labelled, "break 'o;", &["break;"]);
    let carried = "fn f(a: u8) { let mut x = a; loop { § show(x); x = a «&→|» 3; § } }";
    pair("dead-store", carried, "x = a;", &[""]);
    pair("same-outcome", "fn f(a: u8) { «let _ = a; §→()» }", "", &["loop {}", "while a > 0 {}"]);
}

#[test]
fn panics() {
    pair("guard", "fn f(a: u8, b: u8) -> bool { let _ = §; a «>→>=» b }", "1 / (a ^ b)", &["a - b - 1"]);
    pair("guard", "fn f(a: u8, b: u8) { if a != b { assert!(a «>→>=» b§); } }", ", \"too small\"", &[""]);
    pair("dead-store", "fn f(v: &[u8], i: usize) { let _x = §; }", "i «&→|» 1", &["v[i «&→|» 1]"]);
    pair("guard", "fn f(a: i8, b: i8) -> i8 { if § { «-→»a } else { b } }", "a == 0", &["a == 0 || a == -128"]);
    let order = "fn f(a: u8, b: u8) -> u8 { «let _ = 1 / a;→» § 1 / a }";
    pair("same-outcome", order, "", &["work();", "let _ = 1 % b;"]);
}

#[test]
fn moves_and_drops() {
    pair("same-outcome", "fn f(g: §) { «g;→» work(); }", "u8", &["Guard", "Option<Guard>", "(u8, Guard)"]);
    pair("dead-store", "fn f(mut g: Option<§>) { «g = None;→» work(); }", "u8", &["Guard"]);
    pair("dead-store", "fn f(a: u8, b: u8) { if a «>→>=» b { let _g = §; } work(); }", "a", &["Guard"]);
    let captured = "fn f(g: §, a: u8) { keep(move || { if a < 0 { «show(&g);→» } }); work(); }";
    pair("unreachable", captured, "u8", &["Guard"]);
}

#[test]
fn inference() {
    let template = "fn f(a: u8) { let k§ = 200; if a < 0 { «show(k + a);→» } println!(\"{}\", !k); }";
    pair("unreachable", template, ": u8", &[""]);
    let counted = "fn f(a: u8) { for i in 0§..200 { if a < 0 { «take(i);→» } print!(\"{}\", !i); } }";
    pair("unreachable", counted, "u8", &[""]);
    let copied = "fn f(a: u8) -> bool { let mut i§ = 0; let j = i; if a < 0 { «show(j == a);→» } i < 0 }";
    pair("unreachable", copied, ": u8", &[""]);
    let counter = "fn f(n: §) -> bool { let mut i = 0; while i < n { i = next(); } i «>→!=» 0 }";
    pair("range", counter, "u8", &["i8"]);
}

#[test]
fn every_build() {
    pair("range", "fn f(a: u32) -> bool { (a as §) «<→<=» §::MAX }", "u64", &["usize"]);
    pair("range", "fn f(a: §) -> bool { (a as u64) «<→<=» 1 << 32 }", "u32", &["usize"]);
    pair("guard", "fn f(a: u8, b: u8) -> bool { if § && a == b { return true; } a «>→>=» b }", "true", &["cfg!(unix)"]);
    let removed = "fn f(a: u8, b: u8) -> bool { #[§] if a == b { return true; } a «>→>=» b }";
    pair("guard", removed, "allow(unused)", &["cfg(unix)", "cfg_attr(unix, cfg(test))"]);
    pair("identity", "#[§] fn f(a: u8) -> u8 { a «*→/» 1 }", "inline", &["trace", "cfg_attr(unix, trace)"]);
    pair("identity", "#[§] impl S { fn f(a: u8) -> u8 { a «*→/» 1 } }", "cfg(unix)", &["trace"]);
}

#[test]
fn what_is_never_run() {
    let traps = [
        "let x: [u8; 2 «+→-» 1] = make();",
        "let x = [0; 2 «+→-» 1];",
        "make::<{ 2 «+→-» 1 }>();",
        "show(const { 2 «+→-» 1 });",
        "show(stringify!(a «*→/» 1));",
        "log!(a «*→/» 1);",
        "if let Wrap(«1→2») = make() { work(); }",
        "show(matches!(make(), Wrap(«1→2»)));",
        "enum E { A = 2 «+→-» 1 } show(E::A as u8);",
        "«impl Drop for G { fn drop(&mut self) {} }→»",
    ];
    pair("identity", "fn f(a: u8) { § }", "show(format!(\"{}\", a «*→/» 1));", &traps);
    pair("guard", "fn f(a: u8) -> bool { matches!(a, n @ § if n «>→>=» 0) }", "1..", &["0.."]);
}

#[test]
fn an_edit_may_regroup_its_expression() {
    pair("identity", "fn f(a: u8) -> u8 { a / § }", "(2 «+→*» 2)", &["2 «+→*» 2"]);
    pair("disjoint-bits", "fn f(a: u8, b: u8) -> u8 { § }", "(a & 1 «|→^» b & 2) ^ a", &["a & 1 «|→^» b & 2 ^ a"]);
}

#[test]
fn deep_and_long_code_is_given_up() {
    let nested = |depth| format!("fn f(a: u8) -> u8 {{ {}a «*→/» 1{} }}", "(".repeat(depth), ")".repeat(depth));
    let large_stack = std::thread::Builder::new().stack_size(1 << 30);
    let proofs = large_stack.spawn(move || [50, 300, 2_000].map(|depth| proof_of(&nested(depth)).is_some()));
    assert_eq!(proofs.unwrap().join().unwrap(), [true, false, false]);
    let long = |lines| format!("fn f(a: u8) -> u8 {{ {} a «*→/» 1 }}", "a;".repeat(lines));
    assert_eq!([500, 2_000].map(|lines| proof_of(&long(lines)).is_some()), [true, false]);
    for twice in ["(t, t)", "Some((t, t))", "Ok((t, t))", "Err((t, t))"] {
        let doubling = |lines| {
            format!("fn f(a: u8) -> u8 {{ let t = a; {} a «*→/» 1 }}", format!("let t = {twice};").repeat(lines))
        };
        assert_eq!([3, 100].map(|lines| proof_of(&doubling(lines)).is_some()), [true, false], "{twice}");
    }
}
