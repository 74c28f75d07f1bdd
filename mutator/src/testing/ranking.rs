//! Orders tests by what a try costs over its chance to kill, learning from the kills so far.

use std::collections::HashMap;
use std::time::Duration;

use crate::ids::{BodyId, ProbeId, TestId};

const PENALTY_FOR_A_MISS: u64 = 4;

/// A test's record is kept for the whole run, for each function, and for each block.
#[derive(Default)]
pub struct Ranking(HashMap<(Level, TestId), Record>);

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
pub struct Neighbourhood {
    pub body: BodyId,
    pub block: ProbeId,
}

impl Neighbourhood {
    fn levels(self) -> [Level; 3] {
        [Level::Run, Level::Body(self.body), Level::Block(self.block)]
    }
}

impl Ranking {
    /// `path` is the same for tests that take the same branches of the function.
    pub fn order(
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

    /// Survivors teach nothing, since every test misses them.
    pub fn note_kill(&mut self, near: Neighbourhood, killer: TestId, missed: impl Iterator<Item = TestId>) {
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
