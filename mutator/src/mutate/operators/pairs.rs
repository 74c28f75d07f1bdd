//! Swaps a method of the standard library for one that is easily confused with it.

use syn::{Expr, ExprMethodCall, Lit};

use super::{Change, Surroundings, replace};
use crate::mutate::cases::Case;
use crate::mutate::model::Operator;
use crate::mutate::syntax::{callee_of, range_of, span_of};

/// The length of a separator's literal includes its quotes.
const LONGEST_SEPARATOR: usize = 4;

pub fn swapped(expr: &Expr, call: &ExprMethodCall, around: &Surroundings) -> Vec<Change> {
    let name = call.method.to_string();
    // For most of these methods only strings have the counterpart. A literal argument shows that the receiver is one.
    let is_of_text = matches!(call.args.first(), Some(Expr::Lit(it)) if matches!(it.lit, Lit::Str(_) | Lit::Char(_)));
    // Only a short separator is likely to occur twice in one text.
    let is_a_separator = is_of_text && call.args.first().is_some_and(|it| range_of(it).len() <= LONGEST_SEPARATOR);
    // An iterator has a `last` and no `first`.
    let is_a_slice = match &*call.receiver {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => true,
        other => callee_of(other).is_some_and(|callee| callee.starts_with("as_")),
    };
    let (others, when): (&[&str], _) = match (name.as_str(), call.args.len()) {
        ("first", 0) => (&["last"], "starts and ends with different items"),
        ("last", 0) if is_a_slice => (&["first"], "starts and ends with different items"),
        ("first_mut", 0) => (&["last_mut"], "has several items"),
        ("last_mut", 0) => (&["first_mut"], "has several items"),
        ("starts_with", 1) if is_of_text => (&["contains"], "has the pattern, but not at its start"),
        ("ends_with", 1) if is_of_text => (&["contains"], "has the pattern, but not at its end"),
        ("starts_with", 1) => (&["ends_with"], "has the pattern at only one of its ends"),
        ("ends_with", 1) => (&["starts_with"], "has the pattern at only one of its ends"),
        ("contains", 1) if is_of_text => (&["starts_with"], "has the pattern, but not at its start"),
        ("strip_prefix", 1) if is_of_text => (&["strip_suffix"], "has the pattern at one of its ends"),
        ("strip_suffix", 1) if is_of_text => (&["strip_prefix"], "has the pattern at one of its ends"),
        ("find", 1) if is_a_separator => (&["rfind"], "has the pattern twice"),
        ("rfind", 1) => (&["find"], "has two matches"),
        ("split_once", 1) if is_a_separator => (&["rsplit_once"], "has the pattern twice"),
        ("rsplit_once", 1) => (&["split_once"], "has the pattern twice"),
        ("trim", 0) => (&["trim_start", "trim_end"], "has whitespace at both ends"),
        ("trim_start" | "trim_end", 0) => (&["trim"], "has whitespace at both ends"),
        ("trim_start_matches", 1) if is_of_text => (&["trim_end_matches"], "has the pattern at one of its ends"),
        ("trim_end_matches", 1) => (&["trim_start_matches"], "has the pattern at one of its ends"),
        ("to_lowercase", 0) => (&["to_string"], "has an upper-case letter"),
        ("to_uppercase", 0) => (&["to_string"], "has a lower-case letter"),
        ("to_ascii_lowercase", 0) => (&["to_owned"], "has an upper-case letter"),
        ("to_ascii_uppercase", 0) => (&["to_owned"], "has a lower-case letter"),
        ("skip", 1) => (&["take"], "has an item"),
        ("take", 1) => (&["skip"], "has an item"),
        ("skip_while", 1) => (&["take_while"], "has an item"),
        ("take_while", 1) => (&["skip_while"], "has an item"),
        ("floor", 0) => (&["ceil"], "is not a whole number"),
        ("ceil", 0) => (&["floor"], "is not a whole number"),
        ("pop_front", 0) => (&["pop_back"], "has several items"),
        ("pop_back", 0) => (&["pop_front"], "has several items"),
        ("push_front", 1) => (&["push_back"], "has an item already"),
        ("push_back", 1) => (&["push_front"], "has an item already"),
        _ => return Vec::new(),
    };
    let (whole, is_declared) = (range_of(expr), |name: &str| !around.declarations.functions(name).is_empty());
    let changes_the_type = name.starts_with("skip") || name.starts_with("take");
    let ends_temporaries_early = around.has_a_lasting_input(call.args.iter().chain([&*call.receiver]), &whole);
    let swap = |new: &&str| {
        let edit = replace(span_of(&call.method), *new);
        let change = Change::new(Operator::Method, format!("replace {name} with {new}"), whole.clone(), edit)
            .differing_when(Case::That(range_of(&call.receiver), when))
            .copied_if(changes_the_type || ends_temporaries_early);
        // These methods can change their receiver, so an equal result does not prove equal behaviour.
        let has_an_effect = name.ends_with("_front") || name.ends_with("_back") || name.ends_with("_mut");
        change.unobserved_if(has_an_effect || changes_the_type)
    };
    others.iter().filter(|new| is_declared(new) || !is_declared(&name)).map(swap).collect()
}
