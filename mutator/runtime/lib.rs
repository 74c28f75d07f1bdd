//! The runtime that woven code calls. The mutator compiles it with the user's compiler and links it into each crate.
//! The runtime needs no `std`, and in a test it neither allocates nor runs the user's code.
//! Rust 1.75 must be able to compile it.
#![no_std]

extern crate alloc;

// Only the mutator uses some parts of this module.
#[allow(dead_code)]
mod channel;
mod either;
mod expansions;
mod futex;
mod limits;
mod process;
mod threads;
pub mod trial;
mod values;

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

pub use core::{include, option_env};
pub use either::{Either, yielding};
pub use expansions::compare_expansions;
pub use values::{at_pair, seen, seen_option, seen_place, seen_result, seen_vec};

use channel::{Channel, Header, RECORD_LOG, RECORD_REACH, RECORD_VALUES};

/// The shared step counter is updated once in this many steps. The number is prime, so that the update falls on each
/// step of a loop in turn.
const STRIDE: u32 = 1021;

/// The size of the `ANSWERS` table. A probe beyond it takes the slow path every time, but a larger table would take
/// long to compile.
const QUIET_PROBES: usize = 1 << 20;

// `ANSWERS` and `FUEL` are not atomics, because every use of an atomic is a call in a debug build. A race on them does
// no harm: a thread that misses an answer takes the slow path once more, and a lost step only delays a limit.
/// A probe is quiet once this process has nothing more to record there. Its entry then holds what `at` returns, plus
/// one, so that the probe costs one load. Any other entry is 0.
static mut ANSWERS: [u32; QUIET_PROBES] = [0; QUIET_PROBES];
static mut FUEL: u32 = 0;

static HAS_INSTRUCTIONS: AtomicBool = AtomicBool::new(false);
static SITE: AtomicU32 = AtomicU32::new(u32::MAX);
static MUTANT: AtomicU32 = AtomicU32::new(0);
static RECORD: AtomicU32 = AtomicU32::new(0);
/// Non-zero if every probe is traced, and not only the site of the mutant.
static TRACING: AtomicU32 = AtomicU32::new(0);

/// Returns the number of the mutant that is on at this probe, or 0.
#[inline(always)]
pub fn at(probe: u32) -> u32 {
    match answer(probe) {
        0 => visit(probe),
        answer => answer - 1,
    }
}

/// Counts a step at the start of a function, and then does what `at` does.
#[inline(always)]
pub fn step(entry: u32) -> u32 {
    turn(limits::NO_LOOP);
    at(entry)
}

/// Counts a step in a loop or a closure of the function that has this entry probe.
#[inline(always)]
pub fn turn(function: u32) {
    // SAFETY: see `FUEL`.
    unsafe {
        match FUEL {
            0 => refuel(function),
            fuel => FUEL = fuel - 1,
        }
    }
}

/// Notes that the operand of a `?` has been evaluated.
#[inline(always)]
pub fn passing<T>(probe: u32, value: T) -> T {
    at(probe);
    value
}

/// Returns its second argument. This lets a premise precede an expression without dropping any of its temporaries.
#[inline(always)]
pub fn second<T>((): (), value: T) -> T {
    value
}

/// Replaces a number in a premise, which never runs. Unlike a number literal, it has no default type to fall back on.
pub fn untyped<T>() -> T {
    unreachable!()
}

#[inline(always)]
fn answer(probe: u32) -> u32 {
    // SAFETY: see `ANSWERS`.
    if (probe as usize) < QUIET_PROBES { unsafe { ANSWERS[probe as usize] } } else { 0 }
}

#[inline(always)]
fn is_quiet(probe: u32) -> bool {
    answer(probe) != 0
}

fn set_quiet(probe: u32, is_quiet: bool) {
    if (probe as usize) < QUIET_PROBES {
        // SAFETY: see `ANSWERS`.
        unsafe { ANSWERS[probe as usize] = if is_quiet { mutant_at(probe).wrapping_add(1) } else { 0 } }
    }
}

