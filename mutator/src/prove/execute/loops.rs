//! Loops and jumps.
//!
//! A loop's body runs once, from a head at which all that the loop assigns is unknown. Going round again is an ending.
//! If two versions enter with the same values and each turn ends alike, then by induction they agree on every turn.

use super::control::holds_let;
use super::trace::{Source, range_of};
use super::variables::{Depth, Home};
use super::{Machine, State, Step, Stop, Value};
use crate::prove::names::{Sequence, Ty, spelled};
use crate::prove::terms::{FALSE, TRUE, Term};

/// A loop or a labelled block.
pub(super) struct Target {
    label: Option<String>,
    pub is_loop: bool,
    pub position: usize,
    pub depth: Depth,
    /// How many events had run unseen code when it was entered.
    events: usize,
    breaks: Vec<(State, Value)>,
}

impl Machine<'_> {
    pub(super) fn labelled_block(&mut self, label: &syn::Label, block: &syn::Block, wanted: &Ty) -> Step<Value> {
        self.push_target(Some(label), false, self.at(label.name.apostrophe));
        let value = self.block(block, wanted)?;
        Ok(self.pop_target(value))
    }

    pub(super) fn plain_loop(&mut self, expr: &syn::ExprLoop) -> Step<Value> {
        self.repeat(expr.label.as_ref(), self.at(expr.loop_token.span), |this| this.block(&expr.body, &Ty::Unknown))
    }

    pub(super) fn while_loop(&mut self, expr: &syn::ExprWhile) -> Step<Value> {
        let position = self.at(expr.while_token.span);
        self.repeat(expr.label.as_ref(), position, |this| {
            let test = this.condition(&expr.cond)?;
            let test = this.align("test", position, test);
            let innermost = this.targets.len() - 1;
            let stop = |this: &mut Self| {
                if holds_let(&expr.cond) {
                    this.drop_pending_temporaries()?;
                }
                this.break_to(innermost, position, Value::unit())
            };
            this.branch(test, || Some(Source::test(&expr.cond)), |_| Ok(Value::Never), stop)?;
            this.block(&expr.body, &Ty::Unknown)
        })
    }

    pub(super) fn for_loop(&mut self, expr: &syn::ExprForLoop) -> Step<Value> {
        let position = self.at(expr.for_token.span);
        let (source, bounds) = match &*expr.expr {
            syn::Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let (start, end) = self.range_ends(start, end, position)?;
                (vec![start.clone(), end.clone()], Some((start, end, matches!(limits, syn::RangeLimits::Closed(_)))))
            }
            other => (vec![self.expr(other, &Ty::Unknown)?], None),
        };
        let item = match (&bounds, source[0].ty()) {
            (Some(_), ty @ (Ty::Scalar(_) | Ty::Pending(_))) => ty,
            (None, ty) => item_type(&ty),
            _ => Ty::Unknown,
        };
        self.event("iterate", position, source, &Ty::Unknown)?;
        self.repeat(expr.label.as_ref(), position, |this| {
            let next = this.with_temporaries(|this| this.event("next", position, vec![], &Ty::Option(item.into())))?;
            let Value::Option(mut goes_on, item) = next else { return Err(Stop::GaveUp) };
            if let Some(within) = bounds.and_then(|bounds| this.is_within(&item, bounds)) {
                goes_on = this.terms.and(goes_on, within);
            }
            let (innermost, first) = (this.targets.len() - 1, this.locals.len());
            let stop = |this: &mut Self| this.break_to(innermost, position, Value::unit());
            this.branch(
                goes_on,
                || Some(Source::Test(range_of(&expr.pat).start..range_of(&expr.expr).end)),
                |_| Ok(Value::Never),
                stop,
            )?;
            this.bind_value(&expr.pat, (*item).clone())?;
            if this.facts.types.contains_key(&position) {
                this.notes.has_untyped_literal = true;
                this.notes.loosely_typed.extend(this.locals[first..].iter().map(|local| local.name.clone()));
            }
            this.block(&expr.body, &Ty::Unknown)
        })
    }

    fn range_ends(&mut self, start: &syn::Expr, end: &syn::Expr, position: usize) -> Step<(Value, Value)> {
        let (start, end) = (self.expr(start, &Ty::Unknown)?, self.expr(end, &Ty::Unknown)?);
        let ty = match (&start, &end) {
            (Value::Scalar(_, scalar), _) | (_, Value::Scalar(_, scalar)) => Ty::Scalar(*scalar),
            (Value::Literal(_), _) => self.integer_type_of(position),
            _ => Ty::Unknown,
        };
        Ok((self.refine(&start, &ty).unwrap_or(start), self.refine(&end, &ty).unwrap_or(end)))
    }

    fn is_within(&mut self, item: &Value, (start, end, is_closed): (Value, Value, bool)) -> Option<Term> {
        let (&Value::Scalar(item, s), Value::Scalar(start, t), Value::Scalar(end, u)) = (item, start, end) else {
            return None;
        };
        if s != t || s != u || !s.is_integer() {
            return None;
        }
        let above = self.terms.at_most(start, item, s.is_signed());
        let below = if is_closed {
            self.terms.at_most(item, end, s.is_signed())
        } else {
            self.terms.less(item, end, s.is_signed())
        };
        Some(self.terms.and(above, below))
    }

    fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        position: usize,
        turn: impl FnOnce(&mut Self) -> Step<Value>,
    ) -> Step<Value> {
        self.push_target(label, true, position);
        let (innermost, depth) = (self.targets.len() - 1, self.scope_depth());
        let (entry, head) = (self.carried_values(innermost), self.terms.label("loop", position));
        let head = self.step(head, entry)?;
        for (index, slot) in self.carried(innermost) {
            let variable = self.terms.number(self.locals[index].position);
            let handle = self.terms.pair(head, variable);
            self.state.slots[slot] = self.value_of(handle, &self.locals[index].ty.clone());
        }
        let outer = self.temporaries.take();
        turn(self)?;
        self.continue_at(innermost);
        self.temporaries = outer;
        self.forget_since(depth);
        Ok(self.pop_target(Value::Never))
    }

    /// The variables that a loop assigns, and their slots.
    fn carried(&self, target: usize) -> Vec<(usize, usize)> {
        let Target { position, depth, .. } = self.targets[target];
        let outer = self.locals[..depth.locals].iter().enumerate();
        let carried = outer.filter_map(|(index, local)| match local.home {
            Home::Slot(slot) if self.facts.carried.contains(&(position, local.position)) => Some((index, slot)),
            _ => None,
        });
        carried.collect()
    }

    fn carried_values(&self, target: usize) -> Value {
        Value::Tuple(self.carried(target).into_iter().map(|(_, slot)| self.state.slots[slot].clone()).collect())
    }

    fn push_target(&mut self, label: Option<&syn::Label>, is_loop: bool, position: usize) {
        let label = label.map(|label| spelled(&label.name.ident));
        let (depth, events) = (self.scope_depth(), self.events);
        self.targets.push(Target { label, is_loop, position, depth, events, breaks: Vec::new() });
    }

    fn pop_target(&mut self, value: Value) -> Value {
        let breaks = self.targets.pop().map(|target| target.breaks).unwrap_or_default();
        breaks.into_iter().fold(value, |rest, (state, value)| self.join(state.path, state, &value, &rest))
    }

    pub(super) fn target(&self, label: Option<&syn::Lifetime>) -> Step<usize> {
        let label = label.map(|label| spelled(&label.ident));
        let is_meant = |target: &Target| if label.is_some() { target.label == label } else { target.is_loop };
        self.targets.iter().rposition(is_meant).ok_or(Stop::GaveUp)
    }

    pub(super) fn break_to(&mut self, target: usize, position: usize, value: Value) -> Step<Value> {
        let depth = self.targets[target].depth;
        // The jump drops the variables and temporaries that it leaves behind.
        if self.events > self.targets[target].events || self.locals[depth.locals..].iter().any(|local| local.drops) {
            self.drops("break", position)?;
        }
        let mut state = self.state.clone();
        state.slots.truncate(depth.slots);
        self.targets[target].breaks.push((state, value));
        self.state.path = FALSE;
        Ok(Value::Never)
    }

    pub(super) fn continue_at(&mut self, target: usize) {
        let (label, values) = (self.terms.label("again", self.targets[target].position), self.carried_values(target));
        self.end_if(TRUE, label, values);
    }
}

fn item_type(source: &Ty) -> Ty {
    let holds_items = |kind: &Sequence| !matches!(kind, Sequence::Str | Sequence::String);
    match source {
        Ty::Sequence(kind, item) if holds_items(kind) => (**item).clone(),
        Ty::Shared(inner)
            if let Ty::Sequence(kind, item) = &**inner
                && holds_items(kind) =>
        {
            Ty::Shared(item.clone())
        }
        Ty::Unique(inner)
            if let Ty::Sequence(kind, item) = &**inner
                && holds_items(kind) =>
        {
            Ty::Unique(item.clone())
        }
        _ => Ty::Unknown,
    }
}
