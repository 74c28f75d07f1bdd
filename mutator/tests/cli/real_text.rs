//! A mutant survives only as the real text of its diff, with the tests of one binary together in one process.

use crate::project::{Outcome, Project, manifest, text};

/// In each function, an inline switch behaves otherwise than the diff does.
const INEXACT: &str = r#"
use std::sync::{Mutex, mpsc};
fn run(job: impl FnOnce()) { job() }
pub fn hang_up(line: Option<mpsc::Sender<u8>>, other_end: &mpsc::Receiver<u8>) -> bool {
    run(|| {
        match line {
            Some(sender) => drop(sender), // killed: delete match arm
            _ => {}
        };
    });
    other_end.try_recv() == Err(mpsc::TryRecvError::Disconnected)
}
pub fn tally(log: &mut Vec<usize>) {
    let total = Mutex::new(2);
    if let Ok(seen) = total.lock() {
        log.push(*seen);
    }
    log.shrink_to_fit(); // unviable: delete statement
}
#[derive(Debug, PartialEq)]
pub struct Cents(i64);
impl std::ops::Add<i64> for Cents { type Output = Self; fn add(self, more: i64) -> Self { Self(self.0.saturating_add(more)) } }
impl std::ops::Mul<u32> for Cents { type Output = Self; fn mul(self, by: u32) -> Self { Self(self.0.saturating_mul(by.into())) } }
pub fn doubled(price: Cents) -> Cents {
    price * 2 // survived: replace * with + // unviable: replace * with /
}
#[track_caller] fn asked_from() -> u32 { std::panic::Location::caller().line() }
#[track_caller] fn key() -> u32 { asked_from() }
pub fn clashes(chosen: Option<u32>) -> bool {
    let first = key();
    let second = key();
    chosen.unwrap_or(second) == first // survived: with its fallback
}
pub fn file_of(chosen: Option<u8>) -> (u8, &'static str) {
    let number = chosen.unwrap_or(1); // survived: with its fallback
    (number, file!())
}
static OPEN: Mutex<u32> = Mutex::new(0);
pub struct Lease;
pub fn lease() -> Lease { *OPEN.lock().unwrap() += 1; Lease }
impl Drop for Lease {
    fn drop(&mut self) {
        *OPEN.lock().unwrap() -= 1; // killed: drop with ()
    }
}
#[cfg(test)] static TURN: Mutex<()> = Mutex::new(());
#[test] fn a_lease_is_given() { let _turn = TURN.lock(); lease(); }
#[test] fn none_is_left_open() { let _turn = TURN.lock(); assert_eq!(*OPEN.lock().unwrap(), 0); }
#[test] fn the_rest() {
    let (sender, receiver) = mpsc::channel();
    assert!(hang_up(Some(sender), &receiver) && doubled(Cents(2)) == Cents(4) && !clashes(Some(0)));
    assert_eq!(file_of(Some(1)), (1, "src/lib.rs"));
    tally(&mut Vec::new());
}
"#;

fn has_built(project: &Project, directory: &str) -> bool {
    project.root.join("target/mutator-work").join(directory).exists()
}

fn fallback_in<'a>(outcome: &'a Outcome, function: &str) -> &'a serde_json::Value {
    outcome.mutants().iter().find(|it| it["function"] == function && it["operator"] == "fallback").unwrap()
}

fn holds(outcome: &Outcome) {
    outcome.holds_marks();
    assert_eq!(outcome.mutant("drop with ()")["killed_by"], "none_is_left_open (subject)");
    assert_eq!(
        fallback_in(outcome, "clashes")["route"],
        "turning it on at run time would not behave exactly like its diff"
    );
}

#[test]
fn a_small_run_has_the_real_text_in_its_first_build() {
    let project = Project::library(INEXACT);
    let outcome = project.run(&["--lib"]);
    holds(&outcome);
    assert!(!has_built(&project, "exact"));
    let shown = project.mutator(&["show", text(fallback_in(&outcome, "file_of"), "id")]);
    shown.says("separately, from its diff, because the test that caught it also fails on an unchanged copy");
}

#[test]
fn a_larger_run_has_it_in_an_exact_build() {
    let long =
        format!("pub fn long(a: u8, b: u8) -> u8 {{\n{}a\n}}", "let a = a.max(b) /* padding */ & b;\n".repeat(16));
    let project = Project::library(&format!("{INEXACT}{long}"));
    holds(&project.run(&["--lib"]));
    assert!(has_built(&project, "exact"));
}

#[test]
fn a_macro_that_wraps_a_body_wraps_its_replacement() {
    let wraps = r#"use proc_macro::{Delimiter, Group, TokenStream, TokenTree};
#[proc_macro_attribute]
pub fn even(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = item.into_iter().collect();
    let mut body: TokenStream = "let result: usize =".parse().unwrap();
    body.extend(tokens.pop());
    body.extend("; assert!(result % 2 == 0); result".parse::<TokenStream>());
    tokens.into_iter().chain([TokenTree::Group(Group::new(Delimiter::Brace, body))]).collect()
}"#;
    let source = "#[wraps::even]\npub fn padded(length: usize) -> usize {
    length + length % 2 // killed: usize with 1 // survived: usize with 0 // killed: replace + with *
}\n#[test]\nfn t() { padded(3); }";
    let project = Project::library(source).manifest(2021, "[dependencies]\nwraps = { path = 'wraps' }");
    let project = project.file("wraps/Cargo.toml", manifest("wraps", 2021, "[lib]\nproc-macro = true"));
    project.file("wraps/src/lib.rs", wraps).run(&["--lib"]).holds_marks();
}

