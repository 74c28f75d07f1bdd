//! A run, from a workspace to a report. `judge_all` lists its steps; each has a module of its own in the crate.

mod acceptances;
mod docket;
mod pace;
mod progress;
mod proofs;
#[cfg(test)]
mod tests;
mod verdicts;

use std::collections::HashMap;

pub use docket::Docket;
pub use pace::Budget;
pub use progress::Progress;

use crate::baseline::Baseline;
use crate::build::build_switched;
use crate::error::{Error, Result};
use crate::explain::{explain, traffic};
use crate::judge::{Arena, Court, Findings, Halt, Stage, Terms, Turns};
use crate::provenance;
use crate::report::{Folder, Report};
use crate::sandbox::Pool;
use crate::settings::{Engine, Settings};
use crate::suite::{Executables, Suite};
use crate::weave::Plan;
use verdicts::{Ledger, Queues};

const UNFINISHED: &str = "it is still running, or was killed";

/// What a run is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A report for this folder. `last_killers` gives, by id, the name of the judge to hear first.
    Report { folder: &'a Folder, last_killers: &'a HashMap<String, String>, budget: &'a Budget },
    /// The same, with nothing kept from an earlier run.
    Evidence(&'a Folder),
    /// Bare verdicts, with no proof or reason. Two controls are planted in the function of one of these mutants.
    Check { hosts: &'a [String] },
    /// Every judge is heard on every mutant.
    Controls,
}

/// A run that ends early still has a report, with the rest `pending`.
pub struct Finished {
    pub report: Report,
    pub failure: Option<Error>,
    /// By name, whether each control objected to some mutant.
    pub controls: Vec<(crate::controls::Control, bool)>,
}

struct Run<'a> {
    settings: &'a Settings,
    purpose: Purpose<'a>,
    docket: &'a Docket,
    findings: &'a Findings,
    halt: &'a Halt,
    ledger: Ledger<'a>,
    progress: Progress,
}

pub fn run(settings: &Settings, purpose: Purpose) -> Result<Finished> {
    let mut progress = Progress::new();
    let (docket, provenance) = progress.step("discover", 0, |_| {
        let mut docket = Docket::draw_up(settings);
        if let Purpose::Check { hosts } = purpose {
            docket.plant(hosts);
        }
        let provenance = provenance::take(settings, docket.source_paths());
        (docket, provenance)
    });
    let (docket, findings) = (&docket, &Findings::new(docket.chosen.len()));
    if let Some(folder) = purpose.folder() {
        let unfinished = Ledger::new(settings, docket, findings, provenance.clone());
        folder.begin(&unfinished.report(Vec::new(), Some(UNFINISHED.to_owned())))?;
    }
    let budget = if let Purpose::Report { budget, .. } = purpose { budget } else { &Budget::default() };
    let (halt, ledger) = (&budget.halt(settings, docket), Ledger::new(settings, docket, findings, provenance));
    let mut run = Run { settings, purpose, docket, findings, halt, ledger, progress };
    let failure = run.judge_all().err();
    let stopped = match &failure {
        Some(failure) if failure.is_interrupt() => budget.spent().or(Some(failure.to_string())),
        Some(failure) => Some(failure.to_string()),
        None if run.ledger.is_complete() => None,
        None => budget.spent().or(Some(pace::AT_THE_FIRST_SURVIVOR.to_owned())),
    };
    let controls = std::mem::take(&mut run.ledger.controls);
    Ok(Finished { report: run.ledger.report(run.progress.finish(), stopped), failure, controls })
}

impl Run<'_> {
    fn judge_all(&mut self) -> Result<()> {
        let Self { settings, purpose, docket, .. } = *self;
        let catalog = &docket.catalog;
        let (wanted, request) = settings.judges()?;
        if !docket.has_work(settings)? {
            return Ok(());
        }
        let workshop = docket.workshop(settings)?;
        if let Purpose::Evidence(_) = purpose {
            workshop.empty()?;
        }
        let (pool, turns) = (Pool::new(&workshop.slots_folder(), catalog.probes.len()), Turns::new(settings.jobs));

        // Weave and build. Proofs need no build, so they run beside it.
        let plan = Plan::new(catalog, &docket.chosen);
        let (mut lane, switched, proofs) = self.progress.step("build", 0, |count| {
            let proving = || if purpose.wants_reasons() { proofs::by_reasoning(docket) } else { Default::default() };
            let building = || {
                let mut lane = workshop.switched_lane()?;
                let mut switched =
                    build_switched(catalog, plan, &request, &wanted.test_args, (&workshop, &mut lane), &pool)?;
                switched.leave_to_the_compiler(catalog, &settings.workspace.used_by_the_compiler());
                Ok((lane, switched))
            };
            let (built, proofs): (Result<_>, _) = beside(building, proving);
            built.map(|(lane, switched)| {
                count.set(switched.rounds);
                (lane, switched, proofs)
            })
        })?;
        let queues = self.ledger.after_build(&switched, proofs, pool.isolates())?;

        // A tool builds for itself, and must find the woven source when it does.
        lane.set_shown(wanted.tool.is_some())?;
        let doctests = &switched.doctests.runnable;
        let at = Executables { request: &request, lane: &lane, built: &switched.built, doctests };
        let suite = Suite::list(&wanted, &at, &pool)?;
        lane.start_guarding()?;
        let arena = Arena {
            catalog,
            switched: &switched,
            stage: Stage::new(lane, &pool, &turns),
            request: &request,
            test_args: &wanted.test_args,
            workshop: &workshop,
            pool: &pool,
            turns: &turns,
            jobs: settings.jobs,
            timeout: settings.timeout,
        };
        let judges = suite.judges.len();
        let baseline =
            self.progress.step("baseline", judges, |count| Baseline::measure(suite, &arena, &|| count.tick()))?;

        let court = Court::new(&arena, &baseline, self.terms(&arena, &baseline)?);
        let judged = self.judge_and_prove(&queues, &arena, &baseline, &court);
        self.ledger.after_judging(&baseline, &court.panel, traffic(catalog, &switched.plan, &baseline));
        if !purpose.wants_reasons() || judged.as_ref().is_err_and(|failure| !failure.is_interrupt()) {
            return judged;
        }

        let survivors = self.ledger.survivors();
        let passes = self.ledger.passes(&survivors);
        let survivals = self.progress.step("explain", survivors.len(), |_| {
            explain(catalog, &switched.plan, &baseline, &court, &proofs::with_witnesses(catalog, &survivors, &passes))
        })?;
        self.ledger.survivals.extend(survivors.into_iter().zip(survivals));
        judged
    }

    /// It goes round again if the survivor that stopped it turns out to be a no-op.
    fn judge_and_prove(&mut self, queues: &Queues, arena: &Arena, baseline: &Baseline, court: &Court) -> Result<()> {
        let Self { settings, purpose, halt, ledger, progress, .. } = self;
        loop {
            let switched = &queues.switched;
            progress.step("judge", switched.len(), |count| court.judge_switched(switched, &|| count.tick()))?;
            let (rebuilt, every_judge) = (ledger.needing_a_build(queues, baseline), settings.engine == Engine::Rebuild);
            progress
                .step("rebuild", rebuilt.len(), |count| court.judge_rebuilt(&rebuilt, every_judge, &|| count.tick()))?;
            ledger.forget_the_half_judged(baseline);
            let survivors = if purpose.wants_reasons() { ledger.survivors() } else { Vec::new() };
            let proven =
                progress.step("prove", survivors.len(), |_| proofs::on_survivors(settings, arena, &survivors))?;
            ledger.add_proofs(&survivors, proven);
            if !halt.lift() || ledger.survivors().into_iter().any(|survivor| halt.ends_at(survivor)) {
                return Ok(());
            }
        }
    }
}

