//! Tests one mutant in one build, and tells the state machine what came of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::bench::{Bench, PlainEvent};
use super::choice::{Binaries, binaries};
use super::confirm::Side;
use super::health::TestHealth;
use super::plain_tests::PlainTests;
use super::ranking::Ranker;
use super::sandboxed::Sandboxes;
use super::sequence::{Catch, Findings, Sequence};
use super::trial::Trial;
use super::vouching::{Ledger, Witness};
use crate::baseline::Baseline;
use crate::error::Result;
use crate::exec::{BuildOutcome, Diff, Executor, Instructions, Isolation, Patience, PlainBuild, Version};
use crate::ids::{MutantId, ProbeId, TestId};
use crate::mutate::Catalog;
use crate::results::{Build, Event, Evidence, MutantResult, Results, Stage};
use crate::source::Edit;
use crate::weave::{Detour, Route};

pub struct MutantRunner<'a> {
    pub health: TestHealth,
    pub survey: &'a Executor<'a>,
    pub baseline: &'a Baseline,
    pub(super) results: &'a Results,
    pub(super) catalog: &'a Catalog,
    pub(super) options: RunOptions<'a>,
    pub(super) ranking: Ranker<'a>,
    pub(super) binaries: Binaries<'a>,
    pub(super) sandboxes: Sandboxes<'a>,
    pub(super) ledger: Ledger,
}

pub struct RunOptions<'a> {
    pub plain_tests: PlainTests<'a>,
    /// The test that killed a mutant in an earlier run goes first.
    pub last_killers: HashMap<MutantId, TestId>,
    /// Every test runs, not only those up to the first that catches the mutant.
    pub is_exhaustive: bool,
    /// In a plain build, reach only orders the tests and leaves none out.
    pub ignores_reach: bool,
    /// Each mutant has been built and has survived before, so one that no test reaches needs no build.
    pub have_survived: bool,
    pub on_plain_event: Option<&'a (dyn Fn(PlainEvent) + Sync)>,
}

impl<'a> MutantRunner<'a> {
    pub fn new(
        catalog: &'a Catalog,
        survey: &'a Executor<'a>,
        baseline: &'a Baseline,
        results: &'a Results,
        options: RunOptions<'a>,
    ) -> Self {
        Self {
            health: TestHealth::new(baseline),
            survey,
            baseline,
            results,
            catalog,
            options,
            ranking: Ranker::new(catalog, baseline),
            binaries: binaries(baseline),
            sandboxes: Sandboxes::new(baseline, survey.workers.pool),
            ledger: Ledger::default(),
        }
    }

    pub(super) fn test_in_the_survey(&self, mutant: MutantId) -> Result<()> {
        let (plan, needed) = (&self.survey.switched.plan, self.needed_tests(mutant, Build::Survey));
        let (site, watched) = (plan.switch(self.catalog, mutant), Vec::from_iter(plan.observer(self.catalog, mutant)));
        let instructions = Instructions { site, version: Version::Mutant(mutant), watched, ..Instructions::default() };
        let trials = needed.iter().map(|&test| Trial::alone(self.baseline, test)).collect();
        let found = self.test(mutant, trials, &mut Bench::Woven(self.survey, instructions))?;
        let is_quick = found.suspects.is_empty() && !needed.iter().any(|&test| self.baseline.tests[test].is_long());
        let copy = site.filter(|_| plan.is_switched_to_a_copy(self.catalog, mutant));
        self.record(mutant, (Build::Survey, copy), &needed, found)?;
        // What is slow waits, since an optimised build may pay for it.
        let can_be_cleared =
            is_quick && plan.has_real_text(self.catalog, mutant) && self.results.state(mutant).awaits(Build::Exact);
        if can_be_cleared { self.test_real_text(mutant, self.survey) } else { Ok(()) }
    }

