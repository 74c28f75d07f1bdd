//! Step 5: runs each judge with no mutant on, to learn what it reaches, what it costs, and how far to trust it.

#[cfg(test)]
pub mod tests;
mod witness;

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;

pub use witness::{FLAKY, Trust, Witness};

use crate::error::{Error, Exit, Result};
use crate::judge::{Arena, Company, Real};
use crate::mutate::ProbeId;
use crate::sandbox::{Limits, Order};
use crate::suite::{Judge, Kind, Ruling, Suite};
use witness::{Failing, Measured, Runs};

/// Two copies of a test may wait for each other for ever.
const LONGEST_BESIDE_ITSELF: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Baseline {
    pub judges: Vec<Witness>,
    pub left_out: Vec<(String, String)>,
    /// By probe, the judges that reach it.
    reaching: Vec<Vec<u32>>,
}

impl Baseline {
    pub fn reaching(&self, probe: ProbeId) -> impl Iterator<Item = usize> {
        self.reaching[probe].iter().map(|&judge| judge as usize)
    }

    pub fn is_reached(&self, probe: ProbeId) -> bool {
        !self.reaching[probe].is_empty()
    }

    /// Then what the switched judges spare is no survivor yet.
    pub fn needs_real_builds(&self) -> bool {
        self.judges.iter().any(|witness| witness.job.is_none())
    }

    pub fn measure(suite: Suite, arena: &Arena, tick: &(dyn Fn() + Sync)) -> Result<Self> {
        let mut baseline = Self { left_out: suite.left_out, ..Self::default() };
        let mut failing: Vec<Failing> = Vec::new();
        // Each measurement takes two workers.
        let threads = arena.threads(arena.jobs.div_ceil(2))?;
        let measured = threads.install(|| {
            suite
                .judges
                .into_par_iter()
                .map(|judge| measure(judge, arena))
                .inspect(|_| tick())
                .collect::<Result<Vec<_>>>()
        })?;
        for result in measured {
            match result {
                Ok(witness) => baseline.judges.push(witness),
                Err(failure) => failing.push(*failure),
            }
        }
        let failing = baseline.join_neighbours(failing, arena)?;
        baseline.try_unswitched(failing, arena)?;
        baseline.index(arena.catalog.probes.len());
        baseline.check_something_ran(arena)?;
        Ok(baseline)
    }

    /// A test that fails alone may need the others of its binary to have run before it, or beside it.
    fn join_neighbours(&mut self, failing: Vec<Failing>, arena: &Arena) -> Result<Vec<Failing>> {
        let target_of = |judge: &Judge| match &judge.kind {
            Kind::Tests { target, names, .. } => Some((target.clone(), names.clone())),
            _ => None,
        };
        let mut by_target: BTreeMap<_, Vec<Failing>> = BTreeMap::new();
        failing.into_iter().for_each(|failure| {
            by_target.entry(target_of(&failure.judge).map(|test| test.0)).or_default().push(failure)
        });
        let mut unexplained = by_target.remove(&None).unwrap_or_default();
        'targets: for (target, failures) in
            by_target.into_iter().filter_map(|(target, failures)| Some((target?, failures)))
        {
            let judges =
                self.judges.iter().map(|witness| &witness.judge).chain(failures.iter().map(|failure| &failure.judge));
            let names: Vec<_> =
                judges.filter_map(target_of).filter(|test| test.0 == target).flat_map(|test| test.1).sorted().collect();
            for in_parallel in [false, true].into_iter().filter(|_| names.len() > 1) {
                let kind = Kind::Tests { target: target.clone(), names: names.clone(), in_parallel };
                if let Ok(mut witness) = measure(Judge { name: format!("all tests together ({target})"), kind }, arena)?
                {
                    witness.remark.get_or_insert("runs in one process, since some of its tests fail alone");
                    self.judges.push(witness);
                    let why = "it needs its neighbours, and judges only together with them";
                    self.left_out.extend(failures.into_iter().map(|failure| (failure.judge.name, why.to_owned())));
                    continue 'targets;
                }
            }
            unexplained.extend(failures);
        }
        Ok(unexplained)
    }

