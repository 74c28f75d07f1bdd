//! Takes the mutants through the three builds and the prover, until each has a verdict or the run must stop.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::events::{Event as Told, Events, Step, Timer};
use super::forecast::Forecast;
use super::project::Project;
use super::proofs;
use super::purpose::Purpose;
use super::woven::ready_for_tests;
use crate::build::{Cargo, Emitter, Wanted, build_switched};
use crate::config::Tolerance;
use crate::describe::Words;
use crate::error::Result;
use crate::exec::threads;
use crate::explain::{Survivor, sketch};
use crate::ids::MutantId;
use crate::prove::{Conclusion, Counterexample};
use crate::report::Mutant;
use crate::results::{Build, Claim, Event, Results, Stage, State};
use crate::testing::{MutantRunner, Place, Queue, StopCondition};
use crate::weave::{Detour, Route};

/// The survey first pauses after this long plus `BUILDS_IN_THE_FIRST_WAVE` times its compile time. The interval then
/// doubles each time. Pausing makes the first survivors known early, but each pause costs an exact build.
const FIRST_WAVE: Duration = Duration::from_secs(5);
const BUILDS_IN_THE_FIRST_WAVE: u32 = 15;
const LONGEST_WAVE: Duration = Duration::from_secs(24 * 3600);
/// The remaining time is estimated at most this often, because an estimate visits every mutant.
const BETWEEN_FORECASTS: Duration = Duration::from_secs(1);
/// Under a budget, the survey pauses at the latest after this share of the remaining time.
const SHARE_OF_THE_SURVEY: f64 = 0.6;

pub struct Judging<'a> {
    pub project: &'a Project<'a>,
    pub purpose: &'a Purpose<'a>,
    pub cargo: &'a Cargo<'a>,
    pub runner: &'a MutantRunner<'a>,
    pub results: &'a Results,
}