impl<'a> Run<'a> {
    /// Also opens the journal, which needs to know the judges.
    fn terms(&mut self, arena: &Arena, baseline: &Baseline) -> Result<Terms<'a>> {
        let mut killers = HashMap::new();
        if let Purpose::Report { folder, last_killers, .. } = self.purpose {
            let key = pace::journal_key(self.ledger.provenance(), self.docket, &arena.switched.built, baseline)?;
            self.ledger.note(pace::open_journal(self.findings, folder, &key, self.settings.pace.resume)?);
            let judges: HashMap<_, _> = baseline.judges.iter().map(|witness| &witness.judge.name).zip(0..).collect();
            let killer = |at: usize| Some((at, *judges.get(last_killers.get(&arena.catalog.mutants[at].id)?)?));
            killers.extend(self.docket.wanted().filter_map(killer));
        }
        let is_exhaustive = matches!(self.purpose, Purpose::Controls);
        Ok(Terms { findings: self.findings, halt: self.halt, last_killers: killers, is_exhaustive })
    }
}

impl<'a> Purpose<'a> {
    fn folder(self) -> Option<&'a Folder> {
        if let Self::Report { folder, .. } | Self::Evidence(folder) = self { Some(folder) } else { None }
    }

    fn wants_reasons(self) -> bool {
        !matches!(self, Self::Check { .. })
    }
}

/// Runs `second` on a thread of its own.
fn beside<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
