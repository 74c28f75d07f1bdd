//! Deletes a match arm that a wildcard would catch, or forces a guard.

use std::mem::discriminant;
use std::ops::Range;

use syn::{Arm, Expr, ExprMatch, Lit, Pat};

use super::{Change, Surroundings, replace};
use crate::mutate::cases::{Case, Difference, Effect};
use crate::mutate::exact::{Typing, is_bare_number};
use crate::mutate::model::{Operator, Reading, Shape};
use crate::mutate::spelling::{joined, spelled};
use crate::mutate::syntax::{binds, last_name, leaving, looks_constant, range_of, span_of};

/// `matched` is the typing of the value that is matched.
pub fn deleted_arm(
    whole: &Range<usize>,
    node: &ExprMatch,
    arm: &Arm,
    matched: &Typing,
    around: &Surroundings,
) -> Option<Change> {
    let is_guarded_wildcard =
        |arm: &Arm| matches!(&arm.pat, Pat::Guard(guarded) if matches!(*guarded.pat, Pat::Wild(_)));
    let is_caught = || has_a_wildcard(node) || node.arms.iter().any(is_guarded_wildcard);
    if matches!(arm.pat, Pat::Wild(_) | Pat::Guard(_)) || !is_caught() {
        return None;
    }
    let (range, pattern) = (span_of(arm), span_of(&arm.pat));
    let description = format!("delete match arm {}", joined(&spelled(&arm.pat)));
    let change =
        Change::new(Operator::MatchArm, description, range.clone(), replace(range.clone(), "")).removing(range);
    let is_typed_without_it =
        around.context.is_typed(whole.start) || leaving(&arm.body).is_some() || has_an_alike_arm(node, arm);
    let typing = if is_bare_number_pattern(&arm.pat) { Typing::FIXED } else { matched.clone() };
    let value = range_of(&node.expr);
    // The patterns decide whether a closure moves the value that is matched.
    let typing = typing.and(Typing::fixed_if(!around.context.captures_a_destructor(around.file, &value)));
    // A table of literals has a value worth comparing; other matches are there for their effects.
    let is_table = matches!(*arm.body, Expr::Lit(_));
    Some(Change {
        typing: typing.and(Typing::fixed_if(is_typed_without_it)),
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

/// Changes each `..=` in the arm's pattern to `..`, if a wildcard arm would catch the value that no longer matches.
pub fn narrowed_arm(whole: &Range<usize>, node: &ExprMatch, arm: &Arm) -> Vec<Change> {
    if has_a_wildcard(node) { super::bounds::narrowed_patterns(&arm.pat, whole) } else { Vec::new() }
}

fn has_a_wildcard(node: &ExprMatch) -> bool {
    // A wildcard is nearly always last.
    node.arms.iter().rev().any(|arm| matches!(arm.pat, Pat::Wild(_)))
}

/// Returns whether another arm fixes the type of the `match` as `arm` does: with a literal of the same type, or with a
/// fieldless variant of the same enum.
fn has_an_alike_arm(node: &ExprMatch, arm: &Arm) -> bool {
    let alike = |other: &Arm| match (&*arm.body, &*other.body) {
        (Expr::Lit(one), Expr::Lit(other)) => match (&one.lit, &other.lit) {
            (Lit::ByteStr(_), _) => false,
            (one, other) => discriminant(one) == discriminant(other) && one.suffix() == other.suffix(),
        },
        (Expr::Path(one), Expr::Path(other)) => {
            let owner = |path: &syn::Path| path.segments.iter().rev().skip(1).map(spelled).collect::<Vec<_>>();
            let is_variant =
                |path: &syn::Path| last_name(path).contains(char::is_lowercase) && looks_constant(&arm.body);
            one.path.segments.len() > 1 && owner(&one.path) == owner(&other.path) && is_variant(&one.path)
        }
        _ => false,
    };
    node.arms.iter().rev().any(|other| !std::ptr::eq(other, arm) && alike(other))
}

fn is_bare_number_pattern(pattern: &Pat) -> bool {
    match pattern {
        Pat::Lit(literal) => is_bare_number(&Expr::Lit(literal.clone())),
        Pat::Range(range) => range.start.iter().chain(&range.end).all(|end| is_bare_number(end)),
        Pat::Or(any) => any.cases.iter().all(is_bare_number_pattern),
        _ => false,
    }
}

pub fn forced_guard(guard: &Expr, around: &Surroundings) -> Vec<Change> {
    let range = range_of(guard);
    let force = |value: bool| {
        let description = format!("replace match guard {} with {value}", joined(&around.file.text[range.clone()]));
        let change =
            Change::new(Operator::MatchGuard, description, range.clone(), replace(range.clone(), value.to_string()))
                .differing_when(Case::GuardIs(range.clone(), !value));
        // A `let` cannot stand inside a switch.
        change.removing(range.clone()).copied_if(binds(guard)).unobserved_if(binds(guard))
    };
    vec![force(true), force(false)]
}
