//! One run over a selection of mutants. `Steps::run` lists what it does.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use anyhow::Context;
use itertools::Itertools;

use super::events::{Event, Step, Timer};
use super::macros::settle_compile_time_code;
use super::nextest::tests_of_nextest;
use super::project::Project;
use super::purpose::Purpose;
use super::{proofs, reference};
use crate::baseline::{Baseline, Reliability};
use crate::build::{BuildDir, Built, Cargo, Emitter, Switched};
use crate::config::{Runner, Tolerance};
use crate::describe::{Observations, TestSummary};
use crate::error::{Error, Result};
use crate::exec::{Executor, Workers, threads};
use crate::explain::{Survivor, explain, traffic};
use crate::harness::control::Control;
use crate::harness::{Executables, Suite};
use crate::ids::MutantId;
use crate::os::Pool;
use crate::prove::{Conclusion, Counterexample};
use crate::results::{AfterBuild, Build, Results};
use crate::select::Selection;
use crate::testing::{MutantRunner, PlainTests, StopCondition, test_awaiting};
use crate::weave::Plan;

pub struct Steps<'a, 'b> {
    pub project: &'a Project<'a>,
    pub selection: &'a Selection,
    pub purpose: &'a Purpose<'a>,
    pub timer: &'a mut Timer<'b>,
}

impl Steps<'_, '_> {
    /// What it has learnt by the time of an error is in `results` and `observed` all the same.
    pub fn run(&mut self, results: &mut Results, observed: &mut Observations) -> Result<()> {
        let project = self.project;
        let controls = project.controls.clone()?;
        if !project.source.has_work(project.settings, self.selection)? {
            return Ok(());
        }
        let pool = project.new_pool()?;
        let (build, retest) = (&project.settings.build, self.purpose.retest);
        let build = retest.map_or_else(|| build.clone(), |retest| retest.build_options(build));
        observed.earlier_survivals = retest.map(|retest| retest.survivals.clone()).unwrap_or_default();
        let cargo = project.cargo(&pool, &build)?;
        self.run_with(&cargo, &controls, results, observed).map_err(|failure| {
            let Some(stage) = failure.stage() else { return failure };
            (self.timer.events)(Event::CheckingWithCargo(&failure));
            reference::blame(failure, stage, project, &cargo)
        })
    }

    fn run_with(
        &mut self,
        cargo: &Cargo,
        controls: &[Control],
        results: &mut Results,
        observed: &mut Observations,
    ) -> Result<()> {
        let (project @ Project { settings, source, work, .. }, pool) = (self.project, cargo.pool);
        let catalog = &source.catalog;
        let workers = Workers::new(pool, work.folder(), catalog.probes.len(), settings.exec.jobs);
        let (mut switched, mut directory) = self.build(cargo, &workers, results, observed)?;
        let mut outside = project.outside.clone();
        switched.add_outside_files(&mut outside, &directory);

        if settings.tests.runner == Runner::Nextest {
            switched.built.nextest = tests_of_nextest(cargo, &mut directory, &switched.built, &workers)?;
        }
        // Another runner builds for itself, and must find the woven source when it does.
        let calls_cargo = settings.tests.runner != Runner::Cargo && switched.built.nextest.is_none();
        if calls_cargo { directory.show_built_text() } else { directory.show_original() }?;
        let Switched { built, doctests, .. } = &switched;
        let suite = Suite::list(
            &settings.tests.runner,
            controls,
            &Executables { cargo, directory: &directory, built, doctests },
        )?;
        let executor = Executor::new(settings.exec, (&switched, directory), cargo, work, &workers, &outside)?;
        observed.listed_tests = suite.tests.iter().map(|test| test.name.clone()).collect();
        let of_new_tests = self.purpose.retest.map(|it| self.baseline(it.new_among(&suite), &executor, cargo, results));
        let baseline = match of_new_tests {
            Some(Ok(baseline)) => baseline,
            Some(Err(failure)) if failure.is_interrupt() => return Err(failure),
            // A new test may need the old ones beside it, or there may be none that runs.
            _ => self.baseline(suite, &executor, cargo, results)?,
        };
        let plain_tests = PlainTests::new(catalog, &switched.plan, &baseline);
        results.require_plain_builds(|mutant| plain_tests.follow_the_switched(mutant));
        self.open_journal(results, observed, built, &baseline)?;

        let options = self.purpose.run_options(catalog, &baseline, plain_tests);
        let runner = MutantRunner::new(catalog, &executor, &baseline, results, options);
        let mut counterexamples = HashMap::new();
        let tested = self.test_and_prove(&runner, results, &switched, pool, &mut counterexamples);
        observed.tests = baseline
            .tests
            .indices()
            .map(|test| TestSummary {
                test: baseline.tests[test].test.clone(),
                quirk: runner.health.quirk(&baseline, test),
                needs: baseline.tests[test].needs.clone(),
                has_killed: runner.health.of(test).has_killed,
                has_killed_alone: runner.health.of(test).has_killed_alone,
                time: runner.health.of(test).time,
            })
            .collect();
        observed.left_out.clone_from(&baseline.left_out);
        if self.purpose.retest.is_none() {
            observed.traffic = traffic(catalog, &switched.plan, &baseline);
        }
        if !self.purpose.only_checks && tested.as_ref().err().is_none_or(Error::is_interrupt) {
            self.explain(results, observed, &switched.plan, &baseline, &runner, counterexamples)?;
        }
        tested
    }

