//! Moves the end of a range or of a loop: swaps `..` and `..=`, or `break` and `continue`.

use std::ops::Range;

use syn::{BinOp, Expr, ExprRange, Lit, Pat, RangeLimits};

use super::{Change, Loop, Surroundings, Use, replace};
use crate::mutate::cases::Case;
use crate::mutate::model::{Operator, Shape};
use crate::mutate::syntax::{range_of, span_of};

/// These methods take a range of either kind.
const TAKE_ANY_RANGE: [&str; 8] =
    ["drain", "get", "get_mut", "gen_range", "random_range", "range", "replace_range", "splice"];

pub fn other_range(expr: &Expr, node: &ExprRange, around: &Surroundings) -> Option<Change> {
    let takes_either = match around.usage.of(expr) {
        // The `literal` operator already moves an end such as `n + 1`, or a literal end of an index, by one.
        _ if node.end.as_deref().is_some_and(has_a_literal_offset) => false,
        Use::Index => !matches!(node.end.as_deref(), Some(Expr::Lit(_))),
        Use::Iterated => true,
        // An inclusive range of `usize` is not an `ExactSizeIterator`, so only an exclusive one has a length.
        // `zip` ends with the shorter side, which hides a longer range.
        Use::Receiver(method) => !["len", "clone", "enumerate", "zip"].contains(&&*method),
        Use::Argument(callee) => TAKE_ANY_RANGE.contains(&&*callee),
        _ => false,
    };
    takes_either.then(|| with_other_limits(node, range_of(expr)))?
}

fn has_a_literal_offset(end: &Expr) -> bool {
    match end {
        Expr::Paren(paren) => has_a_literal_offset(&paren.expr),
        Expr::Binary(sum) => matches!((sum.op, &*sum.right), (BinOp::Add(_) | BinOp::Sub(_), Expr::Lit(_))),
        _ => false,
    }
}

/// Returns whether the range ends with the last letter or the last byte. Such an end only stands for "all the rest".
fn ends_with_the_last_of_its_kind(node: &ExprRange) -> bool {
    let Some(Expr::Lit(end)) = node.end.as_deref() else { return false };
    match &end.lit {
        Lit::Char(mark) => matches!(mark.value(), 'z' | 'Z'),
        Lit::Byte(byte) => matches!(byte.value(), b'z' | b'Z' | u8::MAX),
        _ => false,
    }
}

/// Changes each `..=` in `pattern` to `..`. The caller must have checked that a wildcard arm catches the lost value.
pub fn narrowed_patterns(pattern: &Pat, choice: &Range<usize>) -> Vec<Change> {
    match pattern {
        Pat::Or(any) => any.cases.iter().flat_map(|case| narrowed_patterns(case, choice)).collect(),
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => narrowed_patterns(inner, choice),
        Pat::Paren(paren) => narrowed_patterns(&paren.pat, choice),
        Pat::Range(node) if matches!(node.limits, RangeLimits::Closed(_)) && !ends_with_the_last_of_its_kind(node) => {
            let change = with_other_limits(node, span_of(node));
            Vec::from_iter(change.map(|change| Change { host: choice.clone(), shape: Shape::Constant, ..change }))
        }
        _ => Vec::new(),
    }
}

fn with_other_limits(node: &ExprRange, whole: Range<usize>) -> Option<Change> {
    let (old, new) = if matches!(node.limits, RangeLimits::Closed(_)) { ("..=", "..") } else { ("..", "..=") };
    let edit = replace(span_of(&node.limits), new);
    let change = Change::new(Operator::Range, format!("replace {old} with {new}"), whole, edit);
    let case = Case::ReachesTheEnd(range_of(node.end.as_ref()?));
    // The two kinds of range have different types.
    Some(change.differing_when(case).copied_if(true).unobserved_if(true))
}

pub fn other_jump(expr: &Expr, around: &Surroundings) -> Option<Change> {
    let (old, new) = match (expr, around.usage.innermost_loop) {
        (Expr::Continue(syn::ExprContinue { label: None, .. }), Loop::OverItems | Loop::While) => ("continue", "break"),
        // In any other kind of loop, `continue` in place of `break` would most likely loop for ever.
        (Expr::Break(syn::ExprBreak { label: None, expr: None, .. }), Loop::OverItems) => ("break", "continue"),
        _ => return None,
    };
    let range = range_of(expr);
    let change =
        Change::new(Operator::Jump, format!("replace {old} with {new}"), range.clone(), replace(range.clone(), new));
    Some(
        change.differing_when(Case::That(range, "is followed by an iteration that does something")).unobserved_if(true),
    )
}