fn mutant_at(probe: u32) -> u32 {
    if probe == SITE.load(Relaxed) { MUTANT.load(Relaxed) } else { 0 }
}

#[cold]
#[inline(never)]
fn visit(probe: u32) -> u32 {
    load_instructions();
    limits::note_visit(probe);
    let is_traced = if trial::is_on() { trial::count(probe) } else { TRACING.load(Relaxed) != 0 && trace(probe) };
    if !is_traced {
        set_quiet(probe, true);
    }
    mutant_at(probe)
}

#[cold]
#[inline(never)]
fn refuel(function: u32) {
    // SAFETY: see `FUEL`.
    unsafe { FUEL = STRIDE - 1 };
    if trial::is_on() {
        trial::spend_a_stride();
    } else if let Some(channel) = process::channel() {
        limits::count_a_stride(channel, function);
    }
}

/// Reads the active mutant from shared memory, once in each process.
#[inline(always)]
fn load_instructions() {
    if !HAS_INSTRUCTIONS.load(Acquire) {
        process::channel().iter().for_each(|channel| read_instructions(channel.header));
        HAS_INSTRUCTIONS.store(true, Release);
    }
}

fn read_instructions(header: &Header) {
    let (mutant, record) = (header.mutant.load(Relaxed), header.record.load(Relaxed));
    SITE.store(header.site.load(Relaxed), Relaxed);
    MUTANT.store(mutant, Relaxed);
    RECORD.store(record, Relaxed);
    let traces_the_original = record != 0 && mutant == 0;
    TRACING.store((record & (RECORD_REACH | RECORD_LOG) != 0 || traces_the_original).into(), Relaxed);
}

/// Records a visit to this probe, and returns whether the next visit must be recorded too.
#[inline(never)]
fn trace(probe: u32) -> bool {
    let Some(channel) = process::channel() else { return false };
    let (Some(flag), Some(watch)) = (channel.was_reached.get(probe as usize), channel.watches.get(probe as usize))
    else {
        return false;
    };
    let record = RECORD.load(Relaxed);
    if record & RECORD_REACH != 0 && flag.load(Relaxed) == 0 && flag.swap(1, Relaxed) == 0 {
        if let Some(next) = channel.reached.get(channel.header.reached.fetch_add(1, Relaxed) as usize) {
            next.store(probe, Relaxed);
        }
    }
    let is_watched = record & RECORD_VALUES != 0 && watch.is_on.load(Relaxed) != 0;
    if is_watched {
        watch.entries.fetch_add(1, Relaxed);
    }
    // The original and the mutant run alike until the mutant's site, so the log starts there.
    let logged = channel.header.logged.load(Relaxed) as usize;
    let is_logging = record & RECORD_LOG != 0 && (probe == SITE.load(Relaxed) || logged != 0);
    if is_logging {
        log(channel, probe, 0, &[0; channel::TEXT_LENGTH]);
    }
    // A run that logs and reads no values exists only for its log, so it ends once the log is full.
    if is_logging && logged >= channel.log.len() && record & RECORD_VALUES == 0 {
        process::end();
    }
    if is_logging && logged == 0 {
        (0..channel.watches.len() as u32).for_each(|probe| set_quiet(probe, false));
    }
    is_logging && logged < channel.log.len() || is_watched && !values::has_stopped_reading()
}

fn log(channel: Channel, probe: u32, hash: u64, text: &[u8; channel::TEXT_LENGTH]) {
    if (channel.header.logged.load(Relaxed) as usize) < channel.log.len() {
        if let Some(event) = channel.log.get(channel.header.logged.fetch_add(1, Relaxed) as usize) {
            event.probe.store(probe, Relaxed);
            event.hash.store(hash, Relaxed);
            event.text.set(text);
        }
    }
}
