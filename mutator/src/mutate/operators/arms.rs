//! Deletes a match arm that a wildcard would catch, or forces a guard.

use std::ops::Range;

use syn::{Arm, Expr, ExprMatch, Pat};

use super::{Change, Surroundings, replace};
use crate::mutate::cases::{Case, Difference, Effect};
use crate::mutate::model::{Operator, Reading, Shape};
use crate::mutate::spelling::{joined, spelled};
use crate::mutate::syntax::{binds, range_of, span_of};

pub fn deleted_arm(whole: &Range<usize>, node: &ExprMatch, arm: &Arm) -> Option<Change> {
    let is_guarded_wildcard =
        |arm: &Arm| matches!(&arm.pat, Pat::Guard(guarded) if matches!(*guarded.pat, Pat::Wild(_)));
    // A wildcard is nearly always last.
    let is_caught = node.arms.iter().rev().any(|arm| matches!(arm.pat, Pat::Wild(_)));
    if matches!(arm.pat, Pat::Wild(_) | Pat::Guard(_)) || !(is_caught || node.arms.iter().any(is_guarded_wildcard)) {
        return None;
    }
    let (range, pattern) = (span_of(arm), span_of(&arm.pat));
    let description = format!("delete match arm {}", joined(&spelled(&arm.pat)));
    let change = Change::new(Operator::MatchArm, description, range.clone(), replace(range, ""));
    let value = range_of(&node.expr);
    // A table of literals has a value worth comparing; other matches are there for their effects.
    let is_table = matches!(*arm.body, Expr::Lit(_));
    Some(Change {
        host: pattern.clone(),
        shape: Shape::Pattern,
        observed: is_table.then(|| (Reading::Value, vec![whole.clone()])),
        difference: match is_table {
            true => Difference::When(Case::NextArmDiffers { value, pattern }),
            false => Difference::Effect(Effect::Arm(Case::Matches { value, pattern, holds: true })),
        },
        ..change
    })
}

pub fn forced_guard(guard: &Expr, around: &Surroundings) -> Vec<Change> {
    let range = range_of(guard);
    let force = |value: bool| {
        let description = format!("replace match guard {} with {value}", joined(&around.file.text[range.clone()]));
        let change =
            Change::new(Operator::MatchGuard, description, range.clone(), replace(range.clone(), value.to_string()))
                .differing_when(Case::GuardIs(range.clone(), !value));
        if binds(guard) { Change { shape: Shape::Binding, observed: None, ..change } } else { change }
    };
    vec![force(true), force(false)]
}
