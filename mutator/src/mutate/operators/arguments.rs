//! Swaps two adjacent arguments whose parameters have the same type.

use itertools::Itertools;
use syn::Expr;
use syn::punctuated::Punctuated;

use super::{Change, Surroundings, replace};
use crate::mutate::cases::{Case, Relation};
use crate::mutate::model::Operator;
use crate::mutate::syntax::{callee_of, range_of};

/// A function with one of these words in its name is probably commutative.
const SYMMETRIC: [&str; 12] =
    ["add", "distance", "eq", "equal", "gcd", "max", "min", "mul", "same", "swap", "union", "xor"];

pub fn swapped(expr: &Expr, arguments: &Punctuated<Expr, syn::Token![,]>, around: &Surroundings) -> Option<Change> {
    let name = callee_of(expr).filter(|name| !name.split('_').any(|word| SYMMETRIC.contains(&word)))?;
    let is_a_method = matches!(expr, Expr::MethodCall(_));
    let declared = around.declarations.functions(&name).iter();
    let declared = declared.filter(|it| it.has_a_receiver == is_a_method && it.parameters.len() == arguments.len());
    // Many types have a function of the same name, such as `new`, so only the call's path can tell which is meant.
    let declared = declared.filter(|it| is_a_method || it.owner == owner_in(expr, around)).collect_vec();
    let text = |at: usize| around.file.one_line(&range_of(&arguments[at]));
    let are_alike = |&at: &usize| {
        declared.iter().all(|it| it.parameters[at - 1] == it.parameters[at] && !it.parameters[at].contains("impl "))
            && text(at - 1) != text(at)
    };
    let at = (1..arguments.len()).filter(|_| !declared.is_empty()).find(are_alike)?;
    let (first, second, whole) = (range_of(&arguments[at - 1]), range_of(&arguments[at]), range_of(expr));
    let description =
        format!("swap the arguments {} and {} of {name}", around.file.quote(&first), around.file.quote(&second));
    let edit = replace(first.start..second.end, format!("{}, {}", text(at), text(at - 1)));
    let inputs = arguments.iter().chain(if let Expr::MethodCall(call) = expr { Some(&*call.receiver) } else { None });
    let ends_temporaries_early = around.has_a_lasting_input(inputs, &whole);
    let change = Change::new(Operator::Arguments, description, whole, edit).copied_if(ends_temporaries_early);
    // The value is not observed: the call may have side effects, so an equal result does not prove equal behaviour.
    Some(change.differing_when(Case::Compares(first, Relation::DiffersFrom, second)).unobserved_if(true))
}

/// Returns the type that qualifies the path of a call, if there is one.
fn owner_in(expr: &Expr, around: &Surroundings) -> Option<String> {
    let Expr::Call(syn::ExprCall { func, .. }) = expr else { return None };
    let Expr::Path(function) = &**func else { return None };
    let owner = function.path.segments.iter().rev().nth(1)?.ident.to_string();
    if owner == "Self" {
        around.owner.map(str::to_owned)
    } else {
        owner.starts_with(char::is_uppercase).then_some(owner)
    }
}
