//! `mutator suggest`: from the last report to a patch of tests. `suggest` lists the steps.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::events::{Event, Events, Step, Timer};
use super::project::Project;
use super::proofs;
use super::run::{lock_work_dir, read_project};
use crate::build::{BLESSING_VARIABLES, BuildDir, Cargo, Emitter, Switched};
use crate::config::{ProofDepth, Settings};
use crate::describe::{Found, Offered, Searched, case_of};
use crate::error::{Error, Result};
use crate::exec::Workers;
use crate::ids::MutantId;
use crate::os::{self, Confinement, Limits, Pool};
use crate::prove::Conclusion;
use crate::report::{Mutant, OutputFolder, PATCH_FILE, Report, Verdict, write_whole};
use crate::suggest::{
    self, Additions, Compiler, Confirmer, Draft, Drafter, Extent, Formatter, Runners, Search, Sources, Subjects,
    Target, text_of,
};
use crate::workspace::relative_to;

/// Of the budget. The rest is for shrinking what was found last.
const EXPLORING_SHARE: f64 = 0.92;

pub struct SuggestOptions {
    /// Of survivors, or their starts. Empty for all.
    pub ids: Vec<String>,
    pub budget: Duration,
    /// In place of the budget.
    pub rounds: Option<usize>,
    pub seed: u64,
    pub confinement: Confinement,
}

struct Steps<'a> {
    project: &'a Project<'a>,
    report: &'a Report,
    options: &'a SuggestOptions,
    timer: Timer<'a>,
    /// Relative to the workspace root.
    controls: Option<Utf8PathBuf>,
}

/// Adds what it finds to the report, and writes that and the patch.
pub fn suggest(
    settings: &Settings,
    folder: &OutputFolder,
    report: &mut Report,
    options: &SuggestOptions,
    events: Events,
) -> Result<()> {
    let wanted = wanted(report, &options.ids)?;
    let (project, timer) = read_project(settings, lock_work_dir(settings, events)?, events)?;
    let controls = settings.tests.controls.as_ref().map(|folder| relative_to(&settings.workspace.root, folder));
    let mut steps = Steps { project: &project, report, options, timer, controls };
    let (found, patch) = steps.run(wanted)?;
    crate::describe::add_suggestions(report, &project.source.catalog, found);
    write_whole(&folder.path.join(PATCH_FILE), patch)?;
    folder.publish(report)
}

/// Every proven no-op is searched for too, unless ids are given.
fn wanted(report: &Report, ids: &[String]) -> Result<HashSet<String>> {
    let lives = |mutant: &Mutant| mutant.verdict == Verdict::Survived || mutant.verdict == Verdict::NoOp;
    let named = ids.iter().map(|id| match report.mutant(id)? {
        mutant if lives(mutant) => Ok(mutant.id.clone()),
        mutant => Err(Error::bad_input(format!("{} is no survivor, so it needs no test", mutant.name))),
    });
    let all = report
        .mutants
        .iter()
        .chain(&report.earlier)
        .filter(|it| lives(it) && it.accepted.is_none() || it.in_backlog && lives(it));
    if ids.is_empty() { Ok(all.map(|mutant| mutant.id.clone()).collect()) } else { named.collect() }
}

/// An interrupt ends only the step that it comes in, so that what was found is kept.
fn going_on_after_an_interrupt(step: Result<()>) -> Result<()> {
    match step {
        Err(failure) if failure.is_interrupt() => os::resume(),
        other => other?,
    }
    Ok(())
}

