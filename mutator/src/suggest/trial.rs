//! The types for a batch of inputs and for the result of each input. No I/O.

use super::scenario::Scenario;
use crate::ids::{BodyId, MutantId, ProbeId};

/// A mutant for which the search tries to find a killing input.
#[derive(Clone, Copy)]
pub struct Target {
    pub mutant: MutantId,
    pub body: BodyId,
    pub switch: ProbeId,
    /// An input that does not reach this probe cannot distinguish the mutant from the original.
    pub block: ProbeId,
    pub observer: Option<ProbeId>,
}

/// How fast a runner is.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The number of inputs in one batch, chosen so that the batches of all runners take about equally long.
    pub inputs: usize,
    /// The inputs of one batch are aimed at up to this many mutants.
    pub aims: usize,
    /// A mutant that this many inputs have reached runs only in the batches that are aimed at its function. Most such
    /// mutants are equivalent, and would otherwise take most of the time.
    pub often_reached: u64,
}

pub struct Batch {
    pub runner: usize,
    pub targets: Vec<Target>,
    /// Each input with the one mutant to run it against, or `None` to run it against all targets.
    pub inputs: Vec<(Scenario, Option<MutantId>)>,
    /// Whether to record every probe that a run reaches, and to keep only the marker of each result that varies.
    pub is_detailed: bool,
}

#[derive(Default)]
pub struct Tried {
    /// The original's results that a test could assert, in order. Each starts with a marker for its kind.
    pub seen: Vec<String>,
    /// The coverage features of the run. The low `FEATURE_BITS` bits of each describe the visits to a probe, and the
    /// higher bits are that probe's number.
    pub features: Vec<u64>,
    pub visits: Vec<ProbeId>,
    /// The mutants that the input ran against, each with whether the mutated expression had a different value.
    pub reached: Vec<(MutantId, bool)>,
    pub partings: Vec<Parting>,
    /// Each mutant that changed the internal state of a step's result although no call showed it, with that step's
    /// index.
    pub leads: Vec<(MutantId, usize)>,
    /// The mutants that differ from the original only where the original's own results vary between runs.
    pub unsteady: Vec<MutantId>,
    /// How the process ended early, if it did, with the mutant that was on at the time, if any.
    pub mishap: Option<(Option<MutantId>, Mishap)>,
}

pub const FEATURE_BITS: u32 = 8;

/// The point at which a mutant diverges from the original.
pub struct Parting {
    pub mutant: MutantId,
    /// The index in `Tried::seen` of the result that differs. `mutated` is the mutant's result there.
    pub at: usize,
    pub mutated: String,
    pub visits: Vec<ProbeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    Crash,
    Hang,
    ReachedOutside,
}

/// These markers in `Tried::seen` mean the same for every kind of input.
pub const PANIC: char = '!';
pub const OUT_OF_STEPS: &str = "~";

/// Returns whether a call gave a value, by itself or in an `Ok` or a `Some`, that cannot be written as a literal.
pub fn has_no_literal(seen: &str) -> bool {
    seen == "=" || only_succeeds(seen)
}

/// Returns whether a call gave an `Ok` or a `Some` whose value cannot be written as a literal.
pub fn only_succeeds(seen: &str) -> bool {
    seen == "O" || seen == "S"
}
