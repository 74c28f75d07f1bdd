//! A run, from a workspace to a report. `judge_all` lists its steps; each has a module of its own in the crate.

mod docket;
mod progress;
mod proofs;
mod verdicts;

use std::fs;

pub use docket::Docket;
pub use progress::Progress;

use crate::baseline::Baseline;
use crate::build::build_switched;
use crate::error::{Error, Result};
use crate::explain::{explain, traffic};
use crate::judge::{Arena, Court, Stage, Turns};
use crate::report::Report;
use crate::sandbox::Pool;
use crate::settings::{Engine, Settings};
use crate::suite::{Executables, Suite};
use crate::weave::Plan;
use verdicts::Ledger;

/// What a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Each mutant's first objection is enough.
    Verdicts,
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

pub fn run(settings: &Settings, purpose: Purpose) -> Result<Finished> {
    fs::create_dir_all(&settings.output)
        .map_err(|cause| Error::bad_input(format!("cannot write in {}: {cause}", settings.output)))?;
    let mut progress = Progress::new();
    let docket = progress.step("discover", 0, |_| Docket::draw_up(settings));
    let mut ledger = Ledger::new(settings, &docket);
    let failure = judge_all(settings, purpose, &docket, &mut ledger, &mut progress).err();
    let controls = std::mem::take(&mut ledger.controls);
    Ok(Finished { report: ledger.report(progress.finish(), failure.as_ref()), failure, controls })
}

fn judge_all(
    settings: &Settings,
    purpose: Purpose,
    docket: &Docket,
    ledger: &mut Ledger,
    progress: &mut Progress,
) -> Result<()> {
    let catalog = &docket.catalog;
    let (wanted, request) = settings.judges()?;
    docket.check_not_empty(settings)?;
    let workshop = docket.workshop(settings)?;
    let (pool, turns) = (Pool::new(&workshop.slots_folder(), catalog.probes.len()), Turns::new(settings.jobs));

    // Weave and build. Proofs need no build, so they run beside it.
    let plan = Plan::new(catalog, &docket.chosen);
    let (mut lane, switched, proofs) = progress.step("build", 0, |count| {
        let proving = || proofs::by_reasoning(docket);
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
    let queues = ledger.after_build(&switched, proofs, pool.isolates())?;

    // A tool builds for itself, and must find the woven source when it does.
    lane.set_shown(wanted.tool.is_some())?;
    let at =
        Executables { request: &request, lane: &lane, built: &switched.built, doctests: &switched.doctests.runnable };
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
    let baseline =
        progress.step("baseline", suite.judges.len(), |count| Baseline::measure(suite, &arena, &|| count.tick()))?;

    let court = Court::new(&arena, &baseline, purpose == Purpose::Controls);
    let judged = (|| {
        let findings = &ledger.findings;
        progress.step("judge", queues.switched.len(), |count| {
            court.judge_switched(&queues.switched, findings, &|| count.tick())
        })?;
        let rebuilt = ledger.needing_a_build(&queues, &baseline);
        let every_judge = settings.engine == Engine::Rebuild;
        progress.step("rebuild", rebuilt.len(), |count| {
            court.judge_rebuilt(&rebuilt, every_judge, &ledger.findings, &|| count.tick())
        })
    })();
    ledger.after_judging(&baseline, &court, traffic(catalog, &switched.plan, &baseline));
    judged?;

    let survivors = ledger.survivors();
    let proven = progress.step("prove", survivors.len(), |_| proofs::on_survivors(settings, &arena, &survivors))?;
    ledger.add_proofs(&survivors, proven);
    progress.step("explain", survivors.len(), |_| {
        let survivors = ledger.survivors();
        let passes = ledger.passes(&survivors);
        let survivals =
            explain(catalog, &switched.plan, &baseline, &court, &proofs::with_witnesses(catalog, &survivors, &passes))?;
        ledger.survivals.extend(survivors.into_iter().zip(survivals));
        Ok(())
    })
}

/// Runs `second` on a thread of its own.
fn beside<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
