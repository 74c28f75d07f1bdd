//! Events and endings: all that a caller could observe of a run.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Machine, Step, Stop, Value};
use crate::prove::names::Ty;
use crate::prove::patch::NEW_TEXT;
use crate::prove::terms::{FALSE, Term, Terms};

/// How many of the reference's events with one label are tried, beyond an exact match.
const MAX_CANDIDATES: usize = 4;
const MAX_ALIGNMENTS: usize = 3;

/// A way to end (a return, a panic, the next turn of a loop), when it is taken, and with what history and values.
#[derive(Clone)]
pub struct Ending {
    pub label: Term,
    pub path: Term,
    world: Term,
    value: Value,
}

impl Ending {
    /// When `others` end in a way that `endings` do not.
    pub fn differences(endings: &[Ending], others: &[Ending], terms: &mut Terms) -> Term {
        others.iter().fold(FALSE, |any, other| {
            let shared = endings.iter().find(|ending| ending.label == other.label).map_or(FALSE, |ending| {
                let same = other.agrees(ending.world, &ending.value, terms);
                terms.and(ending.path, same)
            });
            let differs = terms.and_not(other.path, shared);
            terms.or(any, differs)
        })
    }

    /// When this step is taken and the reference takes none like it.
    pub fn is_unmatched(&self, reference: &Record, terms: &mut Terms) -> Option<Term> {
        let event = &reference.events[*reference.by_label.get(&self.label)?.first()?];
        let same = self.agrees(event.world, &event.arguments, terms);
        Some(terms.and_not(self.path, same))
    }

    fn agrees(&self, world: Term, value: &Value, terms: &mut Terms) -> Term {
        let (history, value) = (terms.same_handle(self.world, world), self.value.same(value, terms));
        terms.and(history, value)
    }
}

/// The events of a run, and the values it computed on the way.
#[derive(Default)]
pub struct Record {
    events: Vec<Event>,
    by_label: FxHashMap<Term, Vec<usize>>,
    pub(super) stores: FxHashMap<Term, super::memory::Store>,
    checkpoints: FxHashMap<Term, Term>,
    pub(super) macro_arguments: FxHashMap<usize, Option<Rc<[syn::Expr]>>>,
}

struct Event {
    world: Term,
    arguments: Value,
    handle: Term,
}

