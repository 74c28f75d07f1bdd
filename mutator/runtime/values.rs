//! Reads the values that pass a watched site.
//!
//! Types are recognised by their names, so no bound or impl is needed and type inference is unchanged. Only types of
//! the standard library are read, so none of the user's code runs.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::type_name;
use core::fmt::{Debug, Write};
use core::mem::{size_of, size_of_val};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::channel::{BETWEEN_OPERANDS, Channel, RECORD_LOG, RECORD_VALUES, TEXT_LENGTH, Watch};
use crate::{RECORD, answer, is_quiet, load_instructions, log, process, set_quiet, trial, visit};

/// A process reads at most this many bytes of values, so that watching does not slow a hot loop for long.
const MOST_BYTES: usize = 4 << 20;
static BYTES_READ: AtomicUsize = AtomicUsize::new(0);

pub fn stop_reading() {
    BYTES_READ.store(MOST_BYTES + 1, Relaxed);
}

pub fn has_stopped_reading() -> bool {
    BYTES_READ.load(Relaxed) > MOST_BYTES
}

/// A type-erased reference to a value. It is valid only as long as the reference that it was made from.
#[derive(Clone, Copy)]
struct Any {
    type_name: &'static str,
    address: *const u8,
    size: usize,
}

fn any<T: ?Sized>(value: &T) -> Any {
    Any { type_name: type_name::<T>(), address: value as *const T as *const u8, size: size_of_val(value) }
}

#[inline(always)]
pub fn seen<T>(probe: u32, value: T) -> T {
    seen_place(probe, &value);
    value
}

#[inline(always)]
pub fn seen_place<T>(probe: u32, value: &T) {
    if !is_quiet(probe) {
        note_value(probe, value);
    }
}

#[inline(always)]
pub fn seen_option<T>(probe: u32, value: Option<T>) -> Option<T> {
    if !is_quiet(probe) {
        note_option(probe, &value);
    }
    value
}

#[inline(always)]
pub fn seen_result<T, E>(probe: u32, value: Result<T, E>) -> Result<T, E> {
    if !is_quiet(probe) {
        note_result(probe, &value);
    }
    value
}

#[inline(always)]
pub fn seen_vec<T>(probe: u32, value: Vec<T>) -> Vec<T> {
    if !is_quiet(probe) {
        note_vec(probe, &value);
    }
    value
}

/// Like `at`, but also samples the two operands of the site.
#[inline(always)]
pub fn at_pair<L: ?Sized, R: ?Sized>(probe: u32, left: &L, right: &R) -> u32 {
    match answer(probe) {
        0 => visit_pair(probe, left, right),
        answer => answer - 1,
    }
}

#[cold]
fn visit_pair<L: ?Sized, R: ?Sized>(probe: u32, left: &L, right: &R) -> u32 {
    let mutant = visit(probe);
    if mutant == 0 {
        note_pair(probe, any(left), any(right));
    }
    mutant
}

#[cold]
fn note_value<T>(probe: u32, value: &T) {
    note(probe, "", Some(any(value)), "");
}

#[cold]
fn note_option<T>(probe: u32, value: &Option<T>) {
    match value {
        Some(inner) => note(probe, "Some(", Some(any(inner)), ")"),
        None => note(probe, "None", None, ""),
    }
}

#[cold]
fn note_result<T, E>(probe: u32, value: &Result<T, E>) {
    match value {
        Ok(inner) => note(probe, "Ok(", Some(any(inner)), ")"),
        Err(inner) => note(probe, "Err(", Some(any(inner)), ")"),
    }
}

#[cold]
fn note_vec<T>(probe: u32, value: &[T]) {
    match value {
        [] => note(probe, "[]", None, ""),
        [only] => note(probe, "[", Some(any(only)), "]"),
        [first, ..] => note(probe, "[", Some(any(first)), ", ..]"),
    }
}

fn watch_of(probe: u32) -> Option<(Channel<'static>, &'static Watch)> {
    load_instructions();
    let channel = process::channel().filter(|_| RECORD.load(Relaxed) & RECORD_VALUES != 0)?;
    let watch = channel.watches.get(probe as usize).filter(|watch| watch.is_on.load(Relaxed) != 0)?;
    Some((channel, watch))
}