    /// `exact` is the survey build itself, if that holds the mutant's real text.
    pub(super) fn test_real_text(&self, mutant: MutantId, exact: &Executor) -> Result<()> {
        let (plan, needed) = (&exact.switched.plan, self.needed_tests(mutant, Build::Exact));
        let site = Some(plan.switch_of_copy(self.catalog, mutant));
        let event = match &plan.routes[mutant] {
            Route::Unviable(why) => Event::BuildEnded(MutantResult::Unviable(why.clone())),
            Route::Rebuild => Event::NeedsOwnBuild(plan.routes.detour(mutant).unwrap_or(Detour::CannotBeCopied)),
            _ => {
                let instructions = Instructions { site, version: Version::Mutant(mutant), ..Instructions::default() };
                let mut trials = self.trials_to_clear(mutant, &needed, &self.evidence(mutant));
                // The survey has run each test alone against this very copy.
                if self.survey.switched.plan.switch(self.catalog, mutant) == site {
                    let passed: HashSet<_> = self.evidence(mutant).passes.iter().map(|pass| pass.0).collect();
                    trials.retain(|trial| !trial.is_one_test() || !passed.contains(&trial.tests[0]));
                }
                let found = self.test(mutant, trials, &mut Bench::Woven(exact, instructions))?;
                match found.catches.first().map(|catch| &catch.result) {
                    None if found.lacks_a_test => Event::NeedsOwnBuild(Detour::TestNeedsAPlainBuild),
                    Some(MutantResult::Killed(..)) if exact.switched.is_optimised => {
                        Event::NeedsOwnBuild(Detour::FailsInOptimisedCode)
                    }
                    _ => return self.record(mutant, (Build::Exact, site), &needed, found),
                }
            }
        };
        self.results.apply(mutant, event)
    }

    pub(super) fn test_own_build(&self, mutant: MutantId, plain: &mut PlainBuild) -> Result<()> {
        let (needed, mut reading_the_source) = (self.needed_tests(mutant, Build::Own), Vec::new());
        if needed.is_empty() && self.options.have_survived {
            return self.record(mutant, (Build::Own, None), &needed, Findings::default());
        }
        loop {
            let result = match plain.build_edit(self.diff(mutant))? {
                BuildOutcome::Built => None,
                BuildOutcome::Rejected(failure) => {
                    self.tell(PlainEvent::DoesNotBuild(&failure));
                    Some(MutantResult::Unviable(failure.rejection()))
                }
                BuildOutcome::BrokeDown(failure) => Some(MutantResult::BuildBrokeDown(failure.cause())),
                BuildOutcome::Stopped(limit) => Some(MutantResult::BuildRunaway(limit)),
                BuildOutcome::Refused(refusal) => Some(MutantResult::Refused(None, refusal)),
            };
            if let Some(result) = result {
                return self.results.apply(mutant, Event::BuildEnded(result));
            }
            let trials = self.trials_to_clear(mutant, &needed, &self.evidence(mutant)).into_iter();
            let trials = trials.filter_map(|trial| trial.without(self.baseline, &reading_the_source)).collect();
            let found = self.test(mutant, trials, &mut Bench::Plain(plain))?;
            match found.catches.first().map(|catch| catch.killer.test) {
                Some(killer) if self.fails_on_any_edit(plain, killer, mutant)? => reading_the_source.push(killer),
                _ => return self.record(mutant, (Build::Own, None), &needed, found),
            }
        }
    }

    /// Runs the witness with no mutant on. `bench` is the build in which its kills were made.
    pub(super) fn vouch(&self, witness: &Witness, mutants: &[MutantId], bench: &mut Bench) -> Result<()> {
        let (trial, killer) = (&Trial::together(self.baseline, witness.tests.clone()), witness.killer);
        let run = self.run(bench, trial, self.health.reliability(&trial.tests).isolation(), Patience::Full)?;
        let event = match witness.copy {
            _ if run.is_none_or(|run| trial.measured.test.passes(&run.outcome)) => Event::Vouched,
            Some(_) => Event::NeedsOwnBuild(Detour::TestNoticesTheCopy),
            None => {
                self.health.demote(killer.test, killer.reliability.lower(), self.results).map(|()| Event::Retracted)?
            }
        };
        mutants.iter().try_for_each(|&mutant| self.results.apply(mutant, event.clone()))
    }

