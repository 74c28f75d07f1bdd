//! Orders tests by what a try costs over its chance to kill, learning from the kills so far.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use index_vec::{IndexVec, index_vec};

use crate::baseline::Baseline;
use crate::ids::{BodyId, MutantId, ProbeId, TestId};
use crate::mutate::Catalog;

const PENALTY_FOR_A_MISS: u64 = 4;

/// The ranking of one run, which all threads share.
pub struct Ranker<'a> {
    catalog: &'a Catalog,
    baseline: &'a Baseline,
    ranking: Mutex<Ranking>,
    /// By test, a hash of the probes that it reaches in each body.
    paths: IndexVec<BodyId, OnceLock<HashMap<TestId, u64>>>,
}

impl<'a> Ranker<'a> {
    pub fn new(catalog: &'a Catalog, baseline: &'a Baseline) -> Self {
        Self { catalog, baseline, ranking: Mutex::default(), paths: index_vec![OnceLock::new(); catalog.bodies.len()] }
    }

    pub fn order_for(&self, mutant: MutantId, tests: &mut [TestId], cost: impl Fn(TestId) -> Duration) {
        let near = self.neighbourhood(mutant);
        let paths = self.paths[near.body].get_or_init(|| self.paths_through(near.body));
        let path = |test| paths.get(&test).copied().unwrap_or_default();
        self.ranking.lock().unwrap_or_else(PoisonError::into_inner).order(tests, near, cost, path);
    }

    /// Survivors teach nothing, since every test misses them.
    pub fn learn(
        &self,
        mutant: MutantId,
        killers: impl Iterator<Item = TestId>,
        mut missed: impl Iterator<Item = TestId>,
    ) {
        let mut ranking = self.ranking.lock().unwrap_or_else(PoisonError::into_inner);
        killers.for_each(|killer| ranking.note_kill(self.neighbourhood(mutant), killer, &mut missed));
    }

    fn paths_through(&self, body: BodyId) -> HashMap<TestId, u64> {
        let mut paths = HashMap::new();
        for probe in self.catalog.probes_of(body) {
            for test in self.baseline.reaching(probe) {
                let path: &mut u64 = paths.entry(test).or_default();
                *path = BuildHasherDefault::<DefaultHasher>::new().hash_one((*path, probe));
            }
        }
        paths
    }

    fn neighbourhood(&self, mutant: MutantId) -> Neighbourhood {
        let site = &self.catalog.probes[self.catalog.mutants[mutant].site];
        Neighbourhood { body: site.body, block: site.parent.unwrap_or_default() }
    }
}

/// A test's record is kept for the whole run, for each function, and for each block.
#[derive(Default)]
struct Ranking(HashMap<(Level, TestId), Record>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Run,
    Body(BodyId),
    Block(ProbeId),
}

#[derive(Clone, Copy, Default)]
struct Record {
    kills: f64,
    tries: f64,
}

/// Where a mutant lies.
#[derive(Clone, Copy)]
struct Neighbourhood {
    body: BodyId,
    block: ProbeId,
}

impl Neighbourhood {
    fn levels(self) -> [Level; 3] {
        [Level::Run, Level::Body(self.body), Level::Block(self.block)]
    }
}

impl Ranking {
    /// `path` is the same for tests that take the same branches of the function.
    fn order(
        &self,
        tests: &mut [TestId],
        near: Neighbourhood,
        cost: impl Fn(TestId) -> Duration,
        path: impl Fn(TestId) -> u64,
    ) {
        let price = |test: TestId| {
            // Each wider level is the prior of the next.
            let chance = near.levels().iter().fold(0.3, |prior, &level| {
                let record = self.0.get(&(level, test)).copied().unwrap_or_default();
                (record.kills + prior) / (record.tries + 1.0)
            });
            (cost(test).as_nanos() as f64 / chance) as u64
        };
        let mut priced: Vec<_> = tests.iter().map(|&test| (price(test), test)).collect();
        priced.sort_unstable();
        // A test is run only after those before it have missed, and it is likely to miss as those on its path did.
        let mut earlier: HashMap<u64, u64> = HashMap::new();
        for (price, test) in &mut priced {
            let misses = earlier.entry(path(*test)).or_default();
            *price = price.saturating_mul(1 + PENALTY_FOR_A_MISS * *misses);
            *misses += 1;
        }
        priced.sort_unstable();
        tests.iter_mut().zip(priced).for_each(|(place, (_, test))| *place = test);
    }

    fn note_kill(&mut self, near: Neighbourhood, killer: TestId, missed: impl Iterator<Item = TestId>) {
        for (test, kills) in missed.map(|test| (test, 0.0)).chain([(killer, 1.0)]) {
            for level in near.levels() {
                let record = self.0.entry((level, test)).or_default();
                (record.kills, record.tries) = (record.kills + kills, record.tries + 1.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near(place: usize) -> Neighbourhood {
        Neighbourhood { body: place.into(), block: place.into() }
    }

    #[test]
    fn the_cheapest_comes_first_until_a_dearer_one_has_killed_nearby() {
        let (here, elsewhere) = (near(1), near(2));
        let mut ranking = Ranking::default();
        let order = |ranking: &Ranking, near| {
            let mut tests = [0, 1].map(TestId::new);
            ranking.order(
                &mut tests,
                near,
                |test| Duration::from_millis([10, 1][test.index()]),
                |test| u64::from(test.raw()),
            );
            tests.map(TestId::index)
        };
        assert_eq!(order(&ranking, here), [1, 0]);
        ranking.note_kill(here, TestId::new(0), [TestId::new(1)].into_iter());
        assert_eq!(order(&ranking, here), [0, 1]);
        assert_eq!(order(&ranking, elsewhere), [1, 0]);
    }

    #[test]
    fn a_test_on_another_path_comes_before_a_second_on_the_same() {
        let order = |paths: [u64; 3]| {
            let (mut tests, near) = ([0, 1, 2].map(TestId::new), near(1));
            Ranking::default().order(
                &mut tests,
                near,
                |test| Duration::from_millis(1 + u64::from(test.raw())),
                |at| paths[at.index()],
            );
            tests.map(TestId::index)
        };
        assert_eq!((order([7, 7, 8]), order([7, 8, 9])), ([0, 2, 1], [0, 1, 2]));
    }
}
