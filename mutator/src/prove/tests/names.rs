//! A name counts as what it seems only if nothing can shadow it.

use super::{only_first, pair};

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

/// Proven only if `N` is surely a primitive.
const USES_N: &str = "fn f(a: N) { show(a «*→/» 1) }";

#[test]
fn paths_between_modules() {
    let inner =
        format!("type N = Odd; mod a {{ pub type N = u8; mod b {{ type N = Odd; mod c {{ use §::N; {USES_N} }} }} }}");
    only_first(&inner, &["super::super", "super", "super::super::super", "self"]);
    only_first(&inner, &["crate::a", "crate", "::a", "a"]);
    only_first(&format!("mod a {{ pub type M = u8; }} type M = Odd; use §::M as N; {USES_N}"), &["self::a", "self"]);
    only_first(
        &format!("mod std {{ pub type u8 = Odd; }} use §::u8 as N; {USES_N}"),
        &["::std::primitive", "std", "::x"],
    );
    only_first(&format!("extern crate § as c; use c::primitive::u8 as N; {USES_N}"), &["core", "other"]);
    only_first("mod m { pub type N = u8; } fn f<§>(a: m::N) { show(a «*→/» 1) }", &["T", "m: Trait"]);
    only_first("fn f(a: §) { show(a «*→/» 1) }", &["(u8)", "<Odd>::u8"]);
}

#[test]
fn a_file_has_a_parent_and_a_root_only_where_that_is_sure() {
    let child = format!("type M = u8; mod a; § //- src/a.rs\n use super::M as N; {USES_N}");
    let harmless = "#[doc = \"path = a.rs\"] mod b; #[path = \"c.rs\"] mod c;";
    only_first(&child, &[harmless, "#[path = \"a.rs\"] mod b;", "#[cfg_attr(unix, path = \"a.rs\")] mod b;"]);
    only_first(&child, &["", "//- src/main.rs\n type M = Odd; mod a;"]);
    let rooted = format!("//- §\n type M = u8; use crate::M as N; {USES_N}");
    only_first(&rooted, &["src/bin/tool.rs", "src/stray.rs"]);
    only_first(
        &format!("§ type M = Odd; //- src/main.rs\n type M = u8; use crate::M as N; {USES_N}"),
        &["", "mod main;"],
    );
    let unreadable = "mod a; use a::*; fn f(a: u8) { show(a «*→/» 1) } //- src/a.rs\n §";
    only_first(unreadable, &["", "no rust at all"]);
}

#[test]
fn a_declaration_wins_over_a_glob_unless_some_build_leaves_it_out() {
    let both = format!("mod m {{ pub type N = Odd; }} use m::*; § {USES_N}");
    only_first(&both, &["type N = u8;", "#[cfg(unix)] type N = u8;", "fn N() {}"]);
    let rivals = format!("mod m {{ pub type N = u8; pub use super::*; }} use m::*; § {USES_N}");
    only_first(&rivals, &["#[cfg(unix)] use m::N; const N: Odd = Odd;", "#[cfg(unix)] type N = Odd;"]);
    let from_std = "use std::§::*; fn f(r: Result<u8, u8>) { assert!(r.is_ok() «|→^» r.is_err(), \"\") }";
    only_first(&from_std.replace("use std::§::*;", "§"), &["", "use std::fmt::*;"]);
    let variants = "#[derive(Clone, Copy)] enum K { A, B } § fn f(k: K) -> bool { «matches!(k, A | B)→true» }";
    only_first(variants, &["use K::*;", "use other::*;"]);
    only_first(
        &format!("use a::*; use b::N as M; use M as N; § {USES_N}"),
        &["mod a {} mod b { pub type N = u8; }", ""],
    );
}

#[test]
fn what_a_block_declares_is_not_seen_outside_it() {
    let body = "type N = Odd; fn f() { {} § let a: N = make(); show(a «*→/» 1) }";
    only_first(body, &["type N = u8;", "{ type N = u8; }", "{ use std::primitive::u8 as N; }"]);
    let globbed = "mod m { pub type N = u8; } fn f() { § let a: N = make(); show(a «*→/» 1) }";
    only_first(globbed, &["use m::*;", "{ use m::*; }", "{{ use m::*; }}"]);
    only_first("mod m { type N = §; fn f(a: N) { type N = u8; show(a «*→/» 1) } }", &["u8", "Odd"]);
    let declared = "macro_rules! alias { () => { type u8 = Odd; } } fn f() { let a: u8 = make(); show(a «*→/» 1); § }";
    only_first(declared, &["", "alias!();"]);
    only_first("fn f(a: u8) { let b = a; § show(b «*→/» 1) }", &["fn c() {}", "{ fn b() {} }"]);
}

