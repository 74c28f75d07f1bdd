//! Puts another value in place of one that is written out: a variant, `Some(..)`, a `bool` or a string.

use std::ops::Range;

use itertools::Itertools;
use syn::{Expr, ExprCall, ExprLit, Lit};

use super::{Change, Surroundings, Use, replace};
use crate::mutate::cases::{Case, Difference};
use crate::mutate::model::{Operator, Reading};
use crate::mutate::syntax::{range_of, span_of};

/// Replaces an enum variant by another. `path` is `expr` itself, or the callee if the variant has fields.
pub fn other_variant(expr: &Expr, path: &Expr, around: &Surroundings) -> Option<Change> {
    let Expr::Path(syn::ExprPath { path, .. }) = path else { return None };
    let (variant, owner) = path.segments.iter().rev().next_tuple()?;
    let (old, written) = (variant.ident.to_string(), owner.ident.to_string());
    let owner = if written == "Self" { around.owner? } else { &written };
    let new = match (owner, old.as_str()) {
        ("Ordering", "Less") => "Greater",
        ("Ordering", "Greater" | "Equal") => "Less",
        _ => around.declarations.other_variant(owner, &old, matches!(expr, Expr::Call(_)))?,
    };
    let (whole, edit) = (range_of(expr), replace(span_of(&variant.ident), new));
    let change =
        Change::new(Operator::Variant, format!("replace {written}::{old} with {written}::{new}"), whole.clone(), edit);
    let ends_temporaries_early = matches!(expr, Expr::Call(call) if around.has_a_lasting_input(&call.args, &whole));
    (around.usage.of(expr) != Use::Compared)
        .then(|| always_differing(change, whole, around).copied_if(ends_temporaries_early))
}

pub fn none(expr: &Expr, call: &ExprCall, around: &Surroundings) -> Option<Change> {
    let (whole, Expr::Path(function)) = (range_of(expr), &*call.func) else { return None };
    // `None` has no type of its own, so the surrounding code must supply one.
    let is_typed = match around.usage.of(expr) {
        Use::Whole => false,
        Use::Stored | Use::Declared(_) => true,
        Use::Argument(callee) if !around.declarations.functions(&callee).is_empty() => true,
        _ => around.context.is_typed(whole.start),
    };
    if !function.path.is_ident("Some") || !is_typed {
        return None;
    }
    let description = format!("replace {} with None", around.quote(expr));
    let ends_temporaries_early = around.has_a_lasting_input(&call.args, &whole);
    let change = Change::new(Operator::None, description, whole.clone(), replace(whole.clone(), "None"));
    // In a switch the original would still give a variable or a type parameter the type that the diff leaves unknown.
    let needs_a_copy = ends_temporaries_early || !around.context.is_typed(whole.start);
    let change = always_differing(change, whole.clone(), around).removing(whole.clone()).copied_if(needs_a_copy);
    Some(Change { observed: (change.host == whole).then(|| (Reading::Option, vec![whole])), ..change })
}

pub fn other_literal(expr: &Expr, literal: &ExprLit, around: &Surroundings) -> Option<Change> {
    let (operator, new) = match &literal.lit {
        _ if matches!(around.usage.of(expr), Use::Whole | Use::FormatString) => return None,
        Lit::Bool(old) => (Operator::Bool, if old.value { "false" } else { "true" }),
        Lit::Str(_) if around.usage.is_in_an_error(expr) => return None,
        // An empty string is nearly always a placeholder that nothing reads.
        Lit::Str(old) if !is_prose(&old.value()) && !["", "xyzzy"].contains(&&*old.value()) => {
            (Operator::String, "\"xyzzy\"")
        }
        _ => return None,
    };
    let range = range_of(expr);
    let old = around.file.quote(&range);
    let change = Change::new(
        operator,
        format!("replace {} with {new}", old.trim_matches('`')),
        range.clone(),
        replace(range.clone(), new),
    );
    let case = (operator == Operator::String && around.usage.of(expr) == Use::Compared)
        .then(|| Case::That(range.clone(), "equals the value that it is compared with"));
    Some(Change { difference: Difference::Literal(case), ..always_differing(change, range, around) })
}

/// Returns whether the text has several words or quotes some code, and so is probably a message. Few tests should pin a
/// message exactly.
fn is_prose(text: &str) -> bool {
    text.split_whitespace().count() > 1 && text.contains(char::is_alphabetic) || text.matches('`').count() == 2
}

fn always_differing(change: Change, range: Range<usize>, around: &Surroundings) -> Change {
    Change { host: around.host_of_constant(range), observed: None, difference: Difference::Literal(None), ..change }
}
