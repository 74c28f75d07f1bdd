//! The functions that a copy of a test calls in place of its literals and its assertions.

use std::fmt::Debug;
use std::process::{ExitCode, Termination};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::data::{Data, FromData};
use crate::kinds::Kind;
use crate::serve::serve;

const MOST_STEPS: u64 = 200_000;

static HOLES: Mutex<Vec<Data>> = Mutex::new(Vec::new());
static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Returns the current input's value for the hole with this number. `_literal` only fixes the type.
pub fn hole<T: FromData>(number: usize, _literal: T) -> T {
    let data = lock(&HOLES)[number].clone();
    T::from_data(&data)
}

/// Replaces the `assert_eq!` in the statement with this number. Records whether the comparison holds, and the actual
/// value if it does not.
pub fn compared(statement: usize, holds: bool, found: &dyn Debug) {
    let seen = if holds { format!("{statement} H") } else { format!("{statement} F{found:?}") };
    lock(&SEEN).push(seen);
}

/// Records a value that the test computes but does not assert on.
pub fn observed<T>(statement: usize, value: &T, kind: Kind<T>) {
    let literal = kind.literal.map(|literal| format!("={}", literal(value)[0]));
    let seen = literal.or_else(|| kind.debug.map(|debug| format!("D{:?}", format!("{:?}", debug(value)))));
    lock(&SEEN).extend(seen.map(|seen| format!("{statement} {seen}")));
}

pub fn serve_test<R: Termination>(test: fn() -> R) {
    serve(MOST_STEPS, &|steps, trace| {
        *lock(&HOLES) = steps.items()[0].items()[3].items().to_vec();
        let ended = std::panic::catch_unwind(|| format!("{:?}", test().report()) == format!("{:?}", ExitCode::SUCCESS));
        trace.seen = std::mem::take(&mut lock(&SEEN));
        assert!(ended.unwrap_or(false));
        trace.seen.push(String::new());
    });
}

fn lock<T>(cell: &Mutex<T>) -> MutexGuard<'_, T> {
    cell.lock().unwrap_or_else(PoisonError::into_inner)
}
