//! Takes the mutants through the three builds and the prover, until each has its verdict or the run is to stop.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::events::{Event as Told, Step, Timer};
use super::project::Project;
use super::proofs;
use super::purpose::Purpose;
use super::woven::ready_for_tests;
use crate::build::{Cargo, Emitter, Wanted, build_switched};
use crate::config::Tolerance;
use crate::error::Result;
use crate::exec::threads;
use crate::ids::MutantId;
use crate::prove::{Conclusion, Counterexample};
use crate::results::{Build, Claim, Event, Results, Stage, State};
use crate::testing::{MutantRunner, Place, Queue, StopCondition};
use crate::weave::{Detour, Route};

/// It takes about this long to confirm a runaway in code that is not optimised.
const COST_OF_A_RUNAWAY: Duration = Duration::from_millis(500);

/// The survey pauses after this long plus this many survey builds, and then after twice as long each time, so that the
/// first survivors are known early. Each pause costs an exact build.
const FIRST_WAVE: Duration = Duration::from_secs(30);
const BUILDS_IN_THE_FIRST_WAVE: u32 = 10;
const LONGEST_WAVE: Duration = Duration::from_secs(24 * 3600);
/// With a budget it pauses after this share of the time that is left.
const SHARE_OF_THE_SURVEY: f64 = 0.6;

pub struct Judging<'a> {
    pub project: &'a Project<'a>,
    pub purpose: &'a Purpose<'a>,
    pub cargo: &'a Cargo<'a>,
    pub runner: &'a MutantRunner<'a>,
    pub results: &'a Results,
}

impl Judging<'_> {
    /// Gives the inputs on which the prover has found a survivor to differ from the original. It goes round again after
    /// a pause, if a kill was taken back, to verify proofs, or if the survivor that would have stopped it has not survived after all.
    pub fn run(&self, timer: &mut Timer) -> Result<HashMap<MutantId, Counterexample>> {
        let (results, must_die) = (self.results, self.not_accepted());
        let ending_the_run = if self.project.settings.pace.fail_fast { must_die.clone() } else { HashSet::new() };
        let stop = &StopCondition { must_die: ending_the_run, deadline: self.purpose.deadline };
        let (mut examined, mut counterexamples) = (HashSet::new(), HashMap::new());
        let mut wave = FIRST_WAVE + self.runner.survey.switched.longest_build * BUILDS_IN_THE_FIRST_WAVE;
        loop {
            let time_left = stop.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let pause = Instant::now() + time_left.map_or(wave, |left| wave.min(left.mul_f64(SHARE_OF_THE_SURVEY)));
            wave = wave.saturating_mul(2).min(LONGEST_WAVE);
            for (step, build) in
                [(Step::Judge, Build::Survey), (Step::Clear, Build::Exact), (Step::Rebuild, Build::Own)]
            {
                let mutants = results.awaiting(build);
                timer.step(step, mutants.len(), |tick| {
                    let queue =
                        Queue { runner: self.runner, stop, pause: (build == Build::Survey).then_some(pause), tick };
                    match build {
                        Build::Survey => queue.work_through(&mutants, Place::Survey),
                        Build::Exact => self.clear(&queue, mutants),
                        Build::Own => queue.work_through(&mutants, Place::OwnBuilds),
                    }
                })?;
            }
            // In a retest each survivor has withstood the prover already.
            let proves = !self.purpose.only_checks && self.purpose.retest.is_none();
            let mut unproven = results.matching(|state| proves && state.survival().is_some());
            unproven.retain(|&survivor| examined.insert(survivor));
            counterexamples.extend(timer.step(Step::Prove, unproven.len(), |_| self.prove(&unproven))?);
            let has_a_survivor = results.survivors().iter().any(|survivor| stop.stops_at(survivor.0));
            if results.is_complete() || stop.is_due() || has_a_survivor {
                return Ok(counterexamples);
            }
            let is_a_finding = |&&id: &&MutantId| results.state(id).survival().is_some() && must_die.contains(&id);
            let names = unproven.iter().filter(is_a_finding).map(|&id| &self.project.source.catalog.mutants[id].name);
            names.for_each(|name| (timer.events)(Told::Survived(name)));
        }
    }

    /// Tests the real text of these mutants. Those of a small run, and those of constants, have it in the survey build.
    fn clear(&self, queue: &Queue, mut mutants: Vec<MutantId>) -> Result<()> {
        let (survey, catalog) = (self.runner.survey, &self.project.source.catalog);
        let (plan, is_optimised) = (&survey.switched.plan, self.pays_to_optimise(&mutants));
        let needs_a_build = is_optimised || mutants.iter().any(|&id| !plan.has_real_text(catalog, id));
        let stays = |id: &mut MutantId| !needs_a_build || plan.routes[*id] == Route::Twinned;
        queue.work_through(&Vec::from_iter(mutants.extract_if(.., stays)), Place::Exact(survey))?;
        while !mutants.is_empty() && !queue.stop.is_due() {
            let exact = plan.exact(catalog, &mutants);
            let batch = Vec::from_iter(mutants.extract_if(.., |id| exact.routes[*id] != Route::Off));
            let tests = || batch.iter().flat_map(|&id| self.runner.baseline.reaching(plan.switch_of_copy(catalog, id)));
            let has_doctests = tests().any(|test| self.runner.baseline.tests[test].test.is_built_by_rustdoc());
            let mut directory = self.project.work.exact_dir(is_optimised)?;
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

    /// An optimised build takes up to about as long again as the survey build did, and saves most of the time in long
    /// tests and runaways.
    fn pays_to_optimise(&self, mutants: &[MutantId]) -> bool {
        let (MutantRunner { survey, baseline, .. }, mut slow) = (self.runner, Duration::ZERO);
        let catalog = &self.project.source.catalog;
        for &mutant in mutants {
            let Stage::Queued(_, so_far) = self.results.state(mutant).stage else { continue };
            let reaching =
                survey.switched.plan.switch(catalog, mutant).into_iter().flat_map(|it| baseline.reaching(it));
            let long = reaching.map(|test| &baseline.tests[test]).filter(|measured| measured.is_long());
            slow += match so_far.suspects.first().map(|&test| &baseline.tests[test]) {
                Some(test) if test.is_long() => COST_OF_A_RUNAWAY + test.wall * 50,
                Some(_) => COST_OF_A_RUNAWAY,
                None => long.map(|measured| measured.wall).sum(),
            };
        }
        let is_optimised_already = survey.switched.units.iter().any(|unit| unit.is_product() && unit.is_optimised());
        !is_optimised_already && slow / survey.options.jobs as u32 > survey.switched.longest_build * 3 / 2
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
