//! Decides which jobs may run at once. It spans all lanes, since a port or a path outside the copy does too.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// What a job tolerates beside it. The number is that of its judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    Any(usize),
    OtherJudges(usize),
    Nobody,
}

pub struct Turns {
    cores: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// One entry for each core in use.
    running: Vec<Company>,
    loners_waiting: usize,
    /// Those who wait for more than a free core, whom one wake-up might miss.
    choosers_waiting: usize,
}

/// Ends when it is dropped.
pub struct Turn<'a> {
    turns: &'a Turns,
    company: Company,
    cores: usize,
}

impl Turns {
    pub fn new(cores: usize) -> Self {
        Self { cores, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn take(&self, company: Company, cores: usize) -> Turn<'_> {
        let is_loner = usize::from(company == Company::Nobody);
        let mut state = self.state();
        state.loners_waiting += is_loner;
        while !state.admits(company, self.cores.saturating_sub(cores)) {
            let is_chooser = usize::from(cores > 1 || state.running.len() < self.cores || is_loner == 1);
            state.choosers_waiting += is_chooser;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.choosers_waiting -= is_chooser;
        }
        state.loners_waiting -= is_loner;
        state.running.extend(std::iter::repeat_n(company, cores));
        Turn { turns: self, company, cores }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn admits(&self, company: Company, most_running: usize) -> bool {
        use Company::{Any, Nobody, OtherJudges};
        let clashes = |other: &Company| match (company, *other) {
            (Nobody, _) | (_, Nobody) => true,
            (Any(_), Any(_)) => false,
            (Any(one) | OtherJudges(one), Any(other) | OtherJudges(other)) => one == other,
        };
        self.running.len() <= most_running
            && (company == Nobody || self.loners_waiting == 0)
            && !self.running.iter().any(clashes)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state();
        for _ in 0..self.cores {
            if let Some(at) = state.running.iter().position(|company| *company == self.company) {
                state.running.swap_remove(at);
            }
        }
        if state.choosers_waiting > 0 || self.cores > 1 || self.company == Company::Nobody {
            self.turns.changed.notify_all();
        } else {
            self.turns.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Company::{Any, Nobody, OtherJudges};
    use super::*;

    #[test]
    fn a_job_is_admitted_only_where_it_and_the_others_tolerate_it() {
        let admits =
            |running: &[Company], company| State { running: running.to_vec(), ..State::default() }.admits(company, 1);
        assert!(admits(&[Any(1)], Any(1)) && admits(&[OtherJudges(1)], Any(2)) && admits(&[], Nobody));
        assert!(!admits(&[Any(1)], OtherJudges(1)) && !admits(&[OtherJudges(1)], Any(1)));
        assert!(!admits(&[Any(1)], Nobody) && !admits(&[Nobody], Any(1)) && !admits(&[Any(1), Any(2)], Any(3)));
        assert!(!State { loners_waiting: 1, ..State::default() }.admits(Any(1), 1));
    }

    #[test]
    fn under_contention_everyone_gets_a_turn_and_a_loner_has_its_own() {
        let (turns, inside) = (Turns::new(3), Mutex::new(Vec::new()));
        let work = |seed: u64| {
            let mut dice = fastrand::Rng::with_seed(seed);
            for _ in 0..200 {
                let (company, cores) =
                    dice.choice([(Any(0), 1), (Any(1), 1), (Any(0), 2), (OtherJudges(0), 1), (Nobody, 1)]).unwrap();
                let _turn = turns.take(company, cores);
                inside.lock().unwrap().push((seed, company, cores));
                std::thread::yield_now();
                let mut inside = inside.lock().unwrap();
                assert!(inside.iter().map(|job| job.2).sum::<usize>() <= 3);
                assert!(inside.len() == 1 || inside.iter().all(|job| job.1 != Nobody));
                inside.retain(|job| job.0 != seed);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|seed| drop(scope.spawn(move || work(seed)))));
        let state = turns.state();
        assert_eq!((state.running.len(), state.loners_waiting, state.choosers_waiting), (0, 0, 0));
    }
}
