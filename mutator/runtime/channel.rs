//! The memory that a worker shares with every process of its job. The mutator and the runtime both compile this file.

use core::mem::size_of;
use core::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

/// A process finds its channel from its limit on file size, which is a multiple of `SLOTS` plus the channel's number.
/// Unlike a variable or a session, that limit survives a cleared environment and a daemon's fork.
pub const SLOTS: u64 = 4096;
/// This variable also holds the channel's number, for a process that has changed its limit on file size.
pub const SLOT_VARIABLE: &str = "MUTATOR_SLOT";
/// Separates two operands in a sample. The `Debug` text of a value never contains this character.
pub const BETWEEN_OPERANDS: &str = "\u{1f}";
pub const LOG_LENGTH: usize = 16384;
pub const MOST_CANDIDATES: usize = 65536;

pub const RECORD_REACH: u32 = 1;
pub const RECORD_VALUES: u32 = 2;
pub const RECORD_LOG: u32 = 4;
pub const RECORD_EXPANSIONS: u32 = 8;

#[repr(C)]
pub struct Header {
    pub probes: AtomicU32,
    /// The probe that switches the mutant that is on.
    pub site: AtomicU32,
    /// The number of that mutant, or 0 for the original.
    pub mutant: AtomicU32,
    pub record: AtomicU32,
    /// A job is never a runaway before it has taken this many steps.
    pub suspect_after: AtomicU64,
    /// A job is a runaway once it has exceeded this limit or a function's `call_limit`, and also one of the two floors
    /// below. Only steps taken while a single thread is at work count towards `step_floor`.
    pub step_limit: AtomicU64,
    pub step_floor: AtomicU64,
    pub cpu_floor_micros: AtomicU64,
    pub steps: AtomicU64,
    pub ran_away: AtomicU32,
    pub reached: AtomicU32,
    pub logged: AtomicU32,
    pub candidates: AtomicU32,
    /// The number of the mutant that the `trial` module has switched on.
    pub on_trial: AtomicU32,
}

/// A mutant of a procedural macro whose output is compared with the original's.
#[repr(C)]
pub struct Candidate {
    pub site: AtomicU32,
    pub mutant: AtomicU32,
    pub differs: AtomicU32,
    /// The number of processes that are running this mutant now.
    pub running: AtomicU32,
}

/// What one observer has seen, or what is counted for the function of an entry probe.
#[repr(C)]
pub struct Watch {
    pub is_on: AtomicU32,
    /// Set once the observer has seen a value that it cannot read in full.
    pub is_partial: AtomicU32,
    /// Set once there were too many values to go on reading.
    pub is_cut_short: AtomicU32,
    /// `entries` counts how often the site was entered, and `values` how often it produced a value.
    pub entries: AtomicU64,
    pub values: AtomicU64,
    /// `sequence` is a hash of all values in order, and `first` is the hash of the first value. `varies` is set once a
    /// value has differed from the first.
    pub sequence: AtomicU64,
    pub first: AtomicU64,
    pub varies: AtomicU32,
    /// A hash of all values in any order, which does not depend on how threads take turns.
    pub multiset: AtomicU64,
    /// The first few different operands or values.
    pub samples: [Text; 3],
    /// `longest_call` is the most steps that one call of the function has taken while it looped, and `call_limit` is
    /// the most that one call may take.
    pub longest_call: AtomicU64,
    pub call_limit: AtomicU64,
}

#[repr(C)]
pub struct Event {
    pub probe: AtomicU32,
    /// The hash of the value, or 0 for a branch.
    pub hash: AtomicU64,
    pub text: Text,
}

/// The start of a text, padded with zeros.
#[repr(C)]
pub struct Text(pub [AtomicU8; TEXT_LENGTH]);
pub const TEXT_LENGTH: usize = 48;

impl Text {
    pub fn get(&self) -> [u8; TEXT_LENGTH] {
        core::array::from_fn(|at| self.0[at].load(Relaxed))
    }

    pub fn set(&self, bytes: &[u8; TEXT_LENGTH]) {
        self.0.iter().zip(bytes).for_each(|(cell, byte)| cell.store(*byte, Relaxed));
    }
}

#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub header: &'a Header,
    pub watches: &'a [Watch],
    pub log: &'a [Event],
    pub candidates: &'a [Candidate],
    /// The probes that were reached, in the order in which each was first reached.
    pub reached: &'a [AtomicU32],
    pub was_reached: &'a [AtomicU8],
}

impl Channel<'_> {
    pub const fn size(probes: usize) -> usize {
        Self::offsets(probes)[5]
    }

    const fn offsets(probes: usize) -> [usize; 6] {
        let watches = size_of::<Header>();
        let log = watches + probes * size_of::<Watch>();
        let candidates = log + LOG_LENGTH * size_of::<Event>();
        let reached = candidates + MOST_CANDIDATES * size_of::<Candidate>();
        let was_reached = reached + probes * size_of::<AtomicU32>();
        [watches, log, candidates, reached, was_reached, was_reached + probes]
    }

    /// # Safety
    /// `base` is aligned to 8 and stays valid for `size(probes)` bytes, which are only ever accessed atomically.
    pub unsafe fn at(base: *const u8, probes: usize) -> Self {
        use core::slice::from_raw_parts;
        let [watches, log, candidates, reached, was_reached, _] = Self::offsets(probes);
        // SAFETY: the parts do not overlap, each is aligned by those before it, and any bytes are valid atomics.
        unsafe {
            Self {
                header: &*base.cast(),
                watches: from_raw_parts(base.add(watches).cast(), probes),
                log: from_raw_parts(base.add(log).cast(), LOG_LENGTH),
                candidates: from_raw_parts(base.add(candidates).cast(), MOST_CANDIDATES),
                reached: from_raw_parts(base.add(reached).cast(), probes),
                was_reached: from_raw_parts(base.add(was_reached).cast(), probes),
            }
        }
    }
}
