//! Decides which jobs may run at once. It spans all build directories, since a port or a path outside the copy does too.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::ids::TestId;

/// What must not run beside a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    None,
    /// Another run of the same test.
    FromItself,
    /// Any other job.
    Full,
}

pub struct Scheduler {
    cores: usize,
    state: Mutex<State>,
    changed: Condvar,
}

type Demand = (Option<TestId>, Isolation);

#[derive(Default)]
struct State {
    /// One entry for each core in use.
    running: Vec<Demand>,
    waiting_to_run_alone: usize,
    /// Waking just one thread might miss these, so all are woken while there are any.
    waiting_for_more_than_a_core: usize,
}

/// The right to run, which ends when it is dropped.
pub struct Permit<'a> {
    scheduler: &'a Scheduler,
    demand: Demand,
    cores: usize,
}

impl Scheduler {
    pub fn new(cores: usize) -> Self {
        Self { cores, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn wait_to_run_alone(&self) -> Permit<'_> {
        self.wait(None, Isolation::Full, 1)
    }

    pub fn wait(&self, test: Option<TestId>, isolation: Isolation, cores: usize) -> Permit<'_> {
        let (demand, runs_alone) = ((test, isolation), isolation == Isolation::Full);
        let mut state = self.state();
        state.waiting_to_run_alone += usize::from(runs_alone);
        while !state.admits(demand, self.cores.saturating_sub(cores)) {
            let needs_more = usize::from(cores > 1 || state.running.len() < self.cores || runs_alone);
            state.waiting_for_more_than_a_core += needs_more;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting_for_more_than_a_core -= needs_more;
        }
        state.waiting_to_run_alone -= usize::from(runs_alone);
        state.running.extend(std::iter::repeat_n(demand, cores));
        Permit { scheduler: self, demand, cores }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn admits(&self, (test, isolation): Demand, most_running: usize) -> bool {
        let clashes = |&(other_test, other): &Demand| match (isolation, other) {
            (Isolation::Full, _) | (_, Isolation::Full) => true,
            (Isolation::None, Isolation::None) => false,
            _ => test == other_test,
        };
        self.running.len() <= most_running
            && (isolation == Isolation::Full || self.waiting_to_run_alone == 0)
            && !self.running.iter().any(clashes)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.scheduler.state();
        for _ in 0..self.cores {
            if let Some(at) = state.running.iter().position(|demand| *demand == self.demand) {
                state.running.swap_remove(at);
            }
        }
        if state.waiting_for_more_than_a_core > 0 || self.cores > 1 || self.demand.1 == Isolation::Full {
            self.scheduler.changed.notify_all();
        } else {
            self.scheduler.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALONE: Demand = (None, Isolation::Full);

    fn shared(test: usize) -> Demand {
        (Some(TestId::new(test)), Isolation::None)
    }

    fn once(test: usize) -> Demand {
        (Some(TestId::new(test)), Isolation::FromItself)
    }

    #[test]
    fn a_job_is_admitted_only_where_it_and_the_others_tolerate_it() {
        let admits =
            |running: &[Demand], demand| State { running: running.to_vec(), ..State::default() }.admits(demand, 1);
        assert!(admits(&[shared(1)], shared(1)) && admits(&[once(1)], shared(2)) && admits(&[], ALONE));
        assert!(!admits(&[shared(1)], once(1)) && !admits(&[once(1)], shared(1)));
        assert!(!admits(&[shared(1)], ALONE) && !admits(&[ALONE], shared(1)));
        assert!(!admits(&[shared(1), shared(2)], shared(3)));
        assert!(!State { waiting_to_run_alone: 1, ..State::default() }.admits(shared(1), 1));
    }

    #[test]
    fn under_contention_every_job_runs_and_an_isolated_one_runs_alone() {
        let (scheduler, inside) = (Scheduler::new(3), Mutex::new(Vec::new()));
        let work = |seed: u64| {
            let mut dice = fastrand::Rng::with_seed(seed);
            for _ in 0..200 {
                let ((test, isolation), cores) =
                    dice.choice([(shared(0), 1), (shared(1), 1), (shared(0), 2), (once(0), 1), (ALONE, 1)]).unwrap();
                let _permit = scheduler.wait(test, isolation, cores);
                inside.lock().unwrap().push((seed, isolation, cores));
                std::thread::yield_now();
                let mut inside = inside.lock().unwrap();
                assert!(inside.iter().map(|job| job.2).sum::<usize>() <= 3);
                assert!(inside.len() == 1 || inside.iter().all(|job| job.1 != Isolation::Full));
                inside.retain(|job| job.0 != seed);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|seed| drop(scope.spawn(move || work(seed)))));
        let state = scheduler.state();
        assert_eq!((state.running.len(), state.waiting_to_run_alone, state.waiting_for_more_than_a_core), (0, 0, 0));
    }
}
