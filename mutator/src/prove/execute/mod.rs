//! Runs one version of a function on symbolic inputs.
//!
//! Integers, booleans and their like become terms. Whatever is not understood becomes an event: a step in the history
//! of effects, after which all memory is unknown. A run yields the ways in which it can end. A second version is run
//! against the record of the first, and shares an event with it only where both do the same after the same history.

mod calls;
mod control;
mod events;
mod expressions;
mod hints;
mod loops;
mod macros;
mod memory;
mod methods;
mod operators;
mod patterns;
mod places;
mod trace;
mod value;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

pub use control::holds_let;
pub use events::{Ending, Record};
pub use hints::{Hints, Operand};
pub use macros::arguments as macro_arguments;
pub use trace::{Guard, Sighting, Source as GuardSource, Trace, range_of};
pub use value::Value;

use super::budget::Budget;
use super::names::{Body, Code, Context, Names, Scalar, Ty};
use super::patch::Patch;
use super::terms::{TRUE, Term, Terms};

const MAX_DEPTH: usize = 200;
const MAX_TERMS: usize = 100_000;

/// Why a run stopped short.
pub enum Stop {
    /// It met something that cannot be modelled, or spent its budget.
    GaveUp,
    /// It does something that the other version may not do.
    Parted(Ending),
}

type Step<T> = Result<T, Stop>;

/// What the same function is taken to be in every run of it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub names: &'a Names<'a>,
    pub body: &'a Body<'a>,
    pub pointer_bits: u32,
    pub budget: Budget,
    pub hints: &'a Hints,
}

/// What a run learns late and needs early, so it runs again until it learns no more. Keys are source positions.
#[derive(Clone, Default, PartialEq)]
pub struct Facts {
    /// Variables that something else may change, which therefore live in memory.
    exposed: BTreeSet<usize>,
    /// Pairs of a loop and an outer variable that it assigns.
    carried: BTreeSet<(usize, usize)>,
    /// Integer types that inference gives to variables that start as a bare literal.
    pub types: BTreeMap<usize, Scalar>,
    /// Compound assignments that may be overloaded, which changes the order of their two sides.
    unordered: BTreeSet<usize>,
    /// Variables that were seen as an operand with a hint, which then holds for all their uses.
    hinted: BTreeMap<usize, Ty>,
    pub guessed: BTreeSet<Operand>,
}

/// One version, run to its ends.
pub struct Run {
    pub record: Record,
    pub facts: Facts,
    pub endings: Vec<Ending>,
    pub notes: Notes,
    pub trace: Option<Trace>,
}

#[derive(Default)]
pub struct Notes {
    pub uses_pointer_width: bool,
    /// Variables whose types are left to inference, which removing a use of them could change.
    pub loosely_typed: BTreeSet<String>,
    pub has_untyped_literal: bool,
    /// The known types that guessed ones were used with.
    pub better_guesses: Vec<Scalar>,
}

/// What is true on one path.
#[derive(Clone)]
struct State {
    /// When this path is taken.
    path: Term,
    /// The last event on it.
    world: Term,
    /// The values of the mutable variables that are not exposed.
    slots: Vec<Value>,
    guards: Vec<Guard>,
}

struct Machine<'a> {
    subject: Subject<'a>,
    names: &'a Names<'a>,
    terms: &'a mut Terms,
    context: Context,
    patch: Option<&'a Patch<'a>>,
    in_patch: bool,
    has_run_patch: bool,
    /// The version that this one is held against. Without one, events are recorded.
    reference: Option<&'a Record>,
    record: Record,
    facts: Facts,
    notes: Notes,
    state: State,
    locals: Vec<variables::Local>,
    targets: Vec<loops::Target>,
    frame: control::Frame,
    endings: Vec<Ending>,
    /// Where the last event stands whose temporaries are not yet dropped.
    temporaries: Option<usize>,
    loads: FxHashMap<(Term, Term), (Ty, Value)>,
    fields: FxHashMap<Term, Value>,
    trace: Option<Trace>,
    events: usize,
    steps: usize,
    depth: usize,
    alignments: usize,
    max_terms: usize,
    /// The value of a constant is being worked out, perhaps in another file.
    in_constant: bool,
}

