//! Decides whether a fruitless search is evidence that a mutant is equivalent to the original.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::search::Progress;
use super::trial::Target;
use crate::ids::MutantId;
use crate::mutate::{Catalog, Idiom, Operator};

/// At least this many inputs must have changed the mutated expression's value, or passed a deleted exit. As many must
/// have returned only values that can be compared.
const ENOUGH_INPUTS: u64 = 1000;
/// If fewer inputs than this have changed a mutant's value, the search has hardly tried the case in which it matters.
const FEW_CHANGES: u64 = 100;
/// A mutant in a function with one of these words may leak or free twice, and no result would show that.
const WORDS_OF_MEMORY: [&str; 7] = ["dealloc", "drop", "drop_in_place", "forget", "free", "realloc", "unsafe"];

/// `targets` are all targets of the search, and `progress` is what it found for each.
pub fn is_likely_equivalent(
    catalog: &Catalog,
    target: &Target,
    (targets, progress): (&[Target], &BTreeMap<MutantId, Progress>),
) -> bool {
    let (mutant, body) = (&catalog.mutants[target.mutant], &catalog.bodies[target.body]);
    let file = &catalog.files[body.file];
    let line = |it: &Target| file.line(catalog.mutants[it.mutant].node.start);
    let is_a_neighbour = |it: &&Target| it.body == target.body && line(it).abs_diff(line(target)) <= 1;
    // One operand of a condition may change on every input while the other masks it. A mutant of that other operand
    // then hardly ever changes a value, which shows that the inputs have missed a case.
    let shows_a_missed_case = |it: &Target| it.observer.is_some() && progress[&it.mutant].changed < FEW_CHANGES;
    let is_unkilled = |it: &&Target| progress[&it.mutant].best.is_none();
    let unkilled = || targets.iter().filter(is_a_neighbour).filter(is_unkilled);
    // If a condition can be forced either way to no effect, no input has made its branches matter.
    let forced = || unkilled().map(|it| &catalog.mutants[it.mutant]).filter(|it| it.operator == Operator::Condition);
    let has_a_missed_case = || unkilled().any(shows_a_missed_case) || !forced().map(|it| it.site).all_unique();
    let progress = &progress[&target.mutant];
    let changes = match target.observer {
        Some(_) => progress.changed,
        // Every input that reaches a deleted exit continues past it, and so behaves differently there.
        None if mutant.operator == Operator::Exit => progress.reached,
        // Without an observer, nothing shows that an input hit the boundary, or that a lost effect could have been
        // seen.
        None => 0,
    };
    let manages_memory =
        file.tokens_in(&body.range).iter().any(|token| WORDS_OF_MEMORY.contains(&&file.text[token.clone()]));
    // A computed number, such as `10 * 1024`, is often a limit, and nothing shows that an input came near it.
    let may_be_a_limit = matches!(mutant.idiom, Some(Idiom::Quantity(_)));
    !progress.has_differed
        && !may_be_a_limit
        && !manages_memory
        && progress.reached - progress.unreadable >= ENOUGH_INPUTS
        && changes >= ENOUGH_INPUTS
        && !has_a_missed_case()
}
