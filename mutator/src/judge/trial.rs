//! The trial of one mutant. One failure is never a kill: it must repeat, and the judge must pass without the mutant.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::ranking::{Neighbourhood, Ranking};
use super::{Arena, Company, Findings, Halt, Real, locked};
use crate::baseline::{Baseline, Trust, Witness};
use crate::error::{Error, Result};
use crate::sandbox::{Budget, Ending, Limit, Limits, Order, Run, Seen};
use crate::suite::Ruling;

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
/// How often a failure must repeat, alone, if its judge is not steady.
const REPEATS_ALONE: usize = 3;
/// How long the original is rerun to see whether a judge is flaky.
const FIRST_KILL_VETTING: (usize, Duration) = (3, Duration::from_millis(100));
const SUSPECT_VETTING: (usize, Duration) = (20, Duration::from_secs(2));

/// Each judge that was run, and what the mutant's observer saw there.
pub type Passes = Arc<Vec<(usize, Option<Seen>)>>;

#[derive(Clone, Serialize, Deserialize)]
pub enum Finding {
    Killed(Kill),
    Runaway(Kill, Limit),
    Survived(Passes),
    Flaky(String),
    Unviable(String),
    /// The compiler itself ran away.
    BuildRunaway(Limit),
}

impl Finding {
    /// Whether it rests on a judge that is trusted less now than it was then.
    pub(super) fn is_in_doubt(&self, trust: impl Fn(usize) -> Trust) -> bool {
        matches!(self, Self::Killed(kill) | Self::Runaway(kill, _) if trust(kill.judge) < kill.trust)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kill {
    pub judge: usize,
    pub why: String,
    trust: Trust,
}

pub struct Court<'a> {
    pub(super) arena: &'a Arena<'a>,
    pub(super) baseline: &'a Baseline,
    pub(super) terms: Terms<'a>,
    standings: Vec<Standing>,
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

/// What the run has shown of a judge since the baseline.
struct Standing {
    trust: Mutex<Trust>,
    has_objected: AtomicBool,
    left_strays: AtomicBool,
}

enum Hearing {
    Pass(Option<Seen>),
    Objection(Finding),
    /// It failed, and then that was not borne out.
    Doubt(String),
}

/// Runs one judge against the mutant. Gives `None` if the judge is no longer there to run.
type Attempt<'a> = dyn FnMut(usize, Company) -> Result<Option<Run>> + 'a;

impl<'a> Court<'a> {
    pub fn new(arena: &'a Arena<'a>, baseline: &'a Baseline, terms: Terms<'a>) -> Self {
        let standing = |witness: &Witness| Standing {
            trust: Mutex::new(witness.trust),
            has_objected: false.into(),
            left_strays: false.into(),
        };
        Self {
            arena,
            baseline,
            standings: baseline.judges.iter().map(standing).collect(),
            ranking: Mutex::default(),
            paths: vec![OnceLock::new(); arena.catalog.bodies.len()],
            terms,
        }
    }

    pub fn trust(&self, judge: usize) -> Trust {
        *locked(&self.standings[judge].trust)
    }

    pub fn has_objected(&self, judge: usize) -> bool {
        self.standings[judge].has_objected.load(SeqCst)
    }

    /// With some mutant on, if not with the original.
    pub fn left_strays(&self, judge: usize) -> bool {
        self.standings[judge].left_strays.load(SeqCst)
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
        self.try_with(mutant, &judges, &mut |judge, company| self.run_switched(judge, &order, company))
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
        let finding = self.try_with(mutant, &judges, &mut attempt)?;
        if let Finding::Killed(kill) = &finding
            && real.objects_to_any_edit(&witnesses[kill.judge], &catalog.mutants[mutant], self.limits(kill.judge))?
        {
            return self.try_rebuilt(mutant, real, every_judge, earlier);
        }
        Ok(if matches!(finding, Finding::Survived(_)) { earlier.unwrap_or(finding) } else { finding })
    }

    /// One more run, in the company that the judge is trusted with.
    pub fn rerun(&self, judge: usize, order: &Order) -> Result<Option<Run>> {
        self.run_switched(judge, order, company_for(judge, self.trust(judge)))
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

    fn try_with(&self, mutant: usize, judges: &[usize], attempt: &mut Attempt) -> Result<Finding> {
        let (mut passes, mut objection, mut doubt) = (Vec::new(), None, None);
        let mut queue: VecDeque<_> = judges.iter().map(|&judge| (judge, true)).collect();
        while let Some((judge, may_wait)) = queue.pop_front() {
            // One that has lost trust runs alone, and if the mutant blocks under it, every core waits for the limit.
            if may_wait && self.trust(judge) < self.baseline.judges[judge].trust {
                queue.push_back((judge, false));
                continue;
            }
            match self.hear(judge, attempt)? {
                Hearing::Pass(seen) => passes.push((judge, seen)),
                Hearing::Doubt(why) => doubt = Some(format!("{} {why}", self.baseline.judges[judge].judge.name)),
                Hearing::Objection(finding) => {
                    self.standings[judge].has_objected.store(true, SeqCst);
                    locked(&self.ranking).note_kill(
                        self.neighbourhood(mutant),
                        judge,
                        passes.drain(..).map(|pass| pass.0),
                    );
                    objection.get_or_insert(finding);
                    if !self.terms.is_exhaustive {
                        break;
                    }
                }
            }
        }
        Ok(objection.or(doubt.map(Finding::Flaky)).unwrap_or_else(|| Finding::Survived(passes.into())))
    }

    fn hear(&self, judge: usize, attempt: &mut Attempt) -> Result<Hearing> {
        let (witness, standing, trust) = (&self.baseline.judges[judge], &self.standings[judge], self.trust(judge));
        let company = company_for(judge, trust);
        let Some(mut run) = attempt(judge, company)? else { return Ok(Hearing::Pass(None)) };
        if let Ending::NotStarted(cause) = &run.outcome.ending {
            return Err(Error::own_fault(format!("{} could not be started: {cause}", witness.judge.name)));
        }
        standing.left_strays.fetch_or(run.outcome.left_strays, SeqCst);
        let ruling = witness.judge.ruling(&run.outcome);
        let kill = |why| Kill { judge, why, trust };
        let finding = match ruling {
            Ruling::Pass => return Ok(Hearing::Pass(run.trace.seen.pop())),
            _ if trust == Trust::Flaky => {
                return Ok(Hearing::Doubt("failed, but it also fails at times with no mutant on".to_owned()));
            }
            Ruling::Fail(why) => Finding::Killed(kill(why)),
            Ruling::Stopped(limit) => Finding::Runaway(kill(limit.to_string()), limit),
        };
        // Two mutants of one test may meet in a file that the original alone never noticed sharing.
        let met_os_error = [&run.outcome.stdout, &run.outcome.stderr].iter().any(|text| names_os_error(text));
        let may_be_a_neighbour = witness.wrote || met_os_error;
        let repeats = match (&finding, trust) {
            // A neighbour causes neither steps nor memory, and a second wait for the clock would tell little.
            (Finding::Runaway(_, limit), _) if *limit != Limit::Deadlock => 0,
            (_, Trust::Steady) => 1,
            _ => REPEATS_ALONE,
        };
        let company = if may_be_a_neighbour && trust == Trust::Steady { Company::OtherJudges(judge) } else { company };
        let mut is_repeated = true;
        for _ in 0..repeats {
            is_repeated = is_repeated
                && attempt(judge, company)?.is_some_and(|run| witness.judge.ruling(&run.outcome) != Ruling::Pass);
        }
        if !is_repeated {
            self.lower_trust(judge, Trust::Exclusive)?;
            self.vet(judge, SUSPECT_VETTING)?;
            return match trust == Trust::Steady && may_be_a_neighbour {
                true => self.hear(judge, attempt),
                false => Ok(Hearing::Doubt("failed once, and passed when it was run again".to_owned())),
            };
        }
        // The machine may be the cause, by a full disk for one, and then the original fails too.
        if trust < Trust::Steady || met_os_error {
            self.vet(judge, (1, Duration::MAX))?;
        } else if !standing.has_objected.load(SeqCst) && witness.wall < FIRST_KILL_VETTING.1 {
            self.vet(judge, FIRST_KILL_VETTING)?;
        }
        if self.trust(judge) < trust { self.hear(judge, attempt) } else { Ok(Hearing::Objection(finding)) }
    }

    /// Runs the original again, and trusts the judge less if it fails.
    fn vet(&self, judge: usize, (times, longest): (usize, Duration)) -> Result<()> {
        let (started, trust) = (Instant::now(), self.trust(judge));
        for _ in (0..times).take_while(|_| started.elapsed() < longest) {
            let run = self.rerun(judge, &Order::default())?;
            if run.is_some_and(|run| self.baseline.judges[judge].judge.ruling(&run.outcome) != Ruling::Pass) {
                return self.lower_trust(judge, if trust == Trust::Steady { Trust::Exclusive } else { Trust::Flaky });
            }
        }
        Ok(())
    }

    fn lower_trust(&self, judge: usize, to: Trust) -> Result<()> {
        let mut trust = locked(&self.standings[judge].trust);
        *trust = to.min(*trust);
        self.terms.findings.note_doubt(judge, *trust)
    }
}

fn company_for(judge: usize, trust: Trust) -> Company {
    if trust == Trust::Steady { Company::Any(judge) } else { Company::Nobody }
}

fn names_os_error(output: &str) -> bool {
    output.contains("os error") || output.contains("Os {")
}
