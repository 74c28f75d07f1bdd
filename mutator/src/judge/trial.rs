//! The trial of one mutant: which judges are heard, in what order, and under what limits.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rustc_hash::FxBuildHasher;

use super::hearing::{Attempt, Hearing, Panel};
use super::ranking::{Neighbourhood, Ranking};
use super::{Arena, Company, Finding, Findings, Halt, Real, locked};
use crate::baseline::{Baseline, Trust, Witness};
use crate::error::Result;
use crate::sandbox::{Budget, Limits, Order, Run};

/// A runaway has taken this many times the steps of the original, and this much CPU time. The floor is for a mutant
/// that only loses a cache: it takes a thousand times the steps, and passes.
const STEP_FACTOR: u64 = 100;
const CPU_FLOOR: Duration = Duration::from_secs(1);
/// For what blocks or allocates without stepping.
const WALL_FLOOR: Duration = Duration::from_secs(10);
const WALL_FACTOR: u32 = 10;
const MEMORY_FLOOR: u64 = 1 << 30;
const MEMORY_FACTOR: u64 = 4;
const MOST_OUTPUT: u64 = 1 << 30;

pub struct Court<'a> {
    pub(super) arena: &'a Arena<'a>,
    pub(super) baseline: &'a Baseline,
    pub(super) terms: Terms<'a>,
    pub panel: Panel<'a>,
    ranking: Mutex<Ranking>,
    /// By body.
    paths: Vec<OnceLock<HashMap<usize, u64>>>,
}

/// What a court is to do, and where its findings go.
pub struct Terms<'a> {
    pub findings: &'a Findings,
    pub halt: &'a Halt,
    /// By mutant, the judge that killed it in an earlier run. That one is heard first.
    pub last_killers: HashMap<usize, usize>,
    /// Hears every judge, not only those up to the first that objects.
    pub is_exhaustive: bool,
}

impl<'a> Court<'a> {
    pub fn new(arena: &'a Arena<'a>, baseline: &'a Baseline, terms: Terms<'a>) -> Self {
        Self {
            arena,
            baseline,
            panel: Panel::new(&baseline.judges, terms.findings),
            ranking: Mutex::default(),
            paths: vec![OnceLock::new(); arena.catalog.bodies.len()],
            terms,
        }
    }

    pub(super) fn try_switched(&self, mutant: usize) -> Result<Finding> {
        let (catalog, plan) = (self.arena.catalog, &self.arena.switched.plan);
        let site = plan.switch(catalog, mutant);
        let reaching = site.into_iter().flat_map(|site| self.baseline.reaching(site));
        let judges = self.ranked(mutant, reaching.filter(|&judge| self.baseline.judges[judge].job.is_some()).collect());
        let order = Order {
            site,
            mutant: Some(mutant),
            watched: plan.observer(catalog, mutant).into_iter().collect(),
            ..Order::default()
        };
        self.hear(mutant, &judges, &mut |judge, company| self.run_switched(judge, &order, company))
    }

    /// `earlier` is what the switched judges found, if they have been heard.
    pub(super) fn try_rebuilt(
        &self,
        mutant: usize,
        real: &mut Real,
        every_judge: bool,
        earlier: Option<Finding>,
    ) -> Result<Finding> {
        let (catalog, witnesses) = (self.arena.catalog, &self.baseline.judges);
        if let Some(finding) = real.build(&catalog.mutants[mutant])? {
            return Ok(finding);
        }
        let body = catalog.body_of(&catalog.mutants[mutant]);
        let mut reaches = vec![false; witnesses.len()];
        self.baseline.reaching(catalog.bodies[body].entry).for_each(|judge| reaches[judge] = true);
        let reach_is_known = !every_judge && self.arena.switched.plan.is_probed(body);
        let is_needed =
            |&judge: &usize| witnesses[judge].job.is_none() || earlier.is_none() && (reaches[judge] || !reach_is_known);
        let mut judges = self.ranked(mutant, (0..witnesses.len()).filter(is_needed).collect());
        // Doctests have to be built again, all of them.
        judges.sort_by_key(|&judge| (witnesses[judge].judge.is_doctest(), !reaches[judge]));
        let mut attempt = |judge: usize, company| real.run(&witnesses[judge], self.limits(judge), company);
        let finding = self.hear(mutant, &judges, &mut attempt)?;
        if let Finding::Killed(kill) = &finding
            && real.objects_to_any_edit(&witnesses[kill.judge], &catalog.mutants[mutant], self.limits(kill.judge))?
        {
            return self.try_rebuilt(mutant, real, every_judge, earlier);
        }
        Ok(if matches!(finding, Finding::Survived(_)) { earlier.unwrap_or(finding) } else { finding })
    }

