//! Orders judges by what a try costs over its chance to kill, learning from the kills so far.

use std::collections::HashMap;
use std::time::Duration;

const PENALTY_FOR_A_MISS: u64 = 4;

/// A judge's record is kept for the whole run, for each function, and for each block.
#[derive(Default)]
pub struct Ranking(HashMap<(Level, usize), Record>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Run,
    Body(usize),
    Block(usize),
}

#[derive(Clone, Copy, Default)]
struct Record {
    kills: f64,
    tries: f64,
}

/// Where a mutant lies.
#[derive(Clone, Copy)]
pub struct Neighbourhood {
    pub body: usize,
    pub block: usize,
}

impl Neighbourhood {
    fn levels(self) -> [Level; 3] {
        [Level::Run, Level::Body(self.body), Level::Block(self.block)]
    }
}

impl Ranking {
    /// `path` is the same for judges that take the same branches of the function.
    pub fn order(
        &self,
        judges: &mut [usize],
        near: Neighbourhood,
        cost: impl Fn(usize) -> Duration,
        path: impl Fn(usize) -> u64,
    ) {
        let price = |judge: usize| {
            // Each wider level is the prior of the next.
            let chance = near.levels().iter().fold(0.3, |prior, &level| {
                let record = self.0.get(&(level, judge)).copied().unwrap_or_default();
                (record.kills + prior) / (record.tries + 1.0)
            });
            (cost(judge).as_nanos() as f64 / chance) as u64
        };
        let mut priced: Vec<_> = judges.iter().map(|&judge| (price(judge), judge)).collect();
        priced.sort_unstable();
        // A judge is heard only after those before it have missed, and it is likely to miss as those on its path did.
        let mut earlier: HashMap<u64, u64> = HashMap::new();
        for (price, judge) in &mut priced {
            let misses = earlier.entry(path(*judge)).or_default();
            *price = price.saturating_mul(1 + PENALTY_FOR_A_MISS * *misses);
            *misses += 1;
        }
        priced.sort_unstable();
        judges.iter_mut().zip(priced).for_each(|(place, (_, judge))| *place = judge);
    }

    /// Survivors teach nothing, since every judge misses them.
    pub fn note_kill(&mut self, near: Neighbourhood, killer: usize, missed: impl Iterator<Item = usize>) {
        for (judge, kills) in missed.map(|judge| (judge, 0.0)).chain([(killer, 1.0)]) {
            for level in near.levels() {
                let record = self.0.entry((level, judge)).or_default();
                (record.kills, record.tries) = (record.kills + kills, record.tries + 1.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheapest_comes_first_until_a_dearer_one_has_killed_nearby() {
        let (here, elsewhere) = (Neighbourhood { body: 1, block: 1 }, Neighbourhood { body: 2, block: 2 });
        let mut ranking = Ranking::default();
        let order = |ranking: &Ranking, near| {
            let mut judges = [0, 1];
            ranking.order(&mut judges, near, |judge| Duration::from_millis([10, 1][judge]), |judge| judge as u64);
            judges
        };
        assert_eq!(order(&ranking, here), [1, 0]);
        ranking.note_kill(here, 0, [1].into_iter());
        assert_eq!(order(&ranking, here), [0, 1]);
        assert_eq!(order(&ranking, elsewhere), [1, 0]);
    }

    #[test]
    fn a_judge_on_another_path_comes_before_a_second_on_the_same() {
        let order = |paths: [u64; 3]| {
            let (mut judges, near) = ([0, 1, 2], Neighbourhood { body: 1, block: 1 });
            Ranking::default().order(
                &mut judges,
                near,
                |judge| Duration::from_millis(1 + judge as u64),
                |at| paths[at],
            );
            judges
        };
        assert_eq!((order([7, 7, 8]), order([7, 8, 9])), ([0, 2, 1], [0, 1, 2]));
    }
}
