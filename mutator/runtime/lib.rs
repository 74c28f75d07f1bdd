//! The runtime that woven code calls. The mutator compiles it with the user's compiler and links it into each crate.
//! It needs no `std`, never allocates, and runs none of the user's code. Rust 1.75 must be able to compile it.
#![no_std]

extern crate alloc;

// Part of it is for the mutator alone.
#[allow(dead_code)]
mod channel;
#[cfg(target_os = "linux")]
mod cycle;
#[cfg(target_os = "linux")]
mod futex;
mod items;
mod process;
mod values;

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

pub use core::option_env;
pub use items::Items;
pub use values::{at_pair, seen, seen_option, seen_place, seen_result, seen_vec};

use channel::{Channel, Header, IN_A_CYCLE, OUT_OF_STEPS, RECORD_LOG, RECORD_REACH, RECORD_VALUES};

/// Steps between two visits to the shared counter.
const STRIDE: u32 = 1024;

static FUEL: AtomicU32 = AtomicU32::new(0);
static SITE: AtomicU32 = AtomicU32::new(u32::MAX);
static MUTANT: AtomicU32 = AtomicU32::new(0);
static RECORD: AtomicU32 = AtomicU32::new(0);
/// Every probe is of interest, not only the site of the mutant.
static TRACING: AtomicU32 = AtomicU32::new(0);
static IS_OVER_BUDGET: AtomicBool = AtomicBool::new(false);

/// Counts a step, and gives the number of the mutant that is on at this probe, or 0.
#[inline(never)]
pub fn at(probe: u32) -> u32 {
    // No atomic decrement: a step lost between two threads does no harm, and a locked instruction here would.
    match FUEL.load(Acquire) {
        0 => refuel(),
        fuel => FUEL.store(fuel - 1, Release),
    }
    if TRACING.load(Relaxed) != 0 {
        trace(probe);
    }
    if probe == SITE.load(Relaxed) { MUTANT.load(Relaxed) } else { 0 }
}

/// Notes that the operand of a `?` has been evaluated.
pub fn passing<T>(probe: u32, value: T) -> T {
    at(probe);
    value
}

/// Lets a premise stand before an expression without ending any of its temporaries.
#[inline(always)]
pub fn second<T>((): (), value: T) -> T {
    value
}

/// Stands for a number in a premise, which never runs. Unlike a number, it has no type to fall back on.
pub fn untyped<T>() -> T {
    unreachable!()
}

#[cold]
#[inline(never)]
fn refuel() {
    let is_over_budget = IS_OVER_BUDGET.load(Relaxed);
    // First, while no register holds a count of the runtime's own.
    #[cfg(target_os = "linux")]
    let is_stuck = is_over_budget && cycle::is_stuck();
    #[cfg(not(target_os = "linux"))]
    let is_stuck = false;
    if let Some(channel) = process::channel() {
        take_orders(channel.header);
        count_steps(channel.header, is_stuck);
    }
    if is_over_budget {
        wipe_stack();
    }
    FUEL.store(STRIDE, Release);
}

fn take_orders(header: &Header) {
    let (mutant, record) = (header.mutant.load(Relaxed), header.record.load(Relaxed));
    SITE.store(header.site.load(Relaxed), Relaxed);
    MUTANT.store(mutant, Relaxed);
    RECORD.store(record, Relaxed);
    TRACING.store((record & (RECORD_REACH | RECORD_LOG) != 0 || record != 0 && mutant == 0).into(), Relaxed);
}

#[inline(never)]
fn count_steps(header: &Header, is_stuck: bool) {
    if header.steps.fetch_add(STRIDE.into(), Relaxed) > header.step_limit.load(Relaxed) {
        IS_OVER_BUDGET.store(true, Relaxed);
        // Reading leaves other bytes on the stack each time, which would hide a cycle.
        values::stop_reading();
        if is_stuck || process::has_used(header.cpu_floor_micros.load(Relaxed)) {
            header.ran_away.store(if is_stuck { IN_A_CYCLE } else { OUT_OF_STEPS }, Relaxed);
        }
    }
    // One process of the job that runs away ends them all.
    if header.ran_away.load(Relaxed) != 0 {
        process::end();
    }
}

/// What the runtime has left below the stack would show in the unset slots of later frames, and hide a cycle.
#[inline(never)]
fn wipe_stack() {
    core::hint::black_box([0usize; 256]);
}

#[inline(never)]
fn trace(probe: u32) {
    let Some(channel) = process::channel() else { return };
    let (Some(flag), Some(watch)) = (channel.was_reached.get(probe as usize), channel.watches.get(probe as usize))
    else {
        return;
    };
    let record = RECORD.load(Relaxed);
    if record & RECORD_REACH != 0 && flag.load(Relaxed) == 0 && flag.swap(1, Relaxed) == 0 {
        if let Some(next) = channel.reached.get(channel.header.reached.fetch_add(1, Relaxed) as usize) {
            next.store(probe, Relaxed);
        }
    }
    if record & RECORD_VALUES != 0 && watch.is_on.load(Relaxed) != 0 {
        watch.entries.fetch_add(1, Relaxed);
    }
    // Both versions run alike until the watched site, so the log starts there.
    if record & RECORD_LOG != 0 && (probe == SITE.load(Relaxed) || channel.header.logged.load(Relaxed) != 0) {
        log(channel, probe, 0, &[0; channel::TEXT_LENGTH]);
    }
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
