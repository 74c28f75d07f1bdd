//! Watches one node during a run, for the sentence of a proof or for a counterexample. No proof depends on it.

use std::ops::Range;

use syn::spanned::Spanned;

use super::{Machine, Step, Value};
use crate::prove::terms::{FALSE, Term, Terms};

#[derive(Clone)]
pub struct Trace {
    /// The bytes of the node, in the text that is being run: the file, or the patch.
    focus: Range<usize>,
    pub(super) is_inside: bool,
    pub(super) ends: Term,
    /// What a compound assignment stored, which says more than its `()`.
    updated: Option<Value>,
    atoms: Vec<(Range<usize>, Value)>,
    pub sighting: Option<Sighting>,
    /// Somewhere the run kept step with the other version only by the solver's word.
    pub needed_solver: bool,
}

#[derive(Clone)]
pub struct Sighting {
    /// When the node is reached.
    pub before: Term,
    /// When it panics or jumps, given that it is reached. Branches within it are not counted, so this errs high.
    pub ends: Term,
    pub guards: Vec<Guard>,
    pub value: Value,
    /// The operands within the node that are not made of operators themselves.
    pub atoms: Vec<(Range<usize>, Value)>,
}

/// A test that every path to some point has passed, or failed.
#[derive(Clone, PartialEq)]
pub struct Guard {
    pub term: Term,
    pub holds: bool,
    pub source: Source,
}

/// The bytes that a guard is written in.
#[derive(Clone, PartialEq)]
pub enum Source {
    Test(Range<usize>),
    Pattern(Range<usize>),
}

impl Source {
    pub(super) fn test(node: &impl Spanned) -> Self {
        Source::Test(range_of(node))
    }

    pub(super) fn pattern(pattern: &syn::Pat) -> Self {
        Source::Pattern(range_of(pattern))
    }
}

impl Trace {
    pub fn of(focus: Range<usize>) -> Self {
        Trace {
            focus,
            is_inside: false,
            ends: FALSE,
            updated: None,
            atoms: Vec::new(),
            sighting: None,
            needed_solver: false,
        }
    }
}

impl Sighting {
    /// When two versions of the node give different values, or only one of them panics.
    pub fn difference(&self, other: &Sighting, terms: &mut Terms) -> Option<Term> {
        if self.value == Value::Never || self.value == Value::unit() {
            return None;
        }
        let (same, end_alike) = (self.value.same(&other.value, terms), terms.equal(self.ends, other.ends));
        let agree = terms.and(same, end_alike);
        Some(terms.not(agree))
    }
}

pub fn range_of(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

impl Machine<'_> {
    fn is_watching(&self) -> bool {
        self.in_patch == self.patch.is_some() && self.trace.as_ref().is_some_and(|trace| trace.sighting.is_none())
    }

    pub(super) fn watched(&mut self, expr: &syn::Expr, run: impl FnOnce(&mut Self) -> Step<Value>) -> Step<Value> {
        let is_watching = self.is_watching();
        let Some(trace) = self.trace.as_mut().filter(|_| is_watching) else { return run(self) };
        let (range, atoms) = (range_of(expr), trace.atoms.len());
        let is_focus = range == trace.focus;
        trace.is_inside |= is_focus;
        let (before, guards) = (self.state.path, if is_focus { self.state.guards.clone() } else { Vec::new() });
        let value = run(self)?;
        match self.trace.as_mut() {
            Some(trace) if is_focus => {
                let atoms = std::mem::take(&mut trace.atoms);
                let value = trace
                    .updated
                    .take()
                    .filter(|_| matches!(expr, syn::Expr::Binary(_)))
                    .unwrap_or_else(|| value.clone());
                trace.is_inside = false;
                trace.sighting = Some(Sighting { before, ends: trace.ends, guards, value, atoms });
            }
            Some(trace) if trace.is_inside && !is_operator(expr) => {
                trace.atoms.truncate(atoms);
                trace.atoms.push((range, value.clone()));
            }
            _ => {}
        }
        Ok(value)
    }

    /// Notes an operand that is used as a place.
    pub(super) fn watch_atom(&mut self, expr: &syn::Expr, value: &Value) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_inside) {
            let range = range_of(expr);
            trace.atoms.retain(|(inner, _)| !range.contains(&inner.start));
            trace.atoms.push((range, value.clone()));
        }
    }

    pub(super) fn watch_update(&mut self, value: &Value) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_inside) {
            trace.updated = Some(value.clone());
        }
    }

    pub(super) fn watch_statement(&mut self, statement: &syn::Stmt) {
        if self.is_watching()
            && let Some(trace) = &mut self.trace
            && !matches!(statement, syn::Stmt::Expr(_, None))
            && range_of(statement) == trace.focus
        {
            let (path, guards) = (self.state.path, self.state.guards.clone());
            trace.sighting =
                Some(Sighting { before: path, ends: FALSE, guards, value: Value::Never, atoms: Vec::new() });
        }
    }
}

fn is_operator(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Unary(it) => !matches!(it.op, syn::UnOp::Deref(_)),
        other => matches!(other, syn::Expr::Binary(_) | syn::Expr::Paren(_)),
    }
}
