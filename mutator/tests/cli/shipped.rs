//! A verdict is about the real text of a diff, and a proof is about the program that is shipped.

use crate::project::{Project, manifest};

#[test]
fn a_proof_must_hold_outside_tests_and_with_debug_assertions_off() {
    let source = r#"
#[cfg(not(test))] fn notify() { println!("overdrawn") }
#[cfg(test)] fn notify() {}
#[cfg(not(debug_assertions))] fn flush() { println!("flushed") }
#[cfg(debug_assertions)] fn flush() {}
fn nothing() {}
fn withdraw() {
    notify(); // survived: delete statement
    flush(); // survived: delete statement
    nothing(); // no-op: delete statement
}
fn main() { withdraw() }
#[test] fn t() { withdraw() }"#;
    let program = Project::empty().file("Cargo.toml", manifest("subject", 2021, "")).file("src/main.rs", source);
    program.run(&["--operators=statement"]).holds_marks();
}

#[test]
fn a_stack_overflow_counts_only_if_the_real_text_has_it_too() {
    let source = "
pub fn power(base: u64, exponent: u64) -> u64 {
    if exponent == 0 {
        1
    } else if exponent % 2 == 0 { // survived: with false
        power(base * base % 1_000_003, exponent / 2)
    } else {
        base * power(base, exponent.wrapping_sub(1)) % 1_000_003
    }
}
#[test]
fn t() { assert_eq!(power(3, 10_000), (0..10_000).fold(1, |product, _| product * 3 % 1_000_003)); }";
    Project::library(source).run(&["--lib"]).holds_marks();
}

#[test]
fn a_constant_may_come_in_through_a_glob_in_braces() {
    let source =
        "pub mod units { pub struct Seconds(pub u32); }\npub const RETRIES: u32 = 3; // killed: replace 3 with";
    let test = "use subject::{units::Seconds, *};\n#[test]\nfn t() { assert_eq!(Seconds(10).0 * RETRIES, 30); }";
    Project::library(source).file("tests/api.rs", test).run(&["--no-doctests"]).holds_marks();
}

#[test]
fn a_macro_of_a_dependency_may_ask_about_debug_assertions() {
    let quiet = "#[macro_export] macro_rules! shipped { ($code:expr) => { #[cfg(not(debug_assertions))] $code; } }";
    let source = "fn flush() { quiet::shipped!(println!()); }
pub fn close() {
    flush(); // survived: delete statement
    std::hint::black_box(());
}
#[test] fn t() { close() }";
    let project = Project::library(source).manifest(2021, "[dependencies]\nquiet = { path = 'quiet' }");
    let project = project.file("quiet/Cargo.toml", manifest("quiet", 2021, "")).file("quiet/src/lib.rs", quiet);
    project.run(&["--lib", "--operators=statement"]).holds_marks();
}