    /// What fails in a plain build too ends the run. What fails only beside the switches judges by real builds.
    fn try_unswitched(&mut self, failing: Vec<Failing>, arena: &Arena) -> Result<()> {
        if failing.is_empty() && arena.switched.doctests.broken.is_empty() {
            return Ok(());
        }
        let mut real = Real::unmutated(arena)?;
        let mut broken = Vec::new();
        let mut failing = failing;
        for (name, _) in &arena.switched.doctests.broken {
            match real.doctest(name)? {
                Ok(judge) => failing.push(Failing { judge, why: String::new(), reached_code: true }),
                Err(why) => broken.push(format!("{name} does not build:\n{why}")),
            }
        }
        for Failing { judge, why, reached_code } in failing {
            let run = real.run_alone(&judge, arena.baseline_limits())?;
            match run.filter(|run| judge.ruling(&run.outcome) == Ruling::Pass) {
                Some(run) if reached_code => {
                    let remark =
                        Some("fails beside the switches and passes without, so each survivor needs a real build");
                    self.judges.push(Witness {
                        remark,
                        reached: Vec::new(),
                        ..Witness::of(judge, None, &[run], Trust::Exclusive)
                    });
                }
                Some(_) => {
                    self.left_out.push((judge.name, "it runs none of the code, and depends on its text".to_owned()))
                }
                None => broken.push(format!("{} {why}", judge.name)),
            }
        }
        if broken.is_empty() {
            return Ok(());
        }
        let (count, list) = (broken.len(), broken.iter().take(10).format("\n\n"));
        let advice = "They fail alone, with the rest of their binary, and in a build without switches. \
                      Mend them, or leave a test out with `-- --skip NAME`.";
        Err(Error::new(
            Exit::BaselineFails,
            format!("with no mutant on, {count} of the judges fail\n\n{list}\n\n{advice}"),
        ))
    }

    fn index(&mut self, probes: usize) {
        self.reaching = vec![Vec::new(); probes];
        for (index, witness) in (0..).zip(&mut self.judges) {
            std::mem::take(&mut witness.reached)
                .into_iter()
                .for_each(|probe| self.reaching[probe as usize].push(index));
        }
    }

    fn check_something_ran(&self, arena: &Arena) -> Result<()> {
        let refuse = |message: &str| Err(Error::new(Exit::NothingJudged, message));
        let none_reaches = |is_meant: fn(&Judge) -> bool| {
            let is_meant = |judge: usize| is_meant(&self.judges[judge].judge);
            let has_probes = (0..arena.catalog.bodies.len()).any(|body| arena.switched.plan.is_probed(body));
            has_probes
                && (0..self.judges.len()).any(is_meant)
                && (0..self.judges.len()).all(|judge| !is_meant(judge) || self.judges[judge].job.is_some())
                && !self.reaching.iter().flatten().any(|&judge| is_meant(judge as usize))
        };
        match self.left_out.len() {
            _ if none_reaches(Judge::is_control) => {
                refuse("no control runs the mutated code; let `run` start one of the workspace's programs, by its name")
            }
            _ if none_reaches(Judge::is_tool) => refuse("the test command passes, but runs none of the mutated code"),
            0 if self.judges.is_empty() => refuse("no test or control was executed: there is none. Write one first"),
            count if self.judges.is_empty() => {
                let (name, why) = &self.left_out[0];
                refuse(&format!("no test or control was executed: all {count} were left out, such as {name}: {why}"))
            }
            _ => Ok(()),
        }
    }
}

fn measure(judge: Judge, arena: &Arena) -> Result<Measured> {
    let job = arena.switched_job(&judge)?;
    let (limits, order) = (arena.baseline_limits(), Order { records_reach: true, ..Order::default() });
    let beside_itself = Limits { wall: limits.wall.min(LONGEST_BESIDE_ITSELF), ..limits };
    let runs = Runs {
        // With one job the user may mean that nothing can run side by side.
        has_company: arena.jobs > 1,
        two_at_once: &mut || arena.stage.run_in_company(&job, beside_itself, &order, Company::Any(0)),
        alone: &mut || arena.stage.run_alone(&job, limits, &order),
    };
    runs.measure(judge, &job)
}
