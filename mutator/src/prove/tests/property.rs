//! Checks every claim about random functions by compiling both versions and running them on all inputs.
//!
//! `PROOF_SEEDS=1000..1400` tries other functions.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use syn::visit_mut::{self, VisitMut};

use super::generator::{Generator, mutants};
use crate::prove::{Candidate, Finding, Source, by_reasoning};

const DECLARATIONS: &str = "
    #[derive(Clone, Copy, PartialEq)] pub struct Memory { pub x: u8, pub y: u8, pub notes: u32 }
    pub fn note(out: &mut Memory, value: u8) { out.notes = out.notes.wrapping_mul(3) ^ 2 ^ value as u32; out.x ^= value; }";

/// A real panic takes microseconds to unwind, too slow for all inputs. So each operator that can panic is compiled
/// as a macro that returns its message, and that wraps where the build would not check.
const HARNESS: &str = r#"
    macro_rules! checked { ($on:ident, $name:literal, $a:expr, $method:ident $(, $b:expr)?) => {{
        let (value, overflows) = ($a).$method($($b)?);
        if overflows && $on { return Err($name) }
        value
    }} }
    macro_rules! divided { ($name:literal, $a:expr, $method:ident, $b:expr) => {{
        let (a, b) = ($a, $b);
        if b == 0 { return Err(concat!("zero ", $name)) }
        let always = true;
        checked!(always, $name, a, $method, b)
    }} }
    type Version = fn(u8, u8, &mut Memory, bool) -> Result<u8, &'static str>;
    fn main() {
        for (index, (one, other)) in CLAIMS.iter().enumerate() {
            let mut input = 0u32;
            while input < 1 << 17 {
                let (a, b, checks) = (input as u8, (input >> 8) as u8, input >> 16 == 1);
                let mut left = Memory { x: a ^ 1, y: b >> 1, notes: 0 };
                let mut right = left;
                if one(a, b, &mut left, checks) != other(a, b, &mut right, checks) || left != right {
                    println!("{index}");
                    break;
                }
                input += 1;
            }
        }
    }"#;

struct Claim {
    rule: String,
    versions: [String; 2],
}

#[test]
fn every_proof_holds_on_all_inputs_and_an_unsound_rule_does_not() {
    let seeds = std::env::var("PROOF_SEEDS").unwrap_or("0..60".into());
    let (first, last) = seeds.split_once("..").unwrap();
    let functions = (first.parse().unwrap()..last.parse().unwrap()).map(Generator::function);
    let claims: Vec<Claim> = functions.flat_map(|function| claims_about(&function)).collect();
    let refuted = refute(&claims);

    let false_proofs = refuted.iter().filter(|claim| claim.rule != UNSOUND);
    let false_proofs: Vec<String> =
        false_proofs.map(|claim| format!("{}:\n{}", claim.rule, claim.versions.join("\n"))).collect();
    assert!(false_proofs.is_empty(), "{}", false_proofs.join("\n\n"));
    assert!(!refuted.is_empty(), "the unsound rule was not caught");
    let rules: BTreeSet<&str> = claims.iter().map(|claim| claim.rule.as_str()).collect();
    for rule in
        ["identity", "guard", "range", "tie", "dead-store", "known-none", "unreachable", "same-outcome", "alike"]
    {
        assert!(rules.contains(rule), "no proof by {rule}");
    }
    println!("{} claims, {} of the unsound rule's refuted", claims.len(), refuted.len());
}

const UNSOUND: &str = "any earlier `a != b` is a guard";