    /// Also gives each mutant its first state.
    fn build(
        &mut self,
        cargo: &Cargo,
        workers: &Workers,
        results: &mut Results,
        observed: &mut Observations,
    ) -> Result<(Switched, BuildDir)> {
        let (project @ Project { settings, source, .. }, selection) = (self.project, self.selection);
        let catalog = &source.catalog;
        let (switched, directory) = self.timer.step(Step::Build, 0, |_| {
            let (mut switched, mut directory) = project.build_switched(selection, cargo)?;
            settle_compile_time_code(project, (&mut switched, &mut directory), cargo, workers)?;
            Result::Ok((switched, directory))
        })?;
        self.timer.set_last_count(switched.rounds);
        selection.check_parsed(&source.other_files, &settings.select, |file| switched.files.contains(&file.path))?;
        (observed.compiled_files, observed.product_files) = (switched.files.clone(), switched.product_files.clone());
        observed.configurations = switched.configurations(&self.packages_with_conditions(), cargo.pool)?;
        observed.files_of_all_units.clone_from(&switched.files_of_all_units);
        observed.has_outside_packages = !switched.built.outside_packages.is_empty();
        observed.test_targets = switched.built.tests.keys().cloned().collect();
        results.plan(&AfterBuild {
            plan: &switched.plan,
            is_built: &switched.built_mutants(catalog),
            engine: self.purpose.engine,
            verifies_proofs: settings.verifies_proofs,
        });
        Ok((switched, directory))
    }

    fn baseline(&mut self, suite: Suite, executor: &Executor, cargo: &Cargo, results: &Results) -> Result<Baseline> {
        let has_setup_scripts = executor.switched.built.nextest.as_ref().is_some_and(|it| it.has_setup_scripts);
        let fallback = has_setup_scripts.then(|| suite.with_nextest_as_a_whole(cargo));
        let catalog = &self.project.source.catalog;
        let bodies = results.awaiting(Build::Switched).into_iter().map(|id| catalog.body_of(&catalog.mutants[id]));
        let mutated = results.awaiting(Build::Plain).is_empty().then(|| HashSet::from_iter(bodies));
        let mutated = mutated.filter(|_| self.project.settings.is_narrowed);
        let mut measure = |suite: Suite| {
            self.timer.step(Step::Baseline, suite.tests.len(), |tick| {
                Baseline::measure(suite, executor, (catalog, mutated.clone()), tick)
            })
        };
        let baseline = measure(suite);
        // A test may use up what a setup script has made, and only nextest runs that again.
        let is_unsteady = match &baseline {
            Ok(baseline) => baseline
                .tests
                .iter()
                .any(|it| it.reliability == Reliability::Flaky || it.job.is_none() && it.test.kind().runs_code()),
            Err(failure) => failure.stage().is_some(),
        };
        let Some(suite) = fallback.filter(|_| is_unsteady) else { return baseline };
        let mut directory = executor.switched_dir.lock();
        directory.undo_setup().and_then(|()| directory.show_built_text()).and_then(|()| directory.start_guarding())?;
        drop(directory);
        measure(suite)
    }