impl Machine<'_> {
    /// Adds an event to the history. Its handle names both the world after it and its result.
    pub(super) fn step(&mut self, label: Term, arguments: Value) -> Step<Term> {
        let world = self.state.world;
        self.notes.has_untyped_literal |= arguments.holds_literal();
        self.state.world = match self.reference {
            _ if self.in_constant => return Err(Stop::GaveUp),
            Some(reference) => {
                self.find(reference, Ending { label, path: self.state.path, world, value: arguments })?
            }
            None => {
                let index = self.record.events.len();
                let handle = self.terms.label("event", index);
                self.record.by_label.entry(label).or_default().push(index);
                self.record.events.push(Event { world, arguments, handle });
                handle
            }
        };
        Ok(self.state.world)
    }

    fn find(&mut self, reference: &Record, wanted: Ending) -> Step<Term> {
        let events = || reference.by_label.get(&wanted.label).into_iter().flatten().map(|&n| &reference.events[n]);
        if let Some(event) = events().find(|event| event.world == wanted.world && event.arguments == wanted.value) {
            return Ok(event.handle);
        }
        for event in events().take(MAX_CANDIDATES) {
            let same = wanted.agrees(event.world, &event.arguments, self.terms);
            if same != FALSE && self.holds(same) {
                return Ok(event.handle);
            }
        }
        if self.holds(FALSE) {
            self.state.path = FALSE;
            return Ok(self.terms.word("unreachable"));
        }
        Err(Stop::Parted(wanted))
    }

    /// The claim is proven for every input that takes the current path.
    fn holds(&mut self, claim: Term) -> bool {
        let fails = self.terms.and_not(self.state.path, claim);
        let holds = self.terms.never(fails);
        if let Some(trace) = &mut self.trace {
            trace.needed_solver |= holds;
        }
        holds
    }

    /// An event that runs code we do not see. It may leave temporaries behind.
    pub(super) fn event(&mut self, kind: &str, position: usize, arguments: Vec<Value>, result: &Ty) -> Step<Value> {
        let label = self.terms.label(kind, position);
        let handle = self.step(label, Value::Tuple(arguments.into()))?;
        (self.temporaries, self.events) = (Some(position), self.events + 1);
        let result_handle = self.terms.tagged("result", handle);
        Ok(self.value_of(result_handle, result))
    }

    /// An event that happens only under a condition.
    pub(super) fn event_if(&mut self, test: Term, kind: &str, position: usize, arguments: Vec<Value>) -> Step<()> {
        if test == FALSE {
            return Ok(());
        }
        self.only_if(test, |this| this.event(kind, position, arguments, &Ty::Unknown).map(drop))
    }

    /// For steps that change nothing but the world.
    pub(super) fn only_if(&mut self, test: Term, step: impl FnOnce(&mut Self) -> Step<()>) -> Step<()> {
        let (path, world) = (self.state.path, self.state.world);
        self.state.path = self.terms.and(path, test);
        step(self)?;
        (self.state.path, self.state.world) = (path, self.terms.choose(test, self.state.world, world));
        Ok(())
    }

    /// Destructors run here.
    pub(super) fn drops(&mut self, kind: &str, position: usize) -> Step<()> {
        let label = self.terms.label(kind, position);
        self.step(label, Value::Never).map(drop)
    }

    /// Runs `step`, then drops the temporaries that it made.
    pub(super) fn with_temporaries<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let outer = self.temporaries.take();
        let result = step(self)?;
        if let Some(position) = std::mem::replace(&mut self.temporaries, outer) {
            self.drops("temporaries", position)?;
        }
        Ok(result)
    }

    /// Ends the current path where `test` holds, and goes on where it does not.
    pub(super) fn end_if(&mut self, test: Term, label: Term, value: Value) {
        let (path, world) = (self.terms.and(self.state.path, test), self.state.world);
        self.state.path = self.terms.and_not(self.state.path, test);
        if path == FALSE {
            return;
        }
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_inside) {
            trace.ends = self.terms.or(trace.ends, test);
        }
        let Some(index) = self.endings.iter().position(|ending| ending.label == label) else {
            return self.endings.push(Ending { label, path, world, value });
        };
        let earlier = self.endings[index].clone();
        self.endings[index] = Ending {
            label,
            path: self.terms.or(earlier.path, path),
            world: self.terms.choose(path, world, earlier.world),
            value: self.merge(path, &value, &earlier.value),
        };
    }

    /// Panics are told apart by their messages.
    pub(super) fn panic_if(&mut self, test: Term, message: &str) {
        if test != FALSE {
            let label = self.terms.word(message);
            self.end_if(test, label, Value::Never);
        }
    }

    /// The reference's term for the same spot, if it is provably equal. From there on both runs build the same terms,
    /// and the solver never has to see that two large circuits agree.
    pub(super) fn align(&mut self, kind: &str, position: usize, term: Term) -> Term {
        if self.in_constant || self.trace.as_ref().is_some_and(|trace| trace.is_inside) {
            return term;
        }
        let position = self.patch.filter(|_| position >= NEW_TEXT).map_or(position, |patch| patch.edit.range.start);
        let label = self.terms.label(kind, position);
        let Some(reference) = self.reference else {
            self.record.checkpoints.insert(label, term);
            return term;
        };
        match reference.checkpoints.get(&label) {
            Some(&theirs) if theirs != term && self.terms.width(theirs) == self.terms.width(term) => {
                self.alignments += 1;
                let equal = self.terms.equal(theirs, term);
                if self.alignments <= MAX_ALIGNMENTS && self.holds(equal) { theirs } else { term }
            }
            _ => term,
        }
    }

    pub(super) fn align_value(&mut self, position: usize, value: Value) -> Value {
        match value {
            Value::Scalar(term, scalar) => Value::Scalar(self.align("value", position, term), scalar),
            other => other,
        }
    }
}
