//! Runs the rounds of a search on all cores, and then checks which mutants each of the best inputs kills.

use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;

use super::driver::Runners;
use super::scenario::{Calls, Scenario, in_full};
use super::search::{Choice, Search, choose};
use super::trial::{Batch, Mishap, OUT_OF_STEPS, PANIC, Target, Tried};
use super::write::statements;
use crate::error::Result;

/// A timed search runs this many rounds even if every survivor already has a test, so that the proven no-ops are tried
/// too.
const FEWEST_ROUNDS: usize = 10;
const MOST_LAST_SHRINKS: usize = 150;

/// When a search ends.
#[derive(Clone, Copy)]
pub enum Extent {
    Until(Instant),
    Rounds(usize),
}

/// An input on which the original hangs, or panics although its documentation mentions no panic.
pub struct PossibleBug {
    pub code: String,
    /// The panic's location and message, or `None` if the original hangs.
    pub panic: Option<String>,
}

/// Runs rounds of the search until `extent` is reached. `on_round` returns whether more rounds are wanted. Only a
/// complete round counts, so an interrupt leaves the same state as a search with fewer rounds.
pub fn explore(
    search: &mut Search,
    runners: &Runners,
    calls: &Calls,
    extent: Extent,
    on_round: &mut dyn FnMut(&Search) -> bool,
) -> Result<()> {
    let mut is_wanted = true;
    while match extent {
        Extent::Until(deadline) => Instant::now() < deadline && (is_wanted || search.rounds < FEWEST_ROUNDS),
        Extent::Rounds(rounds) => search.rounds < rounds,
    } {
        let batches = [search.exploring(), search.shrinking()].into_iter().flatten().collect_vec();
        if !round(search, &batches, runners, calls)? {
            break;
        }
        search.rounds += 1;
        is_wanted = on_round(search);
    }
    Ok(())
}

/// Runs further rounds that only simplify the inputs found so far, until none gets simpler or the limit is reached.
pub fn shrink(search: &mut Search, runners: &Runners, calls: &Calls) -> Result<()> {
    for _ in 0..MOST_LAST_SHRINKS {
        let batches = search.shrinking();
        if !round(search, &batches, runners, calls)? {
            break;
        }
    }
    Ok(())
}

/// Picks the inputs that become tests.
pub fn pick(search: &Search, targets: &[Target], runners: &Runners, calls: &Calls) -> Result<Vec<Choice>> {
    let kills = search.progress.iter().filter_map(|(&mutant, progress)| Some((mutant, progress.best.clone()?)));
    let kills = kills.sorted_by_key(|(_, kill)| kill.scenario.runner(calls)).collect_vec();
    // A mutant that ends its process would hide the results of the mutants that run after it.
    let is_tame = |it: &&Target| search.progress[&it.mutant].mishaps() == 0;
    let batches = search.in_batches(
        kills.iter().map(|it| (it.1.scenario.clone(), None)).collect(),
        &targets.iter().filter(is_tame).copied().collect_vec(),
        true,
    );
    let tried = run(&batches, runners, calls)?.into_iter().flatten();
    Ok(choose(kills.into_iter().zip(tried).map(|((mutant, kill), tried)| (mutant, kill, tried)).collect()))
}

/// Returns the suspect inputs that still panic or hang in a fresh process, in which no mutant has run.
pub fn possible_bugs(search: &Search, runners: &Runners, calls: &Calls) -> Result<Vec<PossibleBug>> {
    let batch = |it: &Scenario| Batch {
        runner: it.runner(calls),
        targets: Vec::new(),
        inputs: vec![(it.clone(), None)],
        is_detailed: false,
    };
    let tried = run(&search.suspects.values().map(batch).collect_vec(), runners, calls)?.into_iter().flatten();
    let bug = |(scenario, Tried { seen, mishap, .. }): (&Scenario, Tried)| {
        // The generated driver may itself panic while it builds an argument, which is no bug of the library.
        let panic = seen.last().and_then(|seen| seen.strip_prefix(PANIC)).filter(|it| !it.contains("calls_of_"));
        let has_hung = mishap == Some((None, Mishap::Hang)) && seen.last().is_none_or(|seen| seen != OUT_OF_STEPS);
        let code = in_full(&statements(scenario, (&[], "!"), calls).join("\n"));
        (panic.is_some() || has_hung).then(|| PossibleBug { code, panic: panic.map(without_column) })
    };
    Ok(search.suspects.values().zip(tried).filter_map(bug).collect())
}

/// Removes the column from a panic's location, since a column in woven code does not match the user's source.
fn without_column(panic: &str) -> String {
    let (place, message) = panic.split_once(": ").unwrap_or((panic, ""));
    format!("{}: {message}", place.rsplit_once(':').map_or(place, |it| it.0))
}

/// Runs the batches and passes their results to the search. Returns whether there was any batch.
fn round(search: &mut Search, batches: &[Batch], runners: &Runners, calls: &Calls) -> Result<bool> {
    batches.iter().zip(run(batches, runners, calls)?).for_each(|(batch, tried)| search.learn(batch, tried));
    Ok(!batches.is_empty())
}

fn run(batches: &[Batch], runners: &Runners, calls: &Calls) -> Result<Vec<Vec<Tried>>> {
    batches.par_iter().with_max_len(1).map(|batch| runners.run(batch, calls)).collect()
}