impl Steps<'_> {
    fn run(&mut self, wanted: HashSet<String>) -> Result<(Found, String)> {
        let (project, catalog) = (self.project, &self.project.source.catalog);
        let selection = project.source.select(project.settings, Some(wanted.clone()), None)?;
        let mut found = Found { wanted, seed: self.options.seed, ..Found::default() };
        if selection.to_test(catalog).next().is_none() {
            return Ok((found, String::new()));
        }
        let pool = project.new_pool()?;
        self.confined_pool()?;
        let cargo = project.cargo(&pool)?;
        let (switched, directory) = self.timer.step(Step::Build, 0, |_| {
            let (mut switched, mut directory) = project.build_switched(&selection, &cargo)?;
            switched.withdraw_compile_time_code(catalog, &project.settings.workspace.used_by_the_compiler());
            directory.show_original().map(|()| (switched, directory))
        })?;
        let targets =
            selection.to_test(catalog).filter_map(|id| suggest::target(catalog, &switched.plan, id)).collect_vec();
        let drafts = self.search(&cargo, (&switched, &directory), &targets, &mut found)?;
        let patch = self.confirm(&switched, directory.root(), drafts, &mut found)?;
        Ok((found, patch))
    }

    /// An error unless its jobs are confined, or the user has waived that.
    fn confined_pool(&self) -> Result<Pool> {
        let (work, confinement) = (&self.project.work, self.options.confinement);
        Pool::confined(&BLESSING_VARIABLES, confinement, &work.folder().join("scratch"), &work.channels())
    }

    fn subjects(
        &self,
        cargo: &Cargo,
        (switched, directory): (&Switched, &BuildDir),
        targets: &[Target],
    ) -> Result<Subjects> {
        let (project, catalog, pool) = (self.project, &self.project.source.catalog, self.confined_pool()?);
        let Some((unit, runtime)) = switched
            .units
            .iter()
            .filter(|unit| !unit.runs_in_the_compiler())
            .find_map(|unit| Some((unit, project.work.runtime_of(unit)?)))
            .filter(|_| !targets.is_empty())
        else {
            return Ok(Subjects::default());
        };
        let emitter = Emitter::new(&project.work, cargo.pool, switched.longest_build);
        let compiler = &Compiler::new(cargo, emitter, project.work.new_folder("driver")?, unit, &runtime)?;
        let sources = Sources { catalog, switched, directory, cargo, compiler };
        let packages = targets.iter().map(|it| &*catalog.files[catalog.bodies[it.body].file].package).collect_vec();
        let ids: HashSet<_> = targets.iter().map(|target| &catalog.mutants[target.mutant].stored_id).collect();
        let near = self
            .report
            .mutants
            .iter()
            .filter(|it| ids.contains(&it.id))
            .flat_map(|it| &it.survival)
            .flat_map(|it| &it.tests);
        let near =
            near.counts().into_iter().sorted_by_key(|it| (usize::MAX - it.1, it.0)).map(|it| &**it.0).collect_vec();
        let has_tests = !project.settings.build.groups.is_empty();
        let run = |job| pool.run(&self.options.confinement.watching(job), Limits::NONE);
        let (libraries, tests) =
            rayon::join(|| sources.libraries(if has_tests { &packages } else { &[] }, &run), || sources.tests(&near));
        Ok(libraries?.join(tests?).join(sources.controls(&project.controls.clone()?, &near)))
    }

    fn search(
        &mut self,
        cargo: &Cargo,
        built: (&Switched, &BuildDir),
        targets: &[Target],
        found: &mut Found,
    ) -> Result<Vec<Draft>> {
        let (project @ Project { settings, work, .. }, options, events) =
            (self.project, self.options, self.timer.events);
        let (catalog, switched) = (&project.source.catalog, built.0);
        let no_ops: HashSet<_> =
            self.report.mutants.iter().filter(|it| it.verdict == Verdict::NoOp).map(|it| &it.id).collect();
        let survivors = targets
            .iter()
            .map(|it| it.mutant)
            .filter(|&id| !no_ops.contains(&catalog.mutants[id].stored_id))
            .collect_vec();
        events(Event::StepStarted(Step::Prepare, 0));
        let mut subjects = self.subjects(cargo, built, targets)?;
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(settings.exec.jobs).build().map_err(Error::own_fault)?;
        let emitter = Emitter::new(work, cargo.pool, switched.longest_build);
        let solved = proofs::of_survivors(catalog, switched, emitter, threads, &survivors, ProofDepth::Quick)?;
        let solved = survivors
            .iter()
            .zip(solved)
            .filter_map(|(&id, it)| if let Conclusion::Differs(values) = it { Some((id, values)) } else { None });
        let folders = settings
            .mutated_packages()
            .into_iter()
            .map(|it| it.folder.as_path())
            .chain(self.controls.as_deref())
            .collect_vec();
        let words = suggest::words(catalog, &work.snapshot, &folders, targets, &solved.collect());
        events(Event::StepEnded);

        let all = std::mem::take(&mut subjects.runners);
        let (calls, sizes) = (&subjects.calls, all.iter().map(suggest::Runner::inputs_in_a_batch).collect());
        let mut search = Search::new(catalog, calls, targets, sizes, words, options.seed);
        let (started, probes) = (Instant::now(), catalog.probes.len());
        let extent =
            options.rounds.map_or(Extent::Until(started + options.budget.mul_f64(EXPLORING_SHARE)), Extent::Rounds);
        let with_runners = |work_on: &mut (dyn FnMut(&Runners) -> Result<()> + Send)| {
            let pool = work.remove_channels().and_then(|()| self.confined_pool())?;
            let workers = &Workers::new(&pool, work.folder(), probes, settings.exec.jobs);
            // An input that blocks holds no core.
            let threads = rayon::ThreadPoolBuilder::new()
                .num_threads(settings.exec.jobs + 1)
                .build()
                .map_err(Error::own_fault)?;
            threads.install(|| work_on(&Runners { all: &all, workers, confinement: options.confinement, probes }))
        };
        events(Event::StepStarted(Step::Search, 0));
        let explored = with_runners(&mut |runners| {
            suggest::explore(&mut search, runners, calls, extent, &mut |search| {
                let killed = survivors.iter().filter(|id| search.progress[id].best.is_some()).count();
                events(Event::Searched { inputs: search.inputs, killed, survivors: survivors.len() });
                search.open_targets().iter().any(|target| survivors.contains(&target.mutant))
            })
        });
        going_on_after_an_interrupt(explored)?;
        let (mut chosen, mut bugs) = (Vec::new(), Vec::new());
        with_runners(&mut |runners| {
            bugs = suggest::possible_bugs(&search, runners, calls)?;
            suggest::finish(&mut search, targets, runners, calls).map(|choices| chosen = choices)
        })?;
        events(Event::StepEnded);

        let searched = |it: &suggest::Progress| Searched {
            reached: it.reached,
            changed: it.changed,
            was_told_apart: it.best.is_some(),
        };
        found.searched = search.progress.iter().map(|(&id, progress)| (id, searched(progress))).collect();
        found.is_observed = targets.iter().filter(|it| it.observer.is_some()).map(|it| it.mutant).collect();
        found.bugs = bugs
            .into_iter()
            .map(|bug| (suggest::statements(&bug.scenario, "!", calls).join("\n").replace(['«', '»'], ""), bug.panic))
            .collect();
        found.reaching_outside = search.reached_outside.iter().map(|&call| calls[call].name.clone()).collect();
        (found.rounds, found.inputs, found.unbuilt, found.failed) =
            (search.rounds, search.inputs, subjects.unbuilt.clone(), subjects.failed.clone());
        let (workspace, snapshot, controls) = (&settings.workspace, &*work.snapshot, self.controls.as_deref());
        let drafter = Drafter {
            catalog,
            switched,
            workspace,
            snapshot,
            subjects: &subjects,
            controls,
            case_of: &|id| case_of(catalog, id),
        };
        let drafts = chosen.into_iter().filter_map(|choice| drafter.draft(choice)).collect_vec();
        let texts =
            drafts.iter().map(|it| &it.place.file).unique().filter_map(|file| text_of(snapshot, file)).collect_vec();
        Ok(suggest::merged(drafts, |name| {
            texts.iter().any(|text| text.contains(&format!("fn {name}(")) || text.contains(&format!("{name:?}")))
        }))
    }

    /// Gives the patch.
    fn confirm(
        &mut self,
        switched: &Switched,
        root: &Utf8Path,
        drafts: Vec<Draft>,
        found: &mut Found,
    ) -> Result<String> {
        let (project @ Project { settings, work, .. }, catalog) = (self.project, &self.project.source.catalog);
        let (pool, confined) = (project.new_pool()?, self.confined_pool()?);
        let (cargo, formatter) = (&project.cargo(&pool)?, Formatter::new(&pool, root));
        let additions = &|drafts: &[Draft]| {
            Additions::of(drafts, &|file| text_of(&work.snapshot, file), &|code, place, is_nested| {
                formatter.format(code, place, is_nested)
            })
        };
        let (confined, controls) = ((&confined, self.options.confinement), self.controls.as_deref());
        let confirmer = Confirmer {
            catalog,
            plan: &switched.plan,
            cargo,
            work,
            confined,
            controls,
            jobs: settings.exec.jobs,
            additions,
        };
        let drafts = self.timer.step(Step::Confirm, 0, |_| confirmer.passing(drafts))?;
        let (groups, confirmed) = (confirmer.groups(&drafts), Mutex::default());
        let tried = self.timer.step(Step::Confirm, groups.iter().map(Vec::len).sum(), |tick| {
            confirmer.failing(&drafts, &groups, &confirmed, tick)
        });
        going_on_after_an_interrupt(tried)?;

        let confirmed: HashSet<MutantId> = confirmed.into_inner().unwrap_or_else(PoisonError::into_inner);
        let kept = drafts
            .iter()
            .filter(|draft| draft.claims.iter().any(|claim| confirmed.contains(&claim.0)))
            .cloned()
            .collect_vec();
        let additions = additions(&kept);
        let mut offered = HashMap::new();
        for (draft, code) in kept.iter().zip(&additions.codes) {
            let test = Offered { name: draft.name.clone(), file: draft.place.file.to_string(), code: code.clone() };
            offered.extend(
                draft.claims.iter().filter(|claim| confirmed.contains(&claim.0)).map(|claim| (claim.0, test.clone())),
            );
        }
        found.offered = offered;
        let has_a_bom = |file: &Utf8Path| {
            work.snapshot
                .stored(file.as_std_path())
                .and_then(std::fs::read)
                .is_ok_and(|it| it.starts_with("\u{feff}".as_bytes()))
        };
        Ok(suggest::patch(&additions, has_a_bom))
    }
}