    /// It goes round again to verify proofs, or if the survivor that stopped it turns out to be a no-op.
    fn test_and_prove(
        &mut self,
        runner: &MutantRunner,
        results: &Results,
        switched: &Switched,
        pool: &Pool,
        counterexamples: &mut HashMap<MutantId, Counterexample>,
    ) -> Result<()> {
        let (Project { settings, source, work, .. }, stop) = (self.project, self.stop_condition());
        let survivors = || results.survivors().into_iter().map(|(mutant, _)| mutant);
        loop {
            for (step, build) in [(Step::Judge, Build::Switched), (Step::Rebuild, Build::Plain)] {
                self.timer
                    .step(step, results.awaiting(build).len(), |tick| test_awaiting(runner, build, &stop, tick))?;
            }
            // In a retest each survivor has withstood the prover already.
            let proves = !self.purpose.only_checks && self.purpose.retest.is_none();
            let unproven: Vec<_> = survivors().filter(|_| proves).collect();
            let conclusions = self.timer.step(Step::Prove, unproven.len(), |_| {
                let emitter = Emitter::new(work, pool, switched.longest_build);
                let threads = threads(settings.exec.jobs)?;
                proofs::of_survivors(&source.catalog, switched, emitter, threads, &unproven, settings.proof_depth)
            })?;
            for (survivor, conclusion) in unproven.into_iter().zip(conclusions) {
                match conclusion {
                    Conclusion::NoOp(proof) => results.record_proof(survivor, proof),
                    Conclusion::Differs(values) => drop(counterexamples.insert(survivor, values)),
                    Conclusion::Unknown => {}
                }
            }
            // A switch could hide a difference that the proof has missed.
            let unverified = if settings.verifies_proofs { results.switched_no_ops() } else { Vec::new() };
            unverified.iter().for_each(|&mutant| results.queue_for_plain_build(mutant));
            let was_stopped = stop.forget_survivor();
            if !was_stopped && unverified.is_empty() || survivors().any(|survivor| stop.stops_at(survivor)) {
                return Ok(());
            }
        }
    }

    fn explain(
        &mut self,
        results: &Results,
        observed: &mut Observations,
        plan: &Plan,
        baseline: &Baseline,
        runner: &MutantRunner,
        mut counterexamples: HashMap<MutantId, Counterexample>,
    ) -> Result<()> {
        let (catalog, (mutants, passes)): (_, (Vec<_>, Vec<_>)) =
            (&self.project.source.catalog, results.survivors().into_iter().unzip());
        let explanations = self.timer.step(Step::Explain, mutants.len(), |_| {
            let survivors = mutants.iter().zip(passes).map(|(&mutant, passes)| Survivor {
                mutant,
                passes,
                counterexample: counterexamples.remove(&mutant),
            });
            explain(catalog, plan, baseline, runner, survivors.collect())
        })?;
        observed.explanations = mutants.into_iter().zip(explanations).collect();
        Ok(())
    }

    fn packages_with_conditions(&self) -> HashSet<&str> {
        let catalog = &self.project.source.catalog;
        let mutants = catalog.mutants.iter().filter(|mutant| !mutant.cfgs.is_empty());
        let of_tests = self.project.conditional_tests.iter().map(|tests| &*tests.package);
        mutants.map(|mutant| &*catalog.files[mutant.file].package).chain(of_tests).collect()
    }

    fn stop_condition(&self) -> StopCondition {
        let Project { settings, source, .. } = self.project;
        let Tolerance { accepted, backlog, rules, .. } = &settings.tolerance;
        let accepted: HashSet<_> = accepted.iter().chain(backlog).map(|acceptance| &acceptance.id).collect();
        let mutants = source.catalog.mutants.iter_enumerated().filter(|_| settings.pace.fail_fast);
        let mutants = mutants.filter(|(_, mutant)| mutant.rule.is_none_or(|rule| !rules.contains(&rule)));
        let must_die = mutants.filter(|(_, mutant)| !accepted.contains(&mutant.stored_id)).map(|(id, _)| id);
        StopCondition::new(must_die.collect(), self.purpose.deadline)
    }

    fn open_journal(
        &self,
        results: &mut Results,
        observed: &mut Observations,
        built: &Built,
        baseline: &Baseline,
    ) -> Result<()> {
        let Some(path) = &self.purpose.journal else { return Ok(()) };
        let key = self.journal_key(built, baseline)?;
        match self.project.settings.pace.resume {
            true => results.resume_journal(path, &key).map(|resumed| observed.resumed = Some(resumed)),
            false => results.start_journal(path, &key),
        }
    }

    /// Stands for all that a result depends on. What was built covers the dependencies and the compiler's flags.
    fn journal_key(&self, built: &Built, baseline: &Baseline) -> Result<String> {
        let Project { provenance, source, .. } = self.project;
        let facts = (env!("CARGO_PKG_VERSION"), &provenance.source_hash, &provenance.toolchain, &provenance.settings);
        let mutants = self.selection.selected().map(|mutant| (mutant, &source.catalog.mutants[mutant].stored_id));
        let tests = baseline.tests.iter().map(|measured| (&measured.test.name, measured.job.is_some()));
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{facts:?} {:?} {:?}", mutants.format(" "), tests.format(" ")).as_bytes());
        for artifact in built.artifacts.iter().sorted().dedup().filter(|artifact| artifact.is_file()) {
            let read = File::open(artifact).and_then(|file| hasher.update_reader(file).map(drop));
            read.with_context(|| format!("cannot read {artifact}"))?;
        }
        Ok(hasher.finalize().to_string())
    }
}