    fn test(&self, mutant: MutantId, trials: Vec<Trial<'a>>, bench: &mut Bench) -> Result<Findings<'a>> {
        let (state, so_far) = (self.results.state(mutant), self.evidence(mutant));
        let mut original = Bench::Woven(self.survey, Instructions::default());
        let sequence = Sequence {
            baseline: self.baseline,
            health: &self.health,
            results: self.results,
            is_exhaustive: self.options.is_exhaustive,
            // A plain build counts no steps.
            defers_runaways: state.awaits(Build::Survey)
                && state.cleared_in == Build::Exact
                && !self.options.is_exhaustive,
            suspects: &so_far.suspects,
        };
        sequence.run(trials, &mut |trial, side, isolation, patience| match side {
            Side::Mutant => self.run(bench, trial, isolation, patience),
            Side::Original => self.run(&mut original, trial, isolation, patience),
        })
    }

    /// `copy` is the switch, if the mutant has run as a copy that a test might tell from the original.
    fn record(
        &self,
        mutant: MutantId,
        (build, copy): (Build, Option<ProbeId>),
        needed: &[TestId],
        Findings { catches, passes, doubt, suspects, .. }: Findings<'a>,
    ) -> Result<()> {
        self.ranking.learn(mutant, catches.iter().map(|catch| catch.killer.test), passes.iter().map(|pass| pass.0));
        let is_the_only_one = catches.iter().all(|catch| catch.killer.test == catches[0].killer.test);
        let Some(Catch { result, killer, trial, is_vouched_for }) = catches.into_iter().next() else {
            // A survivor is explained by the tests that reach it, with what the survey has seen in each.
            let Evidence { passes: earlier, doubt: earlier_doubt, .. } = self.evidence(mutant);
            let mut unknown: HashSet<_> = needed.iter().copied().collect();
            unknown.retain(|&test| earlier.is_empty() || self.baseline.tests[test].job.is_some());
            let passes = earlier.iter().cloned().chain(passes).filter(|pass| unknown.remove(&pass.0)).collect();
            let evidence = Evidence { passes: Arc::new(passes), doubt: doubt.or(earlier_doubt), suspects };
            return self.results.apply(mutant, Event::Passed(evidence));
        };
        self.health.lock(killer.test).has_killed_alone |= is_the_only_one;
        self.results.apply(mutant, Event::Caught(result))?;
        if !matches!(self.results.state(mutant).stage, Stage::Caught(..)) || is_vouched_for && copy.is_none() {
            return self.results.apply(mutant, Event::Vouched);
        }
        let to_build =
            if trial.measured.job.is_none() { self.survey.switched.longest_build } else { Default::default() };
        let cost = trial.measured.wall + to_build;
        self.ledger.add(mutant, Witness { tests: trial.tests, killer, build, copy }, cost);
        Ok(())
    }

    fn evidence(&self, mutant: MutantId) -> Evidence {
        if let Stage::Queued(_, evidence) = self.results.state(mutant).stage { evidence } else { Evidence::default() }
    }

    fn diff(&self, id: MutantId) -> Diff<'a> {
        let (mutant, runs_in_the_build) =
            (&self.catalog.mutants[id], self.survey.switched.may_run_in_a_build(self.catalog, id));
        Diff { file: &self.catalog.files[mutant.file], edit: &mutant.edit, runs_in_the_build }
    }

    /// A test can hold its crate's source by `include_str!`. If it also fails with comments in place of the edit, its
    /// failure says nothing of this mutant.
    fn fails_on_any_edit(&self, plain: &mut PlainBuild, test: TestId, mutant: MutantId) -> Result<bool> {
        let (diff @ Diff { file, edit, .. }, trial) = (self.diff(mutant), Trial::alone(self.baseline, test));
        let range = edit.range.clone();
        let harmless = Edit { replacement: format!(" /**/ {} /**/ ", &file.text[range.clone()]), range };
        Ok(plain.embeds(&trial.measured.test, &edit.apply_keeping_lines(&file.text))
            && matches!(plain.build_edit(Diff { edit: &harmless, ..diff })?, BuildOutcome::Built)
            && self
                .run(&mut Bench::Plain(plain), &trial, Isolation::Full, Patience::Full)?
                .is_some_and(|run| !trial.measured.test.passes(&run.outcome)))
    }
}
