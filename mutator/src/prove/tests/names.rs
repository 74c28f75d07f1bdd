//! A name counts as what it seems only if nothing can shadow it.

use super::pair;

#[test]
fn primitives() {
    let traps = [
        "type u8 = Odd;",
        "struct u8(f32);",
        "use other::Odd as u8;",
        "use other::*;",
        "mod m { pub struct u8; } use m::*;",
        "#[cfg(unix)] type u8 = Odd;",
        "macro_rules! alias { ($n:ident) => { type $n = Odd; } } alias!(u8);",
        "macro_rules! alias { () => { type u8 = Odd; } } alias!();",
        "include!(\"types.rs\");",
        "cfg_if::cfg_if! { if #[cfg(unix)] { struct u8; } }",
    ];
    let harmless = "use std::io::prelude::*; mod m { pub struct u8; } implement!(u8);";
    pair("identity", "§ fn f(a: u8) -> u8 { a «*→/» 1 }", harmless, &traps);
    pair("identity", "fn f<§>(a: u8) -> u8 { a «*→/» 1 }", "T", &["u8"]);
    pair("identity", "impl<§> S { fn f(a: u8) -> u8 { a «*→/» 1 } }", "T", &["u8"]);
    pair("identity", "fn g() { § fn f(a: u8) -> u8 { a «*→/» 1 } }", "", &["type u8 = Odd;"]);
    pair("identity", "cfg_if! { if #[cfg(unix)] { fn f(a: §) { show(a «*→/» 1) } } }", "u8", &["Odd"]);
}

#[test]
fn the_prelude() {
    let template = "§ fn f(y: Option<u8>) -> Option<u8> { let x = None; «x.or(y)→y» }";
    let traps = [
        "enum Option<T> { Some(T), None } use Option::*;",
        "const None: Option<u8> = Some(1);",
        "trait T { fn or(self); }",
    ];
    pair("known-none", template, "", &traps);
    pair(
        "range",
        "§ fn f(a: u8) -> bool { min(a, 3) «<→<=» 4 }",
        "use std::cmp::min;",
        &["fn min(a: u8, _: u8) -> u8 { a }"],
    );
    let asserted = "§ fn f(a: u8, b: u8) -> bool { assert!(a != b); a «>→>=» b }";
    pair("guard", asserted, "", &["macro_rules! assert { ($e:expr) => {} }", "use other::assert;"]);
}

#[test]
fn cfg_twins() {
    let alias = "#[cfg(unix)] type N = u8; § fn f(a: N) -> N { a «*→/» 1 }";
    pair("identity", alias, "", &["#[cfg(not(unix))] type N = Odd;"]);
    let constant = "#[cfg(unix)] const K: u8 = 1; § fn f(a: u8) -> u8 { a «*→/» K }";
    pair("identity", constant, "", &["#[cfg(not(unix))] const K: u8 = 2;"]);
    let field = "struct S { § } fn f(s: S) { show(s.n «*→/» 1) }";
    pair("identity", field, "n: u8", &["#[cfg(unix)] n: u8, #[cfg(not(unix))] n: Odd"]);
}

#[test]
fn across_files() {
    let template = "mod eval; mod a; mod b; pub use §::P;
        //- src/a.rs\n pub struct P { pub x: u8 }
        //- src/b/mod.rs\n pub struct P { pub x: f64 }
        //- src/eval.rs\n use crate::P; fn f(p: &P, q: &P) -> bool { p.x != q.x && p.x «>→>=» q.x }";
    pair("guard", template, "a", &["b", "other"]);
    let private = "mod m { pub struct W { § x: u8 } } fn f(w: m::W) { show(w.x «*→/» 1) }";
    pair("identity", private, "pub", &[""]);
}

#[test]
fn declared_results() {
    let function = "§ fn f() { let n = g(); show(n «*→/» 1) }";
    pair(
        "identity",
        function,
        "fn g() -> u8 { 1 }",
        &["fn g() -> Odd { Odd }", "async fn g() -> u8 { 1 }", "#[boxed] fn g() -> u8 { 1 }"],
    );
    let method = "struct S; impl S { fn count(&self) -> u8 { 1 } } § fn f(s: S) { show(s.count() «*→/» 1) }";
    pair("identity", method, "", &["trait T { fn count(self) -> Odd; }", "impl Iterator for S {}"]);
}

#[test]
fn constants_in_patterns_and_derives() {
    let lowercase = "§ fn f(a: u8) -> u8 { match a { zero => 0, _ => a «+→-» 1 } }";
    pair(
        "unreachable",
        lowercase,
        "",
        &["const zero: u8 = 0;", "#[cfg(a)] const zero: u8 = 0; #[cfg(b)] const zero: u8 = 1;"],
    );
    let hidden = "mod m { § const K: u8 = 1; } use m::*; fn f(a: u8) -> u8 { match a { K => «a→1», _ => 0 } }";
    pair("guard", hidden, "pub", &[""]);
    let compared = "#[derive(Clone, Copy§)] enum K { A, B } fn f(k: K) -> bool { k != K::A && «k == K::B→true» }";
    pair("guard", compared, ", PartialEq", &[""]);
    pair(
        "guard",
        "fn f(a: u8, b: u8) -> bool { a != b && { § a «>→>=» b } }",
        "const C: u8 = 1;",
        &["const a: u8 = 1;"],
    );
}