#[test]
fn each_kind_of_item_hides_its_own_name_and_no_other() {
    for item in
        ["union ¿ { a: f32 }", "trait ¿ {}", "extern crate ¿;", "extern \"C\" { type ¿; }", "struct ¿ { a: f32 }"]
    {
        only_first(&format!("{} fn f(a: u8) {{ show(a «*→/» 1) }}", item.replace('¿', "§")), &["other", "u8"]);
    }
    let is_none = "fn f(y: Option<u8>) -> Option<u8> { let x = None; «x.or(y)→y» }";
    for item in ["static ¿: T = t();", "extern \"C\" { static ¿: T; }", "extern \"C\" { fn ¿(); }", "struct ¿;"] {
        only_first(&format!("{} {is_none}", item.replace('¿', "§")), &["other", "None"]);
    }
    only_first(&format!("struct None§ {is_none}"), &[" { a: u8 }", ";"]);
    for constant in ["static K: u8 = 1 «*→§» 1;", "impl S { const K: u8 = 1 «*→§» 1; }"] {
        only_first(constant, &["/", "+"]);
    }
}

#[test]
fn what_a_macro_may_declare() {
    let called = "macro_rules! outer { ($n:ident) => { § } } macro_rules! inner { () => { type u8 = Odd; } }
        outer!(u8); fn f(a: u8) { show(a «*→/» 1) }";
    let harmless = "use x::y; fn $n() -> u8 { $n * 2 }";
    only_first(called, &[harmless, "inner!();", "use x::*;", "use x::{y, u8};", "struct $n;"]);
    let nested = "wrap! { macro_rules! § { ($e:expr) => {} } } fn f(a: u8) -> bool { assert!(a != 1); a «>→>=» 1 }";
    only_first(nested, &["other", "assert"]);
    let renamed = "use std::§ as assert; fn f(a: u8) -> bool { assert!(a != 1); a «>→>=» 1 }";
    only_first(renamed, &["assert", "debug_assert"]);
    only_first(
        "wrap! { § } fn f(a: u8) -> u8 { «a.min(255)→a» }",
        &["fn min() {} trait T { fn x(); }", "trait T { fn min(); }"],
    );
}

#[test]
fn a_member_counts_only_if_it_is_in_sight_and_in_every_build() {
    let field = "mod a { pub mod b { pub mod c { pub struct W { § x: u8 } } } fn f(w: b::c::W) { show(w.x «*→/» 1) } }";
    only_first(field, &["pub(crate)", "pub(super)", "pub(self)"]);
    only_first(
        &field.replace("pub mod c { ", "").replace("} } }", "} }").replace("c::", ""),
        &["pub(super)", "pub(self)"],
    );
    only_first("struct W(§ u8, Odd); fn f(w: W) { show(w.0 «*→/» 1) }", &["", "#[cfg(unix)]"]);
    only_first("struct W(§ Odd, u8, Odd); fn f(w: W) { show(w.1 «*→/» 1) }", &["", "#[cfg(unix)]"]);
    let variant =
        "#[derive(Clone, Copy)] enum K { A, § } fn f(k: K) -> bool { matches!(k, K::A) || «matches!(k, K::B)→true» }";
    only_first(variant, &["B", "#[cfg(unix)] B"]);
    let method = "mod m { pub struct S; § } fn f(s: m::S) { show(s.count() «*→/» 1) }";
    only_first(
        method,
        &[
            "impl S { fn other(&self) -> Odd {} pub fn count(&self) -> u8 {} }",
            "impl S { fn count(&self) -> u8 {} }",
            "impl S { #[cfg(unix)] pub fn count(&self) -> u8 {} }",
            "impl S { #[boxed] pub fn count(&self) -> u8 {} }",
            "#[cfg(unix)] impl S { pub fn count(&self) -> u8 {} }",
            "impl Other for S { pub fn count(&self) -> u8 {} }",
            "impl S { pub fn count() -> u8 {} }",
        ],
    );
}

