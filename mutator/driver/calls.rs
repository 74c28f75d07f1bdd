//! Runs a sequence of calls, each of which may take the results of earlier ones.
//!
//! Every reference is treated as `'static`. That is sound because the mutator sends only sequences that the borrow
//! checker would accept.

use std::any::{Any, TypeId, type_name};
use std::collections::hash_map::DefaultHasher;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::mem::{needs_drop, size_of, transmute_copy};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::data::{Data, FromData};
use crate::kinds::{Kind, Parts};
use crate::serve::{MARK, Trace, serve};

const MOST_STEPS: u64 = 300_000;
/// Each step says what later steps want of it: its value, its error, or nothing. A sequence ends at a step that does
/// not give what is wanted. If nothing is wanted, it goes on after a `None`, as from the `insert` of a map.
const ERROR_WANTED: i128 = 1;
const NOTHING_WANTED: i128 = 2;

pub fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Hashes the first `bytes` of the value's `Debug` text, and formats no more than that.
fn hash_of_start(value: &dyn Debug, bytes: usize) -> u64 {
    let mut start = vec![0; bytes];
    let mut rest = &mut start[..];
    // Writing fails once the buffer is full.
    let _ = write!(rest, "{value:?}");
    let written = bytes - rest.len();
    hash_of(&&start[..written])
}

pub struct Slot {
    value: Box<dyn Any>,
    /// Hashes at most this many bytes of the value's `Debug` text.
    state: Box<dyn Fn(&dyn Any, usize) -> Option<u64>>,
    is_copy: bool,
}

type Slots = Vec<Option<Slot>>;

pub struct Call {
    run: Box<dyn Fn(&[Data], &mut Slots) -> (String, Option<Slot>)>,
    /// The flags and type names of the call's value and error, then the types of its parameters, separated by tabs.
    signature: String,
}

impl Call {
    pub fn new<A: Arguments, R: 'static, T: 'static, E: 'static>(
        body: impl Fn(A) -> R + 'static,
        split: fn(R) -> Parts<T, E>,
        value: Kind<T>,
        error: Kind<E>,
    ) -> Self {
        let wrapper = match type_name::<R>() {
            whole if whole == type_name::<T>() => "",
            whole if whole == type_name::<Option<T>>() => "o",
            _ => "r",
        };
        let signature = format!("{wrapper}{}\t{}{}", value.described(), error.described(), A::types());
        let run = move |data: &[Data], slots: &mut Slots| match split(body(A::take(data, slots))) {
            Parts::Plain(it) => value.keep('=', it),
            Parts::Some(it) => value.keep('S', it),
            Parts::None => ("N".to_owned(), None),
            Parts::Ok(it) => value.keep('O', it),
            Parts::Err(it) => error.keep('E', it),
        };
        Self { run: Box::new(run), signature }
    }
}

impl<T: 'static> Kind<T> {
    fn described(&self) -> String {
        let flags = [(self.is_copy, "c"), (needs_drop::<T>(), "d"), (self.debug.is_some(), "g")];
        format!("{} {}", String::from_iter(flags.iter().filter(|it| it.0).map(|it| it.1)), type_name::<T>())
    }

    fn keep(&self, mark: char, value: T) -> (String, Option<Slot>) {
        let [comparable, exact] = self.literal.map(|literal| literal(&value)).unwrap_or_default();
        // A value that has a literal needs its final `Debug` text only if it is not `Copy`, such as a buffer that a
        // later call may write into.
        let debug = self.debug.filter(|_| self.literal.is_none() || !self.is_copy);
        let state = Box::new(move |value: &dyn Any, bytes| Some(hash_of_start(debug?(value.downcast_ref()?), bytes)));
        let seen = format!("{mark}{}", if mark == 'S' { exact } else { comparable });
        (seen, Some(Slot { value: Box::new(value), state, is_copy: self.is_copy }))
    }
}

pub struct Given<T>(pub T);
/// The bound makes every elided lifetime of `T` static, so that a call may return what the value borrows.
pub struct Moved<T: 'static>(pub T);
pub struct Shared<T: ?Sized + 'static>(pub &'static T);
pub struct Mutable<T: ?Sized + 'static>(pub &'static mut T);

pub trait Arguments: 'static {
    fn take(data: &[Data], slots: &mut Slots) -> Self;

    /// Returns the type name of each argument, with a tab before each name.
    fn types() -> String;
}

impl Arguments for () {
    fn take(_: &[Data], _: &mut Slots) {}

    fn types() -> String {
        String::new()
    }
}

