//! The proofs that need the compiler, with the real one.

use std::collections::BTreeMap;
use std::process::Command;

use super::unmark;
use crate::prove::compiler::{Compiler, Output, Rungs, of_survivors};
use crate::prove::{Candidate, Proof, Source};

#[derive(Default)]
struct Rustc {
    calls: Vec<Output>,
    /// The source is built a second time, with `cfg(second)`.
    builds_twice: bool,
}

impl Compiler for Rustc {
    fn units_of(&self, _: usize) -> Vec<usize> {
        if self.builds_twice { vec![0, 1] } else { vec![0] }
    }

    fn emit(&mut self, unit: usize, texts: BTreeMap<usize, String>, output: Output) -> Option<String> {
        self.calls.push(output);
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("lib.rs"), &texts[&0]).unwrap();
        let mut command = Command::new("rustc");
        command.args(["--edition=2021", "--crate-type=lib", "lib.rs"]).args(output.arguments(&[], "out".as_ref()));
        let compiled = command.args((unit == 1).then_some("--cfg=second")).current_dir(&folder).output().unwrap();
        assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
        std::fs::read_to_string(folder.path().join("out")).ok()
    }
}

/// The proof for each line, all of which make up one crate.
fn proofs(lines: &[&str], rungs: Rungs) -> (Vec<Option<Proof>>, Vec<Output>) {
    let builds_twice = lines.iter().any(|line| line.contains("cfg(second)"));
    let (mut text, mut edits, mut rustc) = (String::new(), Vec::new(), Rustc { builds_twice, ..Rustc::default() });
    for (line, own) in lines.iter().map(|line| unmark(line)) {
        let moved = |edit: crate::source::Edit| crate::source::Edit {
            range: text.len() + edit.range.start..text.len() + edit.range.end,
            ..edit
        };
        edits.extend(own.into_iter().map(moved));
        text += &(line + "\n");
    }
    let survivors: Vec<_> = edits.iter().map(|edit| Candidate { source: 0, edit, site: edit.range.clone() }).collect();
    let sources = [Source { path: "src/lib.rs", package: "case", text: &text }];
    (of_survivors(&sources, &survivors, &mut rustc, rungs), rustc.calls)
}

fn rules(proofs: &[Option<Proof>]) -> Vec<&str> {
    proofs.iter().map(|proof| proof.as_ref().map_or("", |proof| &proof.rule)).collect()
}

#[test]
fn one_compile_gives_the_types_that_proofs_hang_on() {
    let (proofs, calls) = proofs(
        &[
            "pub fn a(v: &[u16]) -> usize { v.iter().zip(v).filter(|(a, b)| a != b && a «>→>=» b).count() }",
            "pub fn b(v: &[f32]) -> usize { v.iter().zip(v).filter(|(a, b)| a != b && a «>→>=» b).count() }",
            "pub fn c(s: &str) -> u16 { let n = s.bytes().max().unwrap(); (n as u16) «|→^» 256 }",
            "pub fn d(s: &str) -> u16 { let n = s.chars().count(); (n as u16) «|→^» 256 }",
            "pub fn e(s: &str) -> u64 { s.parse::<u64>().unwrap() «+→-» 0 }",
            "pub fn f<T: Ord>(v: Vec<T>) -> bool { let (a, b) = (v.first(), v.last()); a != b && a «>→>=» b }",
            "pub fn h(v: &[u8]) -> u8 { v.iter().copied().fold(0, |a, b| if a «>→>=» b { a } else { b }) }",
            "pub fn i(v: &[u8]) -> Option<&u8> { v.iter().reduce(|a, b| if a «>→>=» b { a } else { b }) }",
            "pub fn g(s: &str) -> bool { let mut n = s.chars().count(); n != 3 && { n += 1; n «>→>=» 3 } }",
        ],
        Rungs::Reasoning,
    );
    assert_eq!(rules(&proofs), ["guard", "", "disjoint-bits", "", "identity", "", "tie", "", ""]);
    assert!(proofs[0].as_ref().unwrap().says.ends_with("the compiler gives `a` the type `&&u16`"));
    assert_eq!(calls, [Output::Types]);
}

#[test]
fn the_compiler_is_not_asked_when_no_type_would_help() {
    let (proofs, calls) = proofs(&["pub fn f(s: &str) -> bool { s.chars().count() «>→>=» 3 }"], Rungs::Reasoning);
    assert_eq!((rules(&proofs), calls), (vec![""], vec![]));
}