#[test]
fn declared_types() {
    let own = "struct S<'a> { n: u8, next: &'a § } impl S<'_> { fn size() -> u8 {} fn f(&self) { show(self.next.n «*→/» Self::size().min(0).max(1)) } }";
    only_first(own, &["Self", "Odd"]);
    only_first("type A<T> = Option<T>; fn f(a: A<§>) { show(a.unwrap() «*→/» 1) }", &["u8", "Odd"]);
    only_first("type A<§ T> = T; fn f(a: A<u8, Odd>) { show(a «*→/» 1) }", &["", "const K: Odd,"]);
    for cycle in ["N", "(N,)", "&N", "Option<N>"] {
        only_first(&format!("type N = §; {USES_N}"), &["u8", cycle]);
    }
    let moved = "§ fn f(k: K) { «k;→» work(); }";
    let generic = "#[derive(Clone, Copy)] struct K<T>(T);";
    only_first(moved, &["#[derive(Clone, Copy)] enum K { A(u8) }", "enum K { A }", generic]);
    only_first("fn f(k: §) { «k;→» work(); }", &["f32", "String"]);
    let helped = "§ #[serde(default)] struct S { n: u8 } fn f(s: S) { show(s.n «*→/» 1) }";
    only_first(helped, &["#[derive(Debug)]", "#[doc = \"\"]", "#[derive(Debug)] #[rewrite]"]);
}

#[test]
fn a_receiver_has_the_type_of_its_impl() {
    let of = "struct S { n: u8 } impl S { fn f(§) { show(self.n «*→/» 1) } }";
    for receiver in ["self", "&self", "self: &Self"] {
        only_first(of, &[receiver, "self: Wrap<Self>"]);
    }
    only_first("struct S; impl S { fn count(&self) -> u8 {} } fn f(s: §) { show(s.count() «*→/» 1) }", &["S", "Odd"]);
}

#[test]
fn a_constant_is_read_where_it_is_declared() {
    let elsewhere = "mod m { const n: u8 = §; pub const K: u8 = (n); } fn f(a: u8) -> u8 { let n = 1u8; a «*→/» m::K }";
    only_first(elsewhere, &["1", "2"]);
    let inner = "const A: u8 = 1; const K: u8 = §; fn f(a: u8) -> u8 { a «*→/» K }";
    only_first(inner, &["A * 1", "{ const A: u8 = 2; A }", "1 * { const A: u8 = 2; A }"]);
    only_first("fn f(mut a: u8) { const §: Odd = Odd; show(a «*→/» 1) }", &["b", "a"]);
}

#[test]
fn code_is_read_in_its_own_context_wherever_it_stands() {
    only_first("trait T<§> { fn f(a: u8) -> u8 { a «*→/» 1 } }", &["X", "u8"]);
    only_first("const F: u8 = { fn f(a: §) -> u8 { a «*→/» 1 } 1 };", &["u8", "Odd"]);
    only_first("struct S { a: § } impl S { fn f(s: Self) -> u8 { s.a «*→/» 1 } }", &["u8", "Odd"]);
    let after =
        "mod m { pub const K: u8 = 1; type T = u8; } type T = §; fn f() -> u8 { m::K; let x: T = g(); x «*→/» 1 }";
    only_first(after, &["u8", "Odd"]);
    let inner = "mod a { type T = §; mod b; }\n//- src/a/b.rs\nfn f(a: super::T) -> u8 { a «*→/» 1 }";
    only_first(inner, &["u8", "Odd"]);
    for parent in ["src/a.rs", "src/a/mod.rs"] {
        let files = format!(
            "mod a;\n//- {parent}\ntype T = §; mod b;\n//- src/a/b.rs\nfn f(a: super::T) -> u8 {{ a «*→/» 1 }}"
        );
        only_first(&files, &["u8", "Odd"]);
    }
    let contested = "struct S; impl S { fn §(&self) -> u8 { 1 } } fn f(s: S) { show(s.§() «*→/» 1) }";
    only_first(contested, &["get", "into"]);
    only_first("mod m { cfg_if! { if #[cfg(unix)] { fn f(a: §) -> u8 { a «*→/» 1 } } } }", &["u8", "Odd"]);
    only_first("other::declare!(struct §); fn f(a: u8) -> u8 { a «*→/» 1 }", &["S", "u8"]);
}

#[test]
fn an_attribute_that_may_change_the_code_is_seen_wherever_it_stands() {
    only_first("#[cfg_attr(unix, §)] fn f(a: u8) -> u8 { a «*→/» 1 }", &["inline", "rewrite", "inline, rewrite"]);
    only_first("fn f(a: u8, § b: u8) -> u8 { a «*→/» 1 }", &["", "#[cfg(unix)]"]);
    only_first("fn f(a: u8) -> u8 { [{ § work(); 0 }; 2]; a «*→/» 1 }", &["", "#[cfg(unix)]"]);
    only_first("fn f(a: u8) -> u8 { match a { _ if { § work(); true } => 0, _ => a «*→/» 1 } }", &["", "#[cfg(unix)]"]);
}
