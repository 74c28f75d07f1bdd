//! A mutant of a procedural macro gets a build only if the macro's output changes and still compiles.

use crate::project::{PEER, Project};

const MACRO: &str = "
use proc_macro::TokenStream;
/// ```
/// assert_eq!(subject::pick!(20), 10);
/// ```
#[proc_macro]
pub fn pick(input: TokenStream) -> TokenStream {
    let number: u8 = input.to_string().parse().unwrap();
    let picked = match number {
        0 | 9 => number + number, // survived: replace + with -
        1 => number * 3 - 1, // killed: replace - with +
        2 => number + 3, // unviable: replace + with -
        _ => number - 10, // killed: replace - with +
    };
    format!(\"{picked}\").parse().unwrap()
}";
const TEST: &str = "use subject::pick;\n#[test]\nfn t() { assert_eq!([pick!(0), pick!(1), pick!(2)], [0, 2, 5]); }";
const SOME: [&str; 2] = [PEER, "--re=(\\+ with -|- with \\+)"];

fn project(source: &str) -> Project {
    Project::library(source).manifest(2021, "[lib]\nproc-macro = true").file("tests/it.rs", TEST)
}

#[test]
fn only_another_output_that_compiles_costs_a_build() {
    let outcome = project(MACRO).run(&SOME);
    outcome.holds_marks().says("the macro gave the same output wherever the tests use it");
    assert_eq!(outcome.count("rebuild"), 2);
}

#[test]
fn a_macro_that_remembers_between_calls_is_not_taken_to_be_the_same() {
    let source = "
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
static NEXT: AtomicU8 = AtomicU8::new(0);
#[proc_macro]
pub fn pick(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let number: u8 = input.to_string().parse().unwrap();
    if number == 2 { return format!(\"{}\", NEXT.load(Relaxed)).parse().unwrap() }
    NEXT.store(number * 3 + 2, Relaxed); // killed: replace * with /
    [\"0\", \"2\"][number as usize].parse().unwrap()
}";
    project(source).run(&[PEER, "--re=\\* with /"]).holds_marks();
}
