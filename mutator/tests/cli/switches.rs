//! Sites at which a switch in place would not behave as the diff. `tests/generated` looks for more.

use crate::project::{Project, text};

#[test]
fn removed_code_no_longer_decides_a_type() {
    let source = r#"
pub fn width(bytes: &mut Vec<u8>) -> usize {
    let fill = 7;
    bytes.push(fill); // killed: delete statement `bytes.push(fill);`
    size_of_val(&fill)
}
pub fn wide(limit: u64) -> usize {
    let start = std::convert::identity(7);
    if start > limit { return 0; } // killed: with false
    size_of_val(&start)
}
fn any<T: Default>() -> T { T::default() }
fn make<T: Default>() -> Option<T> { Some(any()) }
pub fn asked(bytes: &mut Vec<Option<u8>>) {
    let made = make();
    bytes.push(made); // unviable: delete statement `bytes.push(made);`
}
pub fn typed(bytes: &mut Vec<u8>) -> usize {
    let fill = bytes.len() as u8;
    bytes.push(fill); // survived: delete statement `bytes.push(fill);`
    size_of_val(&fill)
}
#[test]
fn sizes() {
    asked(&mut vec![]);
    assert_eq!((width(&mut vec![]), wide(9), typed(&mut vec![])), (1, 8, 1));
}"#;
    Project::library(source).run(&["--lib"]).holds_marks();
}

#[test]
fn captures_temporaries_and_places_are_those_of_the_diff() {
    let source = r#"
use std::sync::{Mutex, mpsc::{Sender, TryRecvError, channel}};
pub fn closer(sender: Sender<()>) -> impl FnOnce() {
    move || {
        drop(sender); // killed: delete statement `drop(sender);`
    }
}
fn is_free(_: bool, lock: &Mutex<bool>) -> bool { lock.try_lock().is_ok() }
pub fn peek(wanted: bool, lock: &Mutex<bool>) -> bool {
    is_free(wanted && *lock.lock().unwrap(), lock) // killed: drop `wanted` from &&
}
pub fn bumped(given: Option<[u8; 1]>, mut spare: [u8; 1]) -> u8 {
    spare[0] += 0;
    given.unwrap_or(spare).fill(9); // killed: with its fallback `spare`
    spare[0]
}
#[test]
fn closes_late() {
    let (sender, receiver) = channel();
    let _close = closer(sender);
    assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
}
#[test]
fn others() { assert!(peek(true, &Mutex::new(true)) && bumped(None, [1]) == 1); }"#;
    Project::library(source).run(&["--lib"]).holds_marks();
}

#[test]
fn a_copy_keeps_its_lines_and_needs_no_plain_build() {
    let source = "#[track_caller] fn here() -> u32 { std::panic::Location::caller().line() }
#[track_caller] fn through() -> u32 { here() }
pub fn named() -> u32 { here()
    .min(3) }
pub fn hidden() -> bool { (through()
    == 5).min(true) && (through()
    == 6).max(false) }
pub fn unread(floor: u32) -> u32 { floor.pow(1)
    .max(3) }
#[test] fn lines() { assert!(named() == 3 && hidden()); }
#[test] fn value() { assert_eq!(unread(9), 9); }";
    let outcome = Project::library(source).run(&["--lib", "--re=replace m.. with"]);
    let found = outcome.mutants().iter().map(|mutant| (text(mutant, "verdict"), mutant["rebuilt"] == true));
    assert_eq!(Vec::from_iter(found), [("survived", false), ("survived", false), ("killed", false), ("killed", false)]);
}

#[test]
fn an_operand_that_starts_with_a_match_costs_no_further_round() {
    let source = "pub fn day(month: u8, day: u8) -> u8 {
        let count = match month { 1 => day, _ => month } + day.to_owned() - day;
        count
    }
    #[test] fn first() { assert_eq!(day(1, 3), 3); }";
    assert_eq!(Project::library(source).run(&["--lib", "--re=replace [-+] with"]).count("build"), 1);
}

#[test]
fn a_function_that_returns_an_iterator_needs_no_plain_build() {
    let source = r#"
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = String> + Clone + '_ {
    let mut seen = Vec::new();
    seen.push(7); // survived: delete statement `seen.push(7);`
    let _: Vec<u8> = seen;
    text.split(' ').map(String::from)
}
pub fn counted(limit: u8) -> impl Iterator<Item = u8> {
    let mut seen = Vec::new(); // killed: with ::std::iter::empty()
    std::iter::from_fn(move || {
        seen.push(limit); // unviable: delete statement `seen.push(limit);`
        Some(seen.len() as u8).filter(|count| *count < 3) // killed: replace < with <=
    })
}
#[test]
fn t() {
    assert_eq!(words("a b").clone().next_back().unwrap(), "b");
    assert_eq!(counted(1).take(9).count(), 2);
}"#;
    assert_eq!(Project::library(source).run(&[]).holds_marks().count("rebuild"), 0);
}

#[test]
fn a_variable_named_like_include_keeps_its_lines_in_a_copy() {
    let source = "pub fn line(included: Option<u8>) -> (u8, u32) {
    let chosen = included.unwrap_or(1); // survived: with its fallback
    (chosen, line!())
}
#[test]
fn t() { assert_eq!(line(None), (1, 3)); }";
    assert_eq!(Project::library(source).run(&["--lib", "--operators=fallback"]).holds_marks().count("rebuild"), 0);
}

#[test]
fn a_body_with_the_wrong_items_is_unviable_and_costs_its_function_no_build() {
    let source = "
pub fn evens(all: &[u8]) -> impl Iterator<Item = &u8> { all.iter().filter(|it| **it % 2 == 0) }
pub fn all<'a, T: Default + 'a>(all: Vec<T>) -> impl Iterator<Item = T> + 'a { all.into_iter() }
#[test] fn t() { assert_eq!((evens(&[2]).count(), all(vec![1]).count()), (1, 1)); }";
    let outcome = Project::library(source).run(&["--lib", "--operators=body,binary"]);
    let verdicts = ["Box::new(0)", "== with !=", "% with /", "once(Default"].map(|it| &outcome.mutant(it)["verdict"]);
    assert_eq!(verdicts, ["unviable", "killed", "killed", "survived"]);
    assert!(outcome.mutants().iter().all(|mutant| mutant["rebuilt"] != true), "{}", outcome.report);
}