impl<'a> Subject<'a> {
    /// Runs a version by itself.
    pub fn record(self, terms: &mut Terms, patch: Option<&Patch>, trace: Option<Trace>) -> Option<Run> {
        const MAX_ROUNDS: usize = 6;
        let (mut facts, start) = (Facts::default(), terms.count());
        for _ in 0..MAX_ROUNDS {
            let mut machine = Machine::new(self, terms, patch, facts.clone());
            machine.trace = trace.clone();
            machine.body().ok()?;
            let run = machine.finish();
            if run.facts == facts {
                return Some(run);
            }
            facts = run.facts;
            terms.truncate(start);
        }
        None
    }

    /// Runs a version against another, and gives its endings.
    pub fn follow(self, terms: &mut Terms, patch: &Patch, reference: &Run) -> Step<Vec<Ending>> {
        let mut machine = Machine::new(self, terms, Some(patch), reference.facts.clone());
        machine.reference = Some(&reference.record);
        machine.body()?;
        if machine.facts == reference.facts { Ok(machine.endings) } else { Err(Stop::GaveUp) }
    }

    /// What a version does at the node that the trace watches, up to where it parts from the other.
    pub fn watch(self, terms: &mut Terms, patch: &Patch, reference: &Run, trace: Trace) -> Option<Trace> {
        let mut machine = Machine::new(self, terms, Some(patch), reference.facts.clone());
        (machine.reference, machine.trace) = (Some(&reference.record), Some(trace));
        let _ = machine.body();
        machine.trace
    }
}

impl<'a> Machine<'a> {
    fn new(subject: Subject<'a>, terms: &'a mut Terms, patch: Option<&'a Patch<'a>>, facts: Facts) -> Self {
        let state = State { path: TRUE, world: terms.word("start"), slots: Vec::new(), guards: Vec::new() };
        Machine {
            subject,
            names: subject.names,
            max_terms: terms.count() + MAX_TERMS,
            terms,
            context: subject.names.context_of(subject.body),
            patch,
            in_patch: false,
            has_run_patch: false,
            reference: None,
            record: Record::default(),
            facts,
            notes: Notes::default(),
            state,
            locals: Vec::new(),
            targets: Vec::new(),
            frame: control::Frame::default(),
            endings: Vec::new(),
            temporaries: None,
            loads: FxHashMap::default(),
            fields: FxHashMap::default(),
            trace: None,
            events: 0,
            steps: 0,
            depth: 0,
            alignments: 0,
            in_constant: false,
        }
    }

    fn finish(self) -> Run {
        Run { record: self.record, facts: self.facts, endings: self.endings, notes: self.notes, trace: self.trace }
    }

    fn body(&mut self) -> Step<()> {
        let outside = self.names.outside(&self.context);
        let value = match self.subject.body.code {
            Code::Constant(ty, value) => {
                self.frame.returns = self.names.ty(&outside, ty);
                self.expr(value, &self.frame.returns.clone())?
            }
            Code::Function(signature, block) => {
                self.frame.returns = self.names.output(&outside, &signature.output);
                for (index, input) in signature.inputs.iter().enumerate() {
                    self.parameter(&outside, index, input)?;
                }
                self.notes.loosely_typed.clear();
                self.statements(block, &self.frame.returns.clone())?
            }
        };
        // An edit that the run never came to, in a type say, would otherwise pass for no change.
        if self.patch.is_some() && !self.has_run_patch {
            return Err(Stop::GaveUp);
        }
        self.leave(value)
    }

    /// Runs `step` one level deeper, if the budgets allow.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.steps += 1;
        if self.steps > self.subject.budget.steps || self.depth >= MAX_DEPTH || self.terms.count() > self.max_terms {
            return Err(Stop::GaveUp);
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Where a token stands in the original text. This is how the two versions know each other's parts.
    fn at(&self, span: proc_macro2::Span) -> usize {
        let offset = span.byte_range().start;
        self.patch.filter(|_| self.in_patch).map_or(offset, |patch| patch.origin(offset))
    }

    fn patched<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        (self.in_patch, self.has_run_patch) = (true, true);
        let result = step(self);
        self.in_patch = false;
        result
    }
}
