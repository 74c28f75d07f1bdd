//! Decides which jobs may run at once. One scheduler covers all build directories, because jobs in different
//! directories can still share a port or an outside path.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::ids::TestId;

/// The jobs that must not run at the same time as a given job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    None,
    /// No other run of the same test may run at the same time.
    FromItself,
    /// No other job may run at the same time.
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
    running: Vec<Demand>,
    cores_in_use: usize,
    /// This counts the running jobs that have given up their cores.
    blocked: usize,
    waiting_to_run_alone: usize,
    /// This counts the waiting threads for which one freed core may not be enough. `notify_one` might wake a thread
    /// that cannot run, so all threads are woken while the count is above zero.
    waiting_for_more_than_a_core: usize,
}

/// A job's permission to run, which is released when it is dropped.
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
            let needs_more = usize::from(cores > 1 || state.cores_in_use < self.cores || runs_alone);
            state.waiting_for_more_than_a_core += needs_more;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting_for_more_than_a_core -= needs_more;
        }
        state.waiting_to_run_alone -= usize::from(runs_alone);
        state.running.push(demand);
        state.cores_in_use += cores;
        Permit { scheduler: self, demand, cores }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn admits(&self, (test, isolation): Demand, most_in_use: usize) -> bool {
        let clashes = |&(other_test, other): &Demand| match (isolation, other) {
            (Isolation::Full, _) | (_, Isolation::Full) => true,
            (Isolation::None, Isolation::None) => false,
            _ => test == other_test,
        };
        // A job that must run alone holds new jobs back, so that its turn comes. Behind a blocked job its turn may be
        // many seconds away, and the cores would be idle until then.
        let is_held_back = isolation != Isolation::Full && self.waiting_to_run_alone > 0 && self.blocked == 0;
        self.cores_in_use <= most_in_use && !is_held_back && !self.running.iter().any(clashes)
    }
}

impl Permit<'_> {
    /// Releases the cores of a job that has blocked. The job may wake up, so jobs that conflict with it keep waiting.
    pub fn free_cores(&mut self) {
        let mut state = self.scheduler.state();
        state.blocked += usize::from(self.cores > 0);
        state.cores_in_use -= std::mem::take(&mut self.cores);
        self.scheduler.changed.notify_all();
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.scheduler.state();
        state.blocked -= usize::from(self.cores == 0);
        state.cores_in_use -= self.cores;
        if let Some(at) = state.running.iter().position(|demand| *demand == self.demand) {
            state.running.swap_remove(at);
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
        let admits = |running: &[Demand], demand| {
            State { running: running.to_vec(), cores_in_use: running.len(), ..State::default() }.admits(demand, 1)
        };
        assert!(admits(&[shared(1)], shared(1)) && admits(&[once(1)], shared(2)) && admits(&[], ALONE));
        assert!(!admits(&[shared(1)], once(1)) && !admits(&[once(1)], shared(1)));
        assert!(!admits(&[shared(1)], ALONE) && !admits(&[ALONE], shared(1)));
        assert!(!admits(&[shared(1), shared(2)], shared(3)));
        assert!(!State { waiting_to_run_alone: 1, ..State::default() }.admits(shared(1), 1));
    }

    #[test]
    fn a_blocked_job_frees_its_core_and_still_holds_off_what_must_run_alone() {
        let scheduler = Scheduler::new(1);
        let mut permit = scheduler.wait(None, Isolation::None, 1);
        assert!(!scheduler.state().admits(shared(1), 0));
        permit.free_cores();
        assert!(scheduler.state().admits(shared(1), 0) && !scheduler.state().admits(ALONE, 0));
        drop(permit);
        assert!(scheduler.state().admits(ALONE, 0));
    }

    #[test]
    fn a_job_that_waits_to_run_alone_holds_nothing_back_while_another_is_blocked() {
        let scheduler = Scheduler::new(2);
        let mut permit = scheduler.wait(None, Isolation::None, 1);
        scheduler.state().waiting_to_run_alone = 1;
        assert!(!scheduler.state().admits(shared(1), 1));
        (0..2).for_each(|_| permit.free_cores());
        assert!(scheduler.state().admits(shared(1), 1));
        drop(permit);
        assert!(!scheduler.state().admits(shared(1), 1));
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