#[test]
fn a_loop_that_waits_for_a_child_or_counts_on_the_heap_is_no_runaway() {
    let source = "
pub struct Clock { now: u64, alarm: u64 }
impl Clock {
    fn skip(&mut self) { self.now = self.alarm } // survived: skip with ()
    pub fn run(&mut self) -> u64 { self.skip(); while self.now < self.alarm { self.now += 1 } self.now }
}
fn wait(child: &mut std::process::Child) { child.wait().unwrap(); } // survived: wait with ()
#[test]
fn on_the_heap() { assert_eq!(Box::new(Clock { now: 0, alarm: 20_000_000 }).run(), 20_000_000) }
pub fn finish(mut child: std::process::Child) { wait(&mut child); while child.try_wait().unwrap().is_none() {} }
#[test]
fn for_a_child() { finish(std::process::Command::new(\"sleep\").arg(\"0.3\").spawn().unwrap()) }";
    Project::library(source).run(&["--lib", "--re=(skip|wait) with"]).holds_marks();
}

#[test]
fn a_slow_mutant_that_touches_a_sparse_table_is_no_runaway() {
    let source = "pub fn is_cached() -> bool { true } // survived: with false
#[test] fn t() {
    let mut table = vec![0u8; 3 << 29];
    table.iter_mut().step_by(1 << 21).for_each(|cell| *cell = 1);
    for _ in 0..if is_cached() { 1 } else { 1_000_000 } { std::hint::black_box(is_cached()); }
    std::thread::sleep(std::time::Duration::from_millis(300));
    std::hint::black_box(table);
}";
    Project::library(source).run(&["--lib", "--operators=body"]).holds_marks();
}

#[test]
fn the_compiler_finds_a_use_of_a_constant_that_no_text_names() {
    let pastes = r#"#[proc_macro]
pub fn upper(name: proc_macro::TokenStream) -> proc_macro::TokenStream { name.to_string().to_uppercase().parse().unwrap() }"#;
    let source =
        "pub const TRIES: u32 = 3; // killed: replace 3 with\npub const SPARE: u32 = 5; // survived: replace 5 with";
    let test = "use subject::*;\n#[test]\nfn t() { assert_eq!(pastes::upper!(tries), 3); }";
    let project = Project::library(source).manifest(2021, "[dev-dependencies]\npastes = { path = 'pastes' }");
    let project = project.file("pastes/Cargo.toml", manifest("pastes", 2021, "[lib]\nproc-macro = true"));
    let outcome = project.file("pastes/src/lib.rs", pastes).file("tests/api.rs", test).run(&["--no-doctests"]);
    let rebuilt = ["3 with 4", "5 with 6"].map(|name| outcome.holds_marks().mutant(name)["rebuilt"] == true);
    assert_eq!(rebuilt, [true, false]);
}

#[test]
fn a_doctest_that_must_not_compile_objects_when_a_check_at_compile_time_is_lost() {
    let source = "struct Fits<const N: usize>;
impl<const N: usize> Fits<N> { const CHECK: () = [()][(N > 4) as usize]; }
fn check<const N: usize>() { Fits::<N>::CHECK }
/// ```compile_fail
/// subject::make::<5>();
/// ```
pub fn make<const N: usize>() -> usize {
    check::<N>(); // killed: delete statement
    N
}
#[test]
fn t() { assert_eq!(make::<2>(), 2) }";
    Project::library(source).run(&["--operators=statement"]).holds_marks();
}

#[test]
fn runaways_are_confirmed_in_an_optimised_build_that_keeps_the_checks_and_leaves_kills_to_the_profile() {
    let spinning = |n| {
        format!("pub fn spin{n}(calm: bool) {{ while !calm {{ std::hint::black_box(()) }} }} // runaway: delete !\n")
    };
    let calls = String::from_iter((0..24).map(|n| format!("spin{n}(true); ")));
    let late = "pub fn late(calm: bool) -> u8 {
    if !calm { for _ in 0..3_000_000 { std::hint::black_box(()) } return std::hint::black_box(255) + 1 } // killed: delete !
    cfg!(debug_assertions) as u8
}";
    let source = format!(
        "{}{late}\n#[test]\nfn t() {{ {calls}assert!(late(true) == 1) }}",
        String::from_iter((0..24).map(spinning))
    );
    let project = Project::library(&source);
    let outcome = project.run(&["--lib", "--re=delete !"]);
    let late = outcome.holds_marks().mutant("! in late");
    assert!(text(late, "reason").ends_with("attempt to add with overflow") && late["rebuilt"] != true, "{late}");
    assert_eq!(project.read("target/mutator-work/exact-optimised/optimised-tests"), "subject subject\n");
    let units = std::fs::read_dir(project.root.join("target/mutator-work/exact-optimised/units")).unwrap();
    let mut units = units.map(|unit| std::fs::read_to_string(unit.unwrap().path()).unwrap());
    assert!(units.any(|unit| unit.contains("\"--test\"") && unit.contains("-Copt-level=1")));
}