#[test]
fn a_type_that_only_has_a_primitives_name_is_refused() {
    let odd = "#[derive(PartialEq, PartialOrd, Default)] pub struct u8(f32);";
    let compared = "pub fn f() -> bool { let (a, b) = (<u8>::default(), <u8>::default()); a != b && a «>→>=» b }";
    assert_eq!(rules(&proofs(&[compared], Rungs::Reasoning).0), ["guard"]);
    assert_eq!(rules(&proofs(&[odd, compared], Rungs::Reasoning).0), [""]);
    let generic = compared.replace("f()", "f<u8: Default + PartialOrd>()");
    assert_eq!(rules(&proofs(&[&generic], Rungs::Reasoning).0), [""]);
}

#[test]
fn same_code_is_a_proof_only_for_code_that_is_emitted_whole() {
    let lines = [
        "#[derive(Default)] pub struct S { pub a: u8, pub b: u8 }",
        "pub fn a(b: u8) -> S { S { «a: 0,→» b, ..Default::default() } }",
        "pub fn b(b: u8) -> S { S { «a: 1,→» b, ..Default::default() } }",
        "#[inline] pub fn c(x: f64) -> f64 { x «*→/» 1.0 }",
        "#[inline] pub fn inlined(a: u16, b: u16) -> bool { a «<→<=» b } pub fn d(a: u8) -> bool { inlined(a.into(), 300) }",
        "pub fn generic<T: PartialOrd>(a: T, b: T) -> bool { a «>→>=» b } pub fn e(a: u8) -> bool { generic(a as u16, 300) }",
        "pub fn returned(b: u8) -> impl Fn(u8) -> bool { move |a| a «>→>=» b }",
        "pub fn only_overflow_differs(a: u8) -> u8 { a «+→-» 128 }",
        "pub fn left_out(x: f64) -> bool { #[cfg(any())] if x «>→>=» 1.0 { return true; } x > 2.0 }",
    ];
    assert_eq!(rules(&proofs(&lines, Rungs::Full).0), ["compiler", "", "compiler", "", "", "", "", ""]);
    assert_eq!(rules(&proofs(&lines, Rungs::Reasoning).0), [""; 8]);
}

#[test]
fn an_unknown_type_is_guessed_from_what_it_meets() {
    let line = "pub fn f(s: &str, b: i32) -> bool { let a = s.parse().unwrap_or(b); a != b && a «>→>=» b }";
    assert_eq!(rules(&proofs(&[line], Rungs::Reasoning).0), ["guard"]);
}

#[test]
fn a_source_that_is_built_twice_must_give_the_proof_both_times() {
    let compared = "pub fn f(v: &[N]) -> bool { let (a, b) = (v[0].clone(), v[1].clone()); a != b && a «>→>=» b }";
    let scaled = "pub fn g(x: f64) -> f64 { x «*→/» K }";
    let with = |second: &str| {
        let first = "#[cfg(not(second))] type N = u8; #[cfg(not(second))] const K: f64 = 1.0;";
        let both = [(compared, Rungs::Reasoning), (scaled, Rungs::Full)];
        both.map(|(line, rungs)| proofs(&[first, second, line], rungs).0.remove(0))
    };
    assert_eq!(rules(&with("#[cfg(second)] type N = u8; #[cfg(second)] const K: f64 = 1.0;")), ["guard", "compiler"]);
    assert_eq!(rules(&with("#[cfg(second)] type N = f32; #[cfg(second)] const K: f64 = 2.0;")), ["", ""]);
}

#[test]
fn code_that_may_be_compiled_in_another_way_is_never_put_to_the_compiler() {
    let is_asked = |line: &str| proofs(&[line], Rungs::Full).1.contains(&Output::Code);
    assert!(is_asked("pub fn f(x: f64) -> f64 { x «*→/» 1.0 }"));
    for line in [
        "pub fn f<T>(x: f64) -> f64 { x «*→/» 1.0 }",
        "pub fn f(x: f64, _: impl Copy) -> f64 { x «*→/» 1.0 }",
        "pub fn f(x: f64) -> f64 { unsafe { x «*→/» 1.0 } }",
        "#[rewrite] pub fn f(x: f64) -> f64 { x «*→/» 1.0 }",
    ] {
        assert!(!is_asked(line), "{line}");
    }
}

#[test]
fn an_edit_of_any_shape_leaves_later_panics_where_they_were() {
    let lines = [
        "fn nothing(_: u8) {} fn two() -> u8 { 2 }",
        "pub fn a(v: &[u8]) -> u8 { «nothing(\n1);→» v[1] }",
        "pub fn b(v: &[u8], n: u8) -> u8 { match n { «1 => 2,→» _ => two() }.min(v[1]) }",
        "pub fn c(v: &[u8]) -> u8 { if two() «>→>=» 1 { v[1] } else { 0 } }",
        "pub fn d(v: &[u8]) -> u8 { if two() «>→>=» 2 { v[1] } else { 0 } }",
    ];
    assert_eq!(rules(&proofs(&lines, Rungs::Full).0), ["compiler", "compiler", "compiler", ""]);
}
