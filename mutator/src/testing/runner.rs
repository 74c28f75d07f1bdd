//! Tests one mutant in one build, and passes the result to the state machine.

use std::collections::HashSet;
use std::sync::Arc;

use super::bench::{Bench, PlainEvent, Starter};
use super::choice::{Chooser, Preferences};
use super::confirm::{AttemptEnding, Deferred, Side};
use super::health::TestHealth;
use super::sandboxed::Sandboxes;
use super::sequence::{Catch, Findings, Sequence};
use super::trial::Trial;
use super::vouching::{Ledger, Witness};
use crate::baseline::Baseline;
use crate::error::Result;
use crate::exec::{BuildOutcome, Diff, Executor, Instructions, Isolation, Patience, PlainBuild, Run, Version};
use crate::ids::{MutantId, ProbeId, TestId};
use crate::mutate::Catalog;
use crate::os::Limit;
use crate::results::{Build, Event, Evidence, MutantResult, Results, Stage};
use crate::source::Edit;
use crate::weave::{Detour, Route};

pub struct MutantRunner<'a> {
    pub survey: &'a Executor<'a>,
    pub baseline: &'a Baseline,
    pub(super) results: &'a Results,
    pub(super) ledger: Ledger,
    catalog: &'a Catalog,
    chooser: Chooser<'a>,
    starter: Starter<'a>,
    have_survived: bool,
}