fn claims_about(function: &str) -> Vec<Claim> {
    let edits = mutants(function);
    let text = format!("{function}{DECLARATIONS}");
    let candidates: Vec<_> =
        edits.iter().map(|(site, edit)| Candidate { source: 0, edit, site: site.clone() }).collect();
    let findings = by_reasoning(&[Source { path: "src/lib.rs", package: "case", text: &text }], &candidates);
    let claim = |(finding, (site, edit)): (Finding, &(std::ops::Range<usize>, crate::source::Edit))| {
        let looks_guarded = function[..site.start].contains("a != b")
            && matches!((&function[site.clone()], edit.replacement.as_str()), ("a > b", ">=") | ("a < b", "<="));
        let (rule, other) = match finding {
            Finding::NoOp(proof) => (proof.rule, function.to_owned()),
            Finding::Alike(earlier, proof) => (proof.rule, edits[earlier].1.apply(function)),
            Finding::Unproven => (looks_guarded.then_some(UNSOUND)?.to_owned(), function.to_owned()),
        };
        Some(Claim { rule, versions: [other, edit.apply(function)] })
    };
    findings.into_iter().zip(&edits).filter_map(claim).collect()
}

fn refute(claims: &[Claim]) -> Vec<&Claim> {
    let versions: Vec<&String> =
        claims.iter().flat_map(|claim| &claim.versions).collect::<BTreeSet<_>>().into_iter().collect();
    let mut program = format!("#![allow(warnings, overflowing_literals)] {DECLARATIONS} {HARNESS}\n");
    for (index, version) in versions.iter().enumerate() {
        writeln!(program, "{}", runnable(version, index)).unwrap();
    }
    let name = |version| format!("f{}", versions.binary_search(&version).unwrap());
    let pairs = claims.iter().map(|claim| format!("({}, {})", name(&claim.versions[0]), name(&claim.versions[1])));
    writeln!(program, "static CLAIMS: &[(Version, Version)] = &[{}];", pairs.collect::<Vec<_>>().join(", ")).unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("claims.rs"), program).unwrap();
    let built = Command::new("rustc")
        .args(["--edition=2021", "-Copt-level=1", "claims.rs"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(folder.path().join("claims")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap().lines().map(|index| &claims[index.parse::<usize>().unwrap()]).collect()
}

fn runnable(function: &str, index: usize) -> String {
    let mut block = *syn::parse_str::<syn::ItemFn>(function).unwrap().block;
    let ty = quote::format_ident!("{}", if function.contains("a as i8") { "i8" } else { "u8" });
    ReturnPanics(ty).visit_block_mut(&mut block);
    let block = quote::quote!(#block);
    format!("fn f{index}(a: u8, b: u8, out: &mut Memory, checks: bool) -> Result<u8, &'static str> {{ Ok({block}) }}")
}

struct ReturnPanics(syn::Ident);

impl VisitMut for ReturnPanics {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let ty = &self.0;
        let tokens = match &*expr {
            syn::Expr::Return(syn::ExprReturn { expr: value, .. }) => quote::quote!(return Ok(#value)),
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. })
                if !matches!(**expr, syn::Expr::Lit(_)) =>
            {
                quote::quote!(checked!(checks, "neg", #expr, overflowing_neg))
            }
            syn::Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
                let symbol = quote::quote!(#op).to_string();
                let (a, b) = (quote::quote!(std::convert::identity::<#ty>(#left)), right);
                let value = match symbol.strip_suffix('=').unwrap_or(&symbol) {
                    "+" => quote::quote!(checked!(checks, "add", #a, overflowing_add, #b)),
                    "-" => quote::quote!(checked!(checks, "sub", #a, overflowing_sub, #b)),
                    "*" => quote::quote!(checked!(checks, "mul", #a, overflowing_mul, #b)),
                    "<<" => quote::quote!(checked!(checks, "shl", #a, overflowing_shl, (#b) as i64 as u32)),
                    ">>" => quote::quote!(checked!(checks, "shr", #a, overflowing_shr, (#b) as i64 as u32)),
                    "/" => quote::quote!(divided!("div", #a, overflowing_div, #b)),
                    "%" => quote::quote!(divided!("rem", #a, overflowing_rem, #b)),
                    _ => return,
                };
                if symbol.ends_with('=') { quote::quote!(#left = #value) } else { value }
            }
            _ => return,
        };
        *expr = syn::Expr::Verbatim(tokens);
    }
}
