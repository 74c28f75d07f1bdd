//! Types of operands that come from the compiler, or that are guessed to see whether it is worth asking.

use std::collections::BTreeMap;

use super::trace::range_of;
use super::{Machine, Step, Value};
use crate::prove::names::{Scalar, Ty};

/// Types of operands that no declaration gives, by the byte range of the operand.
pub enum Hints {
    None,
    /// Take every such operand for an integer, to learn whether a proof hangs on their types. Proves nothing.
    Guess(Scalar),
    Known(BTreeMap<(usize, usize), Ty>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand {
    pub start: usize,
    pub end: usize,
    pub is_borrowed: bool,
}

impl Machine<'_> {
    pub(super) fn operand(&mut self, expr: &syn::Expr, wanted: &Ty) -> Step<Value> {
        self.hinted_operand(expr, wanted, false)
    }

    pub(super) fn compared_operand(&mut self, expr: &syn::Expr, wanted: &Ty) -> Step<Value> {
        self.hinted_operand(expr, wanted, true)
    }

    fn hinted_operand(&mut self, expr: &syn::Expr, wanted: &Ty, is_borrowed: bool) -> Step<Value> {
        if matches!(self.subject.hints, Hints::None) || self.in_constant {
            return self.expr(expr, wanted);
        }
        let place = self.as_place(expr)?;
        let value = match &place {
            Some(place) => self.peek(place),
            None => self.expr(expr, wanted)?,
        };
        match (self.hinted(expr, &value, is_borrowed), place) {
            (Some(typed), _) => Ok(typed),
            (None, Some(place)) => self.take(&place),
            (None, None) => Ok(value),
        }
    }

    fn hinted(&mut self, expr: &syn::Expr, value: &Value, is_borrowed: bool) -> Option<Value> {
        let &Value::Opaque(handle, Ty::Unknown | Ty::Pending(_)) = value else { return None };
        let range = range_of(expr);
        let (start, end) = match self.patch.filter(|_| self.in_patch) {
            Some(patch) => (patch.origin(range.start), patch.origin(range.end.checked_sub(1)?) + 1),
            None => (range.start, range.end),
        };
        let ty = match self.subject.hints {
            Hints::None => return None,
            Hints::Known(types) => types.get(&(start, end))?.clone(),
            Hints::Guess(scalar) => {
                self.facts.guessed.insert(Operand { start, end, is_borrowed });
                Ty::Scalar(*scalar)
            }
        };
        if let syn::Expr::Path(path) = expr
            && let Some(index) = self.local_named(path)
        {
            self.facts.hinted.insert(self.locals[index].position, ty.clone());
        }
        Some(self.refine(value, &ty).unwrap_or_else(|| self.value_of(handle, &ty)))
    }

    pub(super) fn note_mismatch(&mut self, types: [Scalar; 2]) {
        for scalar in types {
            if !matches!(scalar, Scalar::Enum(_)) && !self.notes.better_guesses.contains(&scalar) {
                self.notes.better_guesses.push(scalar);
            }
        }
    }
}