    /// One more run, in the company that the judge is trusted with.
    pub fn rerun(&self, judge: usize, order: &Order) -> Result<Option<Run>> {
        self.run_switched(judge, order, self.panel.company(judge))
    }

    fn run_switched(&self, judge: usize, order: &Order, company: Company) -> Result<Option<Run>> {
        let witness = &self.baseline.judges[judge];
        let Some(job) = &witness.job else { return Ok(None) };
        let budget = Budget { steps: (witness.steps + 1024).saturating_mul(STEP_FACTOR), cpu: CPU_FLOOR };
        let order = Order { budget: self.arena.timeout.is_none().then_some(budget), ..order.clone() };
        self.arena.stage.run(job, self.limits(judge), &order, company).map(Some)
    }

    fn limits(&self, judge: usize) -> Limits {
        let witness = &self.baseline.judges[judge];
        let wall = self.arena.timeout.unwrap_or(WALL_FLOOR + witness.wall * WALL_FACTOR);
        Limits {
            wall,
            memory: MEMORY_FLOOR + witness.memory * MEMORY_FACTOR,
            output: MOST_OUTPUT,
            idle_after: witness.wall,
        }
    }

    fn ranked(&self, mutant: usize, mut judges: Vec<usize>) -> Vec<usize> {
        let cost = |judge: usize| match self.baseline.judges[judge] {
            Witness { wall, trust: Trust::Steady, .. } => wall,
            Witness { wall, .. } => wall * 2 * self.arena.jobs as u32,
        };
        let near = self.neighbourhood(mutant);
        let paths = self.paths[near.body].get_or_init(|| self.paths_through(near.body));
        locked(&self.ranking).order(&mut judges, near, cost, |judge| paths.get(&judge).copied().unwrap_or_default());
        if let Some(killer) = self.terms.last_killers.get(&mutant) {
            judges.sort_by_key(|judge| judge != killer);
        }
        judges
    }

    /// By judge, a hash of the probes that it reaches in this body.
    fn paths_through(&self, body: usize) -> HashMap<usize, u64> {
        let mut paths = HashMap::new();
        for probe in self.arena.catalog.probes_of(body) {
            for judge in self.baseline.reaching(probe) {
                let path: &mut u64 = paths.entry(judge).or_default();
                *path = FxBuildHasher.hash_one((*path, probe));
            }
        }
        paths
    }

    fn neighbourhood(&self, mutant: usize) -> Neighbourhood {
        let site = &self.arena.catalog.probes[self.arena.catalog.mutants[mutant].site];
        Neighbourhood { body: site.body, block: site.parent.unwrap_or_default() }
    }

    fn hear(&self, mutant: usize, judges: &[usize], attempt: &mut Attempt) -> Result<Finding> {
        let near = self.neighbourhood(mutant);
        let hearing = Hearing {
            panel: &self.panel,
            mutant: &mut |judge, company| attempt(judge, company),
            original: &mut |judge, company| self.run_switched(judge, &Order::default(), company),
            on_objection: &mut |judge, passed| locked(&self.ranking).note_kill(near, judge, passed.into_iter()),
            is_exhaustive: self.terms.is_exhaustive,
        };
        hearing.hold(judges)
    }
}
