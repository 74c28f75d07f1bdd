//! Orders judges by what a try costs over its chance to kill, learning from the kills so far.

use std::collections::HashMap;
use std::time::Duration;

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
    pub fn order(&self, judges: &mut [usize], near: Neighbourhood, cost: impl Fn(usize) -> Duration) {
        judges.sort_by_cached_key(|&judge| {
            // Each wider level is the prior of the next.
            let chance = near.levels().iter().fold(0.3, |prior, &level| {
                let record = self.0.get(&(level, judge)).copied().unwrap_or_default();
                (record.kills + prior) / (record.tries + 1.0)
            });
            (cost(judge).as_nanos() as f64 / chance) as u64
        });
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
            ranking.order(&mut judges, near, |judge| Duration::from_millis([10, 1][judge]));
            judges
        };
        assert_eq!(order(&ranking, here), [1, 0]);
        ranking.note_kill(here, 0, [1].into_iter());
        assert_eq!(order(&ranking, here), [0, 1]);
        assert_eq!(order(&ranking, elsewhere), [1, 0]);
    }
}
