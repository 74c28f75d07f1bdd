//! Deletes a match arm that a wildcard would catch, or forces a guard.

use std::ops::Range;

use syn::{Arm, Expr, ExprMatch, Pat};

use super::{Change, Surroundings, replace};
use crate::mutate::model::{Difference, Reading, Shape};
use crate::mutate::spelling::{joined, spelled};
use crate::mutate::syntax::{binds, range_of, span_of};

pub fn deleted_arm(whole: &Range<usize>, node: &ExprMatch, arm: &Arm, around: &Surroundings) -> Option<Change> {
    let is_guarded_wildcard =
        |arm: &Arm| matches!(&arm.pat, Pat::Guard(guarded) if matches!(*guarded.pat, Pat::Wild(_)));
    // A wildcard is nearly always last.
    let is_caught = node.arms.iter().rev().any(|arm| matches!(arm.pat, Pat::Wild(_)));
    if matches!(arm.pat, Pat::Wild(_) | Pat::Guard(_)) || !(is_caught || node.arms.iter().any(is_guarded_wildcard)) {
        return None;
    }
    let (range, pattern) = (span_of(arm), span_of(&arm.pat));
    let description = format!("delete match arm {}", joined(&spelled(&arm.pat)));
    let change = Change::new("match-arm", description, range.clone(), replace(range, ""));
    let case = format!("{} matches {}", around.quote(&node.expr), around.file.quote(&pattern));
    // A table of literals has a value worth comparing; other matches are there for their effects.
    let is_table = matches!(*arm.body, Expr::Lit(_));
    Some(Change {
        host: pattern,
        shape: Shape::Pattern,
        observed: is_table.then(|| (Reading::Value, vec![whole.clone()])),
        difference: match is_table {
            true => Difference::When(format!("{case}, and the arm that would catch it gives another value")),
            false => Difference::Effect(format!("what happens when {case}")),
        },
        ..change
    })
}

pub fn forced_guard(guard: &Expr, around: &Surroundings) -> Vec<Change> {
    let range = range_of(guard);
    let force = |value: bool| {
        let description = format!("replace match guard {} with {value}", joined(&around.file.text[range.clone()]));
        let change = Change::new("match-guard", description, range.clone(), replace(range.clone(), value.to_string()))
            .differing_when(format!("the pattern matches and {} is {}", around.quote(guard), !value));
        if binds(guard) { Change { shape: Shape::Binding, observed: None, ..change } } else { change }
    };
    vec![force(true), force(false)]
}