#[inline(never)]
fn note(probe: u32, before: &str, value: Option<Any>, after: &str) {
    if trial::is_on() {
        let mut reading = Reading::new();
        reading.add(before);
        value.map(|value| reading.add_value(value));
        return trial::note_value(probe, reading.hash);
    }
    let Some((channel, watch)) = watch_of(probe) else { return set_quiet(probe, true) };
    let mut reading = Reading::new();
    if has_stopped_reading() {
        watch.is_cut_short.store(1, Relaxed);
        // A run that logs exists only for its log and its values, so it ends once both are full.
        if channel.header.logged.load(Relaxed) as usize >= channel.log.len() {
            process::end();
        }
        return set_quiet(probe, true);
    }
    reading.add(before);
    if value.is_some_and(|value| !reading.add_value(value)) {
        watch.is_partial.store(1, Relaxed);
    }
    reading.add(after);
    if watch.values.fetch_add(1, Relaxed) == 0 {
        watch.first.store(reading.hash, Relaxed);
    } else if watch.first.load(Relaxed) != reading.hash {
        watch.varies.store(1, Relaxed);
    }
    watch.sequence.store(mixed(watch.sequence.load(Relaxed).rotate_left(5), reading.hash), Relaxed);
    watch.multiset.fetch_add(mixed(reading.hash >> 32, reading.hash), Relaxed);
    if RECORD.load(Relaxed) & RECORD_LOG != 0 {
        log(channel, probe, reading.hash, &reading.start);
    }
    BYTES_READ.fetch_add(reading.length + 4, Relaxed);
}

#[inline(never)]
fn note_pair(probe: u32, left: Any, right: Any) {
    if trial::is_on() {
        return number(left)
            .zip(number(right))
            .into_iter()
            .for_each(|it| trial::note_distance(probe, it.0.abs_diff(it.1)));
    }
    let Some((_, watch)) = watch_of(probe) else { return };
    // Only the first visits are sampled, since different operands come early if they come at all.
    if watch.entries.load(Relaxed) > 64 {
        return;
    }
    let mut reading = Reading::new();
    let left_is_known = reading.add_value(left);
    reading.add(BETWEEN_OPERANDS);
    if left_is_known && reading.add_value(right) {
        let free = watch.samples.iter().find(|sample| sample.get()[0] == 0 || sample.get() == reading.start);
        free.iter().for_each(|sample| sample.set(&reading.start));
    }
}

fn number(value: Any) -> Option<i128> {
    macro_rules! read {
        ($($known:ty),*) => {
            match value.type_name {
                // SAFETY: as in `add_value`.
                $(stringify!($known) => Some(unsafe { *value.address.cast::<$known>() } as i128),)*
                _ => None,
            }
        };
    }
    read!(usize, u8, u16, u32, u64, isize, i8, i16, i32, i64, char, f64, f32)
}

/// The hash and the start of a value's text.
struct Reading {
    hash: u64,
    start: [u8; TEXT_LENGTH],
    length: usize,
}

impl Reading {
    fn new() -> Self {
        Self { hash: 0xcbf2_9ce4_8422_2325, start: [0; TEXT_LENGTH], length: 0 }
    }

    #[inline(never)]
    fn add(&mut self, text: &str) {
        for byte in text.bytes() {
            self.hash = mixed(self.hash, byte.into());
            if let Some(kept) = self.start.get_mut(self.length) {
                *kept = byte;
            }
            self.length += 1;
        }
    }

    /// Adds the value's text, and returns whether its type is one that can be read.
    #[inline(never)]
    fn add_value(&mut self, value: Any) -> bool {
        // SAFETY: an `Any` is used only while its reference lives, and is read as the type that it is named as.
        unsafe {
            match value.type_name.strip_prefix('&') {
                Some("str") => self.add_debug(&*value.address.cast::<&str>()),
                Some(type_name) if value.size == size_of::<usize>() => {
                    self.add_value(Any { type_name, address: *value.address.cast(), size: 0 })
                }
                _ => match READERS.iter().find(|reader| reader.0() == value.type_name) {
                    Some(reader) => self.add_debug(&*reader.1(value.address)),
                    None => {
                        self.add("..");
                        false
                    }
                },
            }
        }
    }

    fn add_debug(&mut self, value: &dyn Debug) -> bool {
        write!(self, "{value:?}").is_ok()
    }
}

impl Write for Reading {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.add(text);
        Ok(())
    }
}

type Reader = (fn() -> &'static str, fn(*const u8) -> *const dyn Debug);

macro_rules! readers {
    ($($known:ty),*) => { &[$((type_name::<$known>, |address| address.cast::<$known>() as *const dyn Debug)),*] };
}

const READERS: &[Reader] = readers![
    bool,
    usize,
    u8,
    u32,
    i32,
    u64,
    i64,
    f64,
    (),
    char,
    String,
    u16,
    i16,
    i8,
    isize,
    u128,
    i128,
    f32,
    core::cmp::Ordering,
    core::time::Duration
];

pub(crate) fn mixed(hash: u64, more: u64) -> u64 {
    (hash ^ more).wrapping_mul(0x100_0000_01b3)
}