impl<First: Arguments, Rest: Arguments> Arguments for (First, Rest) {
    fn take(data: &[Data], slots: &mut Slots) -> Self {
        (First::take(data, slots), Rest::take(&data[1..], slots))
    }

    fn types() -> String {
        First::types() + &Rest::types()
    }
}

macro_rules! argument {
    ($wrapper:ident, [$($bound:tt)*], $take:expr) => {
        impl<T: $($bound)*> Arguments for $wrapper<T> {
            fn take(data: &[Data], slots: &mut Slots) -> Self {
                let take: fn(&Data, &mut Slots) -> Self = $take;
                take(&data[0], slots)
            }

            fn types() -> String {
                format!("\t{}", type_name::<T>())
            }
        }
    };
}

argument!(Given, [FromData], |data, _| Given(T::from_data(data)));
argument!(Moved, ['static], |data, slots| Moved(moved(&mut slots[data.number() as usize])));
// SAFETY: the slot outlives every use of the reference, as the module's comment says.
argument!(Shared, [?Sized + 'static], |data, slots| Shared(unsafe { &*place(&mut slots[data.number() as usize]) }));
// SAFETY: the slot outlives every use of the reference, and no other reference to its value is used meanwhile.
argument!(Mutable, [?Sized + 'static], |data, slots| Mutable(unsafe {
    &mut *place(&mut slots[data.number() as usize])
}));

fn moved<T: 'static>(slot: &mut Option<Slot>) -> T {
    match slot.as_ref().filter(|slot| slot.is_copy).and_then(|slot| slot.value.downcast_ref::<T>()) {
        // SAFETY: the value's type is `Copy`.
        Some(value) => unsafe { std::ptr::read(value) },
        None => *slot.take().and_then(|slot| slot.value.downcast().ok()).expect("no such value"),
    }
}

/// Returns a pointer to the `T` that the slot holds, either directly or through a reference.
fn place<T: ?Sized + 'static>(slot: &mut Option<Slot>) -> *mut T {
    let value = &mut *slot.as_mut().expect("no such value").value;
    let (held, address) = ((*value).type_id(), value as *mut dyn Any as *mut u8);
    // SAFETY: each read is of the type that was just checked. A `T` that the slot holds directly is sized.
    unsafe {
        if held == TypeId::of::<&T>() || held == TypeId::of::<&mut T>() {
            return address.cast::<*mut T>().read();
        }
        assert!(held == TypeId::of::<T>() && size_of::<*mut T>() == size_of::<*mut u8>());
        transmute_copy(&address)
    }
}

/// Runs the call sequences from standard input. If the program's argument is `signatures`, this function only prints
/// the signature of each call.
pub fn serve_calls(makers: &[fn() -> Call]) {
    if std::env::args().any(|argument| argument == "signatures") {
        return makers.iter().for_each(|make| println!("{MARK}{}", make().signature));
    }
    let calls: Vec<_> = makers.iter().map(|_| std::cell::OnceCell::new()).collect();
    serve(MOST_STEPS, &|steps, trace| {
        let mut slots = Slots::new();
        let ended = catch_unwind(AssertUnwindSafe(|| {
            for step in steps.items() {
                let [call, wanted, ended, arguments] = step.items() else { return };
                ended.items().iter().for_each(|slot| slots[slot.number() as usize] = None);
                let at = call.number() as usize;
                let (seen, slot) = (calls[at].get_or_init(makers[at]).run)(arguments.items(), &mut slots);
                let goes_on = match wanted.number() {
                    NOTHING_WANTED => !seen.starts_with('E'),
                    wanted => slot.is_some() && seen.starts_with('E') == (wanted == ERROR_WANTED),
                };
                trace.seen.push(seen);
                slots.push(slot);
                if !goes_on {
                    break;
                }
            }
        }));
        match ended {
            Ok(()) => end(slots, trace),
            // A panic may have left values in an inconsistent state, so they are neither inspected nor dropped.
            Err(panic) => {
                std::mem::forget(slots);
                std::panic::resume_unwind(panic)
            }
        }
    });
}

/// Records a hash of each value's `Debug` text, and drops the value. The last value goes first, since it may borrow
/// from an earlier one.
fn end(mut slots: Slots, trace: &mut Trace) {
    trace.states = vec![0; slots.len()];
    while let Some(slot) = slots.pop() {
        let state = || slot.as_ref().and_then(|slot| (slot.state)(&*slot.value, trace.bytes_of_a_state)).unwrap_or(0);
        trace.states[slots.len()] = catch_unwind(AssertUnwindSafe(state)).unwrap_or(1);
    }
}
