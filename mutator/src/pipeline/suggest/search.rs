//! Runs the search in the sandbox, within its budget.

use std::time::Instant;

use super::Context;
use crate::describe::{Found, Searched};
use crate::error::Result;
use crate::exec::{Workers, threads};
use crate::os::{again_after_an_interrupt, until_an_interrupt};
use crate::pipeline::events::{Event, Events};
use crate::suggest::{self, Choice, Extent, Hints, Runner, Runners, Search, Subjects};

/// The search explores for this share of the budget. The rest is for shrinking the inputs that were found last.
const EXPLORING_SHARE: f64 = 0.92;

/// Returns the inputs that will become tests, and records in `found` how far each target was searched.
pub fn search(
    context: &Context,
    subjects: &Subjects,
    hints: Hints,
    events: Events,
    found: &mut Found,
) -> Result<Vec<Choice>> {
    let Context { project, options, targets, cargo, directory, .. } = *context;
    let (catalog, calls, jobs) = (&project.source.catalog, &subjects.calls, project.settings.exec.jobs);
    let (probes, survivors) = (catalog.probes.len(), context.survivors());
    let workers = &Workers::new(cargo.pool, project.work.folder(), probes, jobs);
    let private = project.work.snapshot.ignored.iter().map(|path| directory.root().join(path)).collect();
    let runners = &Runners { all: &subjects.runners, workers, private, probes };
    let paces = subjects.runners.iter().map(Runner::pace).collect();
    let mut search = Search::new(catalog, calls, targets, paces, hints, options.seed);
    let deadline = Instant::now() + options.budget.mul_f64(EXPLORING_SHARE);
    let extent = options.rounds.map_or(Extent::Until(deadline), Extent::Rounds);
    let mut goes_on = |search: &Search| {
        let killed = survivors.iter().filter(|id| search.progress[id].best.is_some()).count();
        events(Event::Searched { inputs: search.inputs, killed, survivors: survivors.len() });
        search.open_targets().iter().any(|target| survivors.contains(&target.mutant))
    };
    // There is one thread more than there are jobs, because an input that blocks does not use a core.
    let (bugs, chosen) = threads(jobs + 1)?.install(|| {
        until_an_interrupt(suggest::explore(&mut search, runners, calls, extent, &mut goes_on))?;
        until_an_interrupt(suggest::shrink(&mut search, runners, calls))?;
        again_after_an_interrupt(|| {
            Ok((suggest::possible_bugs(&search, runners, calls)?, suggest::pick(&search, targets, runners, calls)?))
        })
    })?;

    let searched = |target: &suggest::Target| {
        let progress = &search.progress[&target.mutant];
        let (changed, was_told_apart) = (target.observer.map(|_| progress.changed), progress.best.is_some());
        let (reached, has_differed) = (progress.reached, progress.has_differed);
        let is_likely_equivalent = suggest::is_likely_equivalent(catalog, target, (targets, &search.progress));
        (target.mutant, Searched { reached, changed, was_told_apart, has_differed, is_likely_equivalent })
    };
    found.searched = targets.iter().map(searched).collect();
    found.bugs = bugs.into_iter().map(|bug| (bug.code, bug.panic)).collect();
    found.reaching_outside = search.reached_outside.iter().map(|&call| calls[call].name.clone()).collect();
    (found.rounds, found.inputs) = (search.rounds, search.inputs);
    (found.unbuilt, found.failed) = (subjects.unbuilt.clone(), subjects.failed.clone());
    Ok(chosen)
}