impl Judging<'_> {
    /// Judges the mutants, and adds to `counterexamples` the inputs on which the prover finds that a survivor differs
    /// from the original. The steps repeat after a pause of the survey, after a kill is retracted, to verify proofs, or
    /// if a mutant that would have stopped the run turns out not to survive.
    pub fn run(&self, timer: &mut Timer, counterexamples: &mut HashMap<MutantId, Counterexample>) -> Result<()> {
        let (results, must_die) = (self.results, self.not_accepted());
        let ending_the_run = if self.project.settings.pace.fail_fast { must_die.clone() } else { HashSet::new() };
        let stop = &StopCondition { must_die: ending_the_run, deadline: self.purpose.deadline };
        let (mut examined, events, tell_outlook) = (HashSet::new(), timer.events, self.outlook(timer.events));
        let survey = self.runner.survey;
        let mut wave = FIRST_WAVE + survey.switched.time_to_compile(survey.options.jobs) * BUILDS_IN_THE_FIRST_WAVE;
        loop {
            let time_left = stop.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let pause = Instant::now() + time_left.map_or(wave, |left| wave.min(left.mul_f64(SHARE_OF_THE_SURVEY)));
            wave = wave.saturating_mul(2).min(LONGEST_WAVE);
            for (step, build) in
                [(Step::Judge, Build::Survey), (Step::Clear, Build::Exact), (Step::Rebuild, Build::Own)]
            {
                let mutants = results.awaiting(build);
                timer.step(step, mutants.len(), |tick| {
                    let tick = &|| {
                        tell_outlook();
                        tick()
                    };
                    let queue =
                        Queue { runner: self.runner, stop, pause: (build == Build::Survey).then_some(pause), tick };
                    match build {
                        Build::Survey => queue.work_through(&mutants, Place::Survey),
                        Build::Exact => self.clear(&queue, mutants),
                        Build::Own => queue.work_through(&mutants, Place::OwnBuilds),
                    }
                })?;
            }
            // In a retest, the prover has already failed to prove each survivor a no-op.
            let proves = !self.purpose.only_checks && self.purpose.retest.is_none();
            let mut new = results.matching(|state| state.survival().is_some());
            new.retain(|&survivor| examined.insert(survivor));
            let unproven = if proves { &new[..] } else { &[] };
            counterexamples.extend(timer.step(Step::Prove, unproven.len(), |_| self.prove(unproven))?);
            let has_a_survivor = results.survivors().iter().any(|survivor| stop.stops_at(survivor.0));
            let goes_on = !(results.is_complete() || stop.is_due() || has_a_survivor);
            new.retain(|survivor| must_die.contains(survivor));
            self.announce(&new, counterexamples, &|mutant, source| events(Told::Survived { mutant, source, goes_on }));
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// Calls `tell` for each of these mutants that is still a survivor, with the explanation that needs no further run.
    fn announce(
        &self,
        mutants: &[MutantId],
        counterexamples: &HashMap<MutantId, Counterexample>,
        tell: &dyn Fn(&Mutant, &str),
    ) {
        let (catalog, MutantRunner { survey, baseline, .. }) = (&self.project.source.catalog, self.runner);
        let survivor = |&mutant: &MutantId| {
            let passes = self.results.state(mutant).survival()?.clone();
            Some(Survivor { mutant, passes, counterexample: counterexamples.get(&mutant).cloned() })
        };
        let words = Words { catalog, test_name: &|test| &baseline.tests[test].test.name };
        for (id, sketch) in sketch(catalog, &survey.switched.plan, baseline, mutants.iter().filter_map(survivor)) {
            tell(&words.survivor(id, &sketch), &catalog.files[catalog.mutants[id].file].text);
        }
    }

    /// Returns a callback that reports the number of survivors and the remaining time, at most once per
    /// `BETWEEN_FORECASTS`.
    fn outlook<'b>(&'b self, events: Events<'b>) -> impl Fn() + Sync + 'b {
        let (started, mutants) =
            (Instant::now(), self.results.matching(|it| matches!(it.stage, Stage::Queued(..))).len());
        let last_told = Mutex::new(started);
        move || {
            let Some(mut last) = last_told.try_lock().ok().filter(|last| last.elapsed() >= BETWEEN_FORECASTS) else {
                return;
            };
            let survivors = self.results.matching(|state| state.survival().is_some()).len();
            events(Told::Outlook { survivors, time_left: self.forecast().time_left(started.elapsed(), mutants) });
            *last = Instant::now();
        }
    }

    /// Tests the real text of these mutants, in an exact build where one is needed. The survey build already holds the
    /// real text of twinned constants, and in a small run that of every mutant, but it is never optimised.
    fn clear(&self, queue: &Queue, mut mutants: Vec<MutantId>) -> Result<()> {
        let (survey, catalog) = (self.runner.survey, &self.project.source.catalog);
        // Suspected runaways are slow and seldom survive, so they come last.
        mutants.sort_by_cached_key(
            |&id| matches!(self.results.state(id).stage, Stage::Queued(_, it) if !it.suspects.is_empty()),
        );
        let (plan, is_optimised) = (&survey.switched.plan, self.forecast().pays_to_optimise(&mutants));
        let needs_a_build = is_optimised || mutants.iter().any(|&id| !plan.has_real_text(catalog, id));
        let stays = |id: &mut MutantId| !needs_a_build || !is_optimised && plan.routes[*id] == Route::Twinned;
        queue.work_through(&Vec::from_iter(mutants.extract_if(.., stays)), Place::Exact(survey))?;
        while !mutants.is_empty() && !queue.stop.is_due() {
            let exact = plan.exact(catalog, &mutants);
            let batch = Vec::from_iter(mutants.extract_if(.., |id| exact.routes[*id] != Route::Off));
            let tests = || batch.iter().flat_map(|&id| self.runner.baseline.reaching(plan.switch_of_copy(catalog, id)));
            let has_doctests = tests().any(|test| self.runner.baseline.tests[test].test.is_built_by_rustdoc());
            let optimised_tests = is_optimised.then(|| self.forecast().binaries_that_compute(&batch));
            let mut directory = self.project.work.exact_dir(optimised_tests.as_ref())?;
            let mut switched = build_switched(catalog, (exact, Wanted { has_doctests }), self.cargo, &mut directory)?;
            let runs_as_a_whole = self.runner.baseline.tests.iter().any(|it| it.test.builds_for_itself());
            ready_for_tests(
                self.project,
                (&mut switched, &mut directory),
                (self.cargo, survey.workers),
                runs_as_a_whole,
            )?;
            queue.work_through(&batch, Place::Exact(&survey.for_another_build(&switched, directory)?))?;
        }
        Ok(())
    }

    fn forecast(&self) -> Forecast<'_> {
        Forecast { catalog: &self.project.source.catalog, runner: self.runner, results: self.results }
    }

    fn prove(&self, survivors: &[MutantId]) -> Result<Vec<(MutantId, Counterexample)>> {
        let (Project { settings, source, work, .. }, switched) = (self.project, self.runner.survey.switched);
        let (emitter, threads) =
            (Emitter::new(work, self.cargo.pool, switched.longest_build), threads(settings.exec.jobs)?);
        let conclusions =
            proofs::of_survivors(&source.catalog, switched, emitter, threads, survivors, settings.proof_depth)?;
        let mut counterexamples = Vec::new();
        for (&survivor, conclusion) in survivors.iter().zip(conclusions) {
            match conclusion {
                Conclusion::NoOp(proof) => self.results.apply(survivor, Event::Proved(Claim::NoOp(proof)))?,
                Conclusion::Differs(values) => counterexamples.push((survivor, values)),
                Conclusion::Unknown => {}
            }
        }
        // A copy could hide a difference that the proof has missed.
        let is_unverified =
            |state: &State| matches!(state.stage, Stage::Decided(Build::Exact, _)) && state.no_op().is_some();
        for mutant in self.results.matching(|state| settings.verifies_proofs && is_unverified(state)) {
            self.results.apply(mutant, Event::NeedsOwnBuild(Detour::VerifiesItsProof))?;
        }
        Ok(counterexamples)
    }

    fn not_accepted(&self) -> HashSet<MutantId> {
        let Project { settings, source, .. } = self.project;
        let Tolerance { accepted, backlog, rules, .. } = &settings.tolerance;
        let accepted: HashSet<_> = accepted.iter().chain(backlog).map(|acceptance| &acceptance.id).collect();
        let mutants = source.catalog.mutants.iter_enumerated();
        let mutants = mutants.filter(|(_, mutant)| mutant.rule.is_none_or(|rule| !rules.contains(&rule)));
        mutants.filter(|(_, mutant)| !accepted.contains(&mutant.stored_id)).map(|(id, _)| id).collect()
    }
}
