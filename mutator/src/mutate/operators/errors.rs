//! Swallows the error of a `?`, and goes on with a default value.

use syn::{Expr, ExprTry, GenericArgument, Type};

use super::{Change, Surroundings, Use, replace};
use crate::mutate::cases::Case;
use crate::mutate::model::Operator;
use crate::mutate::syntax::{callee_of, range_of, span_of};

/// These methods leave the success value unchanged.
const ONLY_CHANGE_THE_ERROR: [&str; 7] =
    ["context", "map_err", "ok", "ok_or", "ok_or_else", "with_context", "wrap_err"];
/// These functions of the standard library return a number or text on success, which has a default.
const GIVE_A_PLAIN_VALUE: [&str; 7] =
    ["from_str_radix", "from_utf8", "position", "read_to_string", "strip_suffix", "to_digit", "to_str"];
/// A function that passes on one callee's error in many statements gets a mutant for only this many of them.
/// Nobody writes a failing test for each.
const MOST_ALIKE: usize = 2;

pub fn swallowed(expr: &Expr, node: &ExprTry, around: &Surroundings) -> Option<Change> {
    // Hardly anyone tests that a formatter's error is propagated. In a closure the `?` may decide the error type.
    if around.usage.is_formatting || !around.context.has_a_return_type() {
        return None;
    }
    let is_expected = match around.usage.of(expr) {
        Use::Statement if around.usage.earlier_tries(node) >= MOST_ALIKE => return None,
        Use::Statement => true,
        // The default fails the comparison, and the code that follows then mostly meets the same error.
        Use::Compared => return None,
        Use::Declared(ty) => around.declarations.has_a_default(&ty, around.owner),
        _ => false,
    };
    let (operand, whole) = (range_of(&node.expr), range_of(expr));
    let edit = replace(span_of(&node.question_token), ".unwrap_or_default()");
    let description = format!("swallow the error of {}", around.file.quote(&operand));
    let change = Change::new(Operator::Try, description, whole.clone(), edit)
        .copied_if(around.outlives(&operand, &whole))
        .differing_when(Case::That(operand, "fails"));
    has_a_default(&node.expr, around).unwrap_or(is_expected).then_some(change)
}

/// Returns whether the success value of `operand` implements `Default`, or `None` if the syntax does not show that.
fn has_a_default(operand: &Expr, around: &Surroundings) -> Option<bool> {
    let name = match operand {
        Expr::Await(syn::ExprAwait { base: inner, .. }) | Expr::Paren(syn::ExprParen { expr: inner, .. }) => {
            return has_a_default(inner, around);
        }
        // A macro here is usually `write!`, whose error is seldom worth a test.
        Expr::Macro(_) => return Some(false),
        other => callee_of(other)?,
    };
    let (declarations, is_a_method) = (around.declarations, matches!(operand, Expr::MethodCall(_)));
    if let Expr::MethodCall(call) = operand {
        if ONLY_CHANGE_THE_ERROR.contains(&&*name) {
            return has_a_default(&call.receiver, around);
        }
        if let ("parse", Some(GenericArgument::Type(ty))) =
            (&*name, call.turbofish.iter().flat_map(|it| &it.args).next())
        {
            return Some(declarations.has_a_default(ty, around.owner));
        }
    }
    // Few tests make an allocation fail, and the next reservation then fails too.
    if name.starts_with("try_reserve") {
        return Some(false);
    }
    let own: Vec<_> = declarations.functions(&name).iter().filter(|it| it.has_a_receiver == is_a_method).collect();
    if own.is_empty() {
        return (name.starts_with("checked_") || GIVE_A_PLAIN_VALUE.contains(&&*name)).then_some(true);
    }
    let fits = |ty: &Type, owner| declarations.has_a_default(ty, owner) && !holds_the_rest_of_the_input(ty);
    Some(own.iter().all(|it| it.success().is_some_and(|ty| fits(ty, it.owner.as_deref()))))
}

/// A parser often returns a tuple that starts with the input that is left. By default nothing is left, so the next
/// parser fails in its place.
fn holds_the_rest_of_the_input(ty: &Type) -> bool {
    matches!(ty, Type::Tuple(tuple) if matches!(tuple.elems.first(), Some(Type::Reference(_))))
}