pub struct RunOptions<'a> {
    pub preferences: Preferences<'a>,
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
        RunOptions { preferences, have_survived, on_plain_event }: RunOptions<'a>,
    ) -> Self {
        let chooser = Chooser::new((catalog, survey.switched, baseline), survey.options.jobs, preferences);
        let starter = Starter { survey, sandboxes: Sandboxes::new(baseline, survey.workers.pool), on_plain_event };
        Self { survey, baseline, results, ledger: Ledger::default(), catalog, chooser, starter, have_survived }
    }

    pub fn health(&self) -> &TestHealth {
        &self.chooser.health
    }

    /// Runs a test once more in the survey build, with the isolation that the test requires.
    pub fn rerun(&self, test: TestId, instructions: &Instructions) -> Result<Option<Run>> {
        let (trial, bench) = (Trial::alone(self.baseline, test), &mut Bench::Woven(self.survey, instructions.clone()));
        self.starter.run(bench, &trial, self.health().of(test).reliability.isolation(), Patience::Full)
    }

    /// Reruns a test with this mutant or with none, and records the values at the `watched` probes.
    pub fn watch(&self, test: TestId, mutant: Option<MutantId>, watched: Vec<ProbeId>) -> Result<Option<Run>> {
        let site = mutant.and_then(|mutant| self.survey.switched.plan.switch(self.catalog, mutant));
        let version = mutant.map_or(Version::Original, Version::Mutant);
        self.rerun(test, &Instructions { site, version, watched, ..Instructions::default() })
    }

    pub(super) fn test_in_the_survey(&self, mutant: MutantId) -> Result<()> {
        let needed = self.chooser.needed_tests(mutant, Build::Survey);
        let trials = self.chooser.trials_to_survey(&needed, self.results.state(mutant).cleared_in == Build::Exact);
        let (found, copy) = self.survey_with(mutant, trials, None)?;
        // A slow mutant is left queued, because an optimised exact build may be worth making for it.
        let is_quick = found.suspects.is_empty() && !needed.iter().any(|&test| self.baseline.tests[test].is_long());
        self.record(mutant, (Build::Survey, copy), &needed, found)?;
        let has_real_text = self.survey.switched.plan.has_real_text(self.catalog, mutant);
        let can_be_cleared = is_quick && has_real_text && self.results.state(mutant).awaits(Build::Exact);
        if can_be_cleared { self.test_real_text(mutant, self.survey) } else { Ok(()) }
    }

    /// Runs the trials against the mutant in the survey build. Also returns the mutant's switch, if that leads to a
    /// copy. `failed` is a test that has already failed in optimised code.
    fn survey_with(
        &self,
        mutant: MutantId,
        trials: Vec<Trial<'a>>,
        failed: Option<TestId>,
    ) -> Result<(Findings<'a>, Option<ProbeId>)> {
        let plan = &self.survey.switched.plan;
        let (site, watched) = (plan.switch(self.catalog, mutant), Vec::from_iter(plan.observer(self.catalog, mutant)));
        let instructions = Instructions { site, version: Version::Mutant(mutant), watched, ..Instructions::default() };
        let found = self.test(mutant, (trials, failed), &mut Bench::Woven(self.survey, instructions))?;
        Ok((found, site.filter(|_| plan.is_switched_to_a_copy(self.catalog, mutant))))
    }

    /// Tests the mutant's real text in `exact`, which may be the survey build itself if that holds the real text.
    pub(super) fn test_real_text(&self, mutant: MutantId, exact: &Executor) -> Result<()> {
        let (plan, so_far) = (&exact.switched.plan, self.evidence(mutant));
        let detour = |why| self.results.apply(mutant, Event::NeedsOwnBuild(why));
        match &plan.routes[mutant] {
            Route::Unviable(why) => {
                return self.results.apply(mutant, Event::BuildEnded(MutantResult::Unviable(why.clone())));
            }
            Route::Rebuild => return detour(plan.routes.detour(mutant).unwrap_or(Detour::CannotBeCopied)),
            _ => {}
        }
        let (needed, site) =
            (self.chooser.needed_tests(mutant, Build::Exact), plan.switch_of_copy(self.catalog, mutant));
        let (mut trials, switch) = (
            self.chooser.trials_to_clear(mutant, &needed, &so_far),
            self.survey.switched.plan.switch(self.catalog, mutant),
        );
        // The survey may have run each test alone against this very copy.
        let passed: HashSet<_> = so_far.passes.iter().map(|pass| pass.0).filter(|_| switch == Some(site)).collect();
        trials.retain(|trial| !trial.is_one_test() || !passed.contains(&trial.tests[0]));
        let instructions =
            Instructions { site: Some(site), version: Version::Mutant(mutant), ..Instructions::default() };
        let found = self.test(mutant, (trials, None), &mut Bench::Woven(exact, instructions))?;
        match found.catches.first().map(|catch| &catch.result) {
            None if found.lacks_a_test => detour(Detour::TestNeedsAPlainBuild),
            // A kill in optimised code must be confirmed in the user's profile.
            Some(MutantResult::Killed(killer, _)) if exact.switched.is_optimised => {
                let trials = Vec::from_iter(switch.map(|_| Trial::alone(self.baseline, killer.test)));
                match self.survey_with(mutant, trials, Some(killer.test))? {
                    (found, _) if found.catches.is_empty() => detour(Detour::FailsInOptimisedCode),
                    (found, copy) => self.record(mutant, (Build::Survey, copy), &needed, found),
                }
            }
            _ => self.record(mutant, (Build::Exact, Some(site)), &needed, found),
        }
    }

    /// Tests the mutant in a plain build. Where possible, only the binary of the likeliest killer is built at first,
    /// which is usually enough.
    pub(super) fn test_own_build(&self, mutant: MutantId, plain: &mut PlainBuild) -> Result<()> {
        let (needed, mut reading_the_source) = (self.chooser.needed_tests(mutant, Build::Own), Vec::new());
        let Preferences { is_exhaustive, ignores_reach, .. } = self.chooser.preferences;
        let so_far = self.evidence(mutant);
        if needed.is_empty() && self.have_survived {
            return self.record(mutant, (Build::Own, None), &needed, Findings::default());
        }
        let likeliest = so_far.suspects.first().or(needed.first().filter(|_| so_far.passes.is_empty()));
        let likeliest = likeliest.and_then(|&test| self.baseline.tests[test].test.shared_binary());
        let may_be_killed_at_once = !is_exhaustive && !ignores_reach;
        let mut only = likeliest.filter(|_| may_be_killed_at_once && plain.can_build_one_binary());
        loop {
            if let Some(result) = self.build(plain, Diff { only, ..self.diff(mutant) })? {
                return self.results.apply(mutant, Event::BuildEnded(result));
            }
            let trials = self.chooser.trials_to_clear(mutant, &needed, &so_far).into_iter();
            let trials = trials.filter(|trial| only.is_none() || trial.measured.test.target() == only);
            let trials = trials.filter_map(|trial| trial.without(self.baseline, &reading_the_source)).collect();
            let found = self.test(mutant, (trials, None), &mut Bench::Plain(plain))?;
            match found.catches.first().map(|catch| catch.killer.test) {
                Some(killer) if self.fails_on_any_edit(plain, killer, mutant)? => reading_the_source.push(killer),
                None if only.is_some() => only = None,
                _ => return self.record(mutant, (Build::Own, None), &needed, found),
            }
        }
    }

    /// Builds the diff. Returns the mutant's result if the build fails, and `None` if its tests can run.
    fn build(&self, plain: &mut PlainBuild, diff: Diff) -> Result<Option<MutantResult>> {
        Ok(match plain.build_edit(diff)? {
            BuildOutcome::Built => None,
            BuildOutcome::Rejected(failure) => {
                self.starter.tell(PlainEvent::DoesNotBuild(&failure));
                Some(MutantResult::Unviable(failure.rejection()))
            }
            BuildOutcome::BrokeDown(failure) => Some(MutantResult::BuildBrokeDown(failure.cause())),
            BuildOutcome::Stopped(limit) => Some(MutantResult::BuildRunaway(limit)),
            BuildOutcome::Refused(refusal) => Some(MutantResult::Refused(None, refusal)),
        })
    }

    /// Runs the witness with no mutant on, and confirms or retracts the kills of `mutants` by the result. `bench` is
    /// the build in which the kills were made.
    pub(super) fn vouch(&self, witness: &Witness, mutants: &[MutantId], bench: &mut Bench) -> Result<()> {
        let (trial, killer) = (&Trial::together(self.baseline, witness.tests.clone()), witness.killer);
        let run =
            self.starter.run(bench, trial, self.health().reliability(&trial.tests).isolation(), Patience::Full)?;
        let event = match witness.copy {
            _ if run.is_none_or(|run| trial.measured.test.passes(&run.outcome)) => Event::Vouched,
            Some(_) => Event::NeedsOwnBuild(Detour::TestNoticesTheCopy),
            None => self
                .health()
                .demote(killer.test, killer.reliability.lower(), self.results)
                .map(|()| Event::Retracted)?,
        };
        mutants.iter().try_for_each(|&mutant| self.results.apply(mutant, event.clone()))
    }

    fn test(
        &self,
        mutant: MutantId,
        (trials, failed): (Vec<Trial<'a>>, Option<TestId>),
        bench: &mut Bench,
    ) -> Result<Findings<'a>> {
        let (state, is_exhaustive) = (self.results.state(mutant), self.chooser.preferences.is_exhaustive);
        let deferred = match bench {
            Bench::Woven(build, _) if build.switched.is_optimised => Deferred::Failures,
            // A runaway is deferred only if the exact build comes next, because a plain build counts no steps.
            _ if state.awaits(Build::Survey) && state.cleared_in == Build::Exact && !is_exhaustive => {
                Deferred::Runaways
            }
            _ => Deferred::Nothing,
        };
        let suspects =
            self.evidence(mutant).suspects.into_iter().map(|test| (test, AttemptEnding::Stopped(Limit::Steps)));
        let earlier = &Vec::from_iter(failed.map(|test| (test, AttemptEnding::Failed)).into_iter().chain(suspects));
        let sequence = Sequence {
            baseline: self.baseline,
            health: self.health(),
            results: self.results,
            is_exhaustive,
            deferred,
            earlier,
        };
        sequence.run(trials, &mut |trial, side, isolation, patience| {
            // A single test that fails with no mutant on is demoted, which only the user's profile may decide. A group
            // is merely split up, so it may run in a faster build.
            let build = match (side, &mut *bench) {
                (Side::Mutant, bench) => return self.starter.run(bench, trial, isolation, patience),
                (Side::Original, Bench::Woven(build, _)) if !trial.is_one_test() => *build,
                (Side::Original, _) => self.survey,
            };
            self.starter.run(&mut Bench::Woven(build, Instructions::default()), trial, isolation, patience)
        })
    }

    /// Passes the findings to the state machine. `copy` is the mutant's switch, if the mutant ran as a copy of its
    /// function, which a test might tell from the original.
    fn record(
        &self,
        mutant: MutantId,
        (build, copy): (Build, Option<ProbeId>),
        needed: &[TestId],
        Findings { catches, passes, doubt, mut suspects, .. }: Findings<'a>,
    ) -> Result<()> {
        self.chooser.ranking.learn(catches.iter().map(|catch| catch.killer.test), passes.iter().map(|pass| pass.0));
        let is_the_only_one = catches.iter().all(|catch| catch.killer.test == catches[0].killer.test);
        let Some(Catch { result, killer, trial, is_vouched_for }) = catches.into_iter().next() else {
            // Keep only the tests that reach the mutant, with the values that the survey saw in each, to explain a
            // survivor.
            let Evidence { passes: earlier, doubt: earlier_doubt, .. } = self.evidence(mutant);
            let mut unknown: HashSet<_> = needed.iter().copied().collect();
            unknown.retain(|&test| earlier.is_empty() || self.baseline.tests[test].job.is_some());
            let passes = earlier.iter().cloned().chain(passes).filter(|pass| unknown.remove(&pass.0)).collect();
            // A doctest is never optimised, and is slow to build, so a runaway is first sought in the other tests.
            suspects.sort_by_key(|&test| self.baseline.tests[test].test.is_built_by_rustdoc());
            let evidence = Evidence { passes: Arc::new(passes), doubt: doubt.or(earlier_doubt), suspects };
            return self.results.apply(mutant, Event::Passed(evidence));
        };
        self.health().lock(killer.test).has_killed_alone |= is_the_only_one;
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
        Diff { file: &self.catalog.files[mutant.file], edit: &mutant.edit, runs_in_the_build, only: None }
    }

    /// Returns whether the test embeds the mutated file, as with `include_str!`, and also fails when the edit only adds
    /// comments. Such a failure says nothing about this mutant.
    fn fails_on_any_edit(&self, plain: &mut PlainBuild, test: TestId, mutant: MutantId) -> Result<bool> {
        let (diff @ Diff { file, edit, .. }, trial) = (self.diff(mutant), Trial::alone(self.baseline, test));
        let range = edit.range.clone();
        let harmless = Edit { replacement: format!(" /**/ {} /**/ ", &file.text[range.clone()]), range };
        Ok(plain.embeds(&trial.measured.test, &edit.apply_keeping_lines(&file.text))
            && matches!(plain.build_edit(Diff { edit: &harmless, ..diff })?, BuildOutcome::Built)
            && self
                .starter
                .run(&mut Bench::Plain(plain), &trial, Isolation::Full, Patience::Full)?
                .is_some_and(|run| !trial.measured.test.passes(&run.outcome)))
    }
}
