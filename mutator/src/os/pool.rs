//! The mutator's side of its workers: starts them, and hands them jobs.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use camino::Utf8Path;

use super::interrupt::{close_on_interrupt, is_interrupted, was_closed};
use super::job::{Ending, Job, Limits, Outcome, WATCH_COMMAND, WATCH_PATHS};
use super::worker::{self, Reply};
use super::{shared_memory, system};
use crate::error::{Error, Result};

/// Has as many workers as were ever wanted at once.
pub struct Pool {
    /// Variables of the mutator's own environment that no job inherits.
    hidden_variables: &'static [&'static str],
    last_number: AtomicU32,
    can_isolate: AtomicBool,
    /// If its workers are confined: their scratch folder, and the one that they share with the mutator.
    writable: Option<[String; 2]>,
    idle: Mutex<Vec<Worker>>,
}

/// Whether jobs with made-up inputs are kept from the network and from the user's files.
#[derive(Clone, Copy, PartialEq)]
pub enum Confinement {
    Enforced,
    Waived,
}

impl Confinement {
    /// The job exits with `REACHED_OUTSIDE` as soon as it tries to.
    pub fn watching(self, job: Job) -> Job {
        self.traced("writes", job)
    }

    /// The same, also once it has printed something and then looks for a file that is not there.
    pub fn watching_paths(self, job: Job) -> Job {
        self.traced(WATCH_PATHS, job)
    }

    fn traced(self, mode: &str, job: Job) -> Job {
        let Some(own) = system::own_program().ok().filter(|_| self == Self::Enforced) else { return job };
        let args = [WATCH_COMMAND.to_owned(), mode.to_owned(), job.program].into_iter().chain(job.args).collect();
        Job { program: own.to_string_lossy().into_owned(), args, ..job }
    }
}

impl Pool {
    pub fn new(hidden_variables: &'static [&'static str]) -> Self {
        Self {
            hidden_variables,
            last_number: 0.into(),
            can_isolate: true.into(),
            writable: None,
            idle: Mutex::default(),
        }
    }

    /// Its jobs can write only in `shared`, and in a folder of their own in place of `scratch`.
    pub fn confined(
        hidden_variables: &'static [&'static str],
        confinement: Confinement,
        scratch: &Utf8Path,
        shared: &Utf8Path,
    ) -> Result<Self> {
        if confinement == Confinement::Waived {
            return Ok(Self::new(hidden_variables));
        }
        std::fs::create_dir_all(scratch).with_context(|| format!("cannot make {scratch}"))?;
        let pool = Self { writable: Some([scratch.to_string(), shared.to_string()]), ..Self::new(hidden_variables) };
        match pool.run(&confinement.watching(Job::shell("true")), Limits::NONE) {
            Ok(outcome) if outcome.succeeded() => Ok(pool),
            Err(failure) if failure.is_interrupt() => Err(failure),
            _ => Err(Error::bad_input(
                "this system cannot confine your functions, which would be called with made-up arguments. That needs \
                 Linux 5.12, with namespaces and ptrace allowed. In a machine that you can throw away, pass \
                 --allow-writes-and-network",
            )),
        }
    }

    /// False once the system has refused a worker its own namespaces.
    pub fn isolates(&self) -> bool {
        self.can_isolate.load(SeqCst)
    }

    pub fn run(&self, job: &Job, limits: Limits) -> Result<Outcome> {
        let mut worker = self.take()?;
        worker.send(job, limits);
        let outcome = self.receive(&mut worker, &mut || {})?;
        self.put_back(worker);
        Ok(outcome)
    }

    /// For a job that has no mutant in it.
    pub fn run_without_namespaces(&self, job: &Job, limits: Limits) -> Result<Outcome> {
        let number = self.last_number.fetch_add(1, SeqCst) + 1;
        let mut worker = Worker::start(number, &[], self.hidden_variables).context("cannot start a worker")?;
        worker.send(job, limits);
        self.receive(&mut worker, &mut || {})
    }

    pub fn take(&self) -> Result<Worker> {
        let next = || self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let idle = std::iter::from_fn(next).find(|worker| !was_closed(&worker.connection));
        let worker = idle.map_or_else(|| self.start(self.last_number.fetch_add(1, SeqCst) + 1), Ok);
        if is_interrupted() { Err(Error::interrupted()) } else { worker }
    }

    /// Waits for the job that the worker was sent. `on_idle` is called whenever all threads of the job fall asleep.
    pub fn receive(&self, worker: &mut Worker, on_idle: &mut dyn FnMut()) -> Result<Outcome> {
        let mut line = String::new();
        while worker.replies.read_line(&mut line).is_ok() && line == worker::IDLE {
            on_idle();
            line.clear();
        }
        let reply = match serde_json::from_str(&line).ok() {
            Some(reply) => reply,
            None if is_interrupted() => return Err(Error::interrupted()),
            // Outside a namespace, a job can end its worker.
            None => Reply { outcome: Ok(Outcome::of(Ending::Signal(9))), is_last: true },
        };
        let outcome = reply.outcome.map_err(anyhow::Error::msg).context("cannot run a job")?;
        if reply.is_last {
            *worker = self.start(worker.number)?;
        }
        Ok(outcome)
    }

    pub fn put_back(&self, worker: Worker) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
    }

    fn start(&self, number: u32) -> Result<Worker> {
        if let Some([scratch, shared]) = &self.writable {
            let worker = Worker::start(number, &[worker::ISOLATE, scratch, shared], self.hidden_variables);
            return Ok(worker.context("cannot start a confined worker")?);
        }
        if self.isolates() {
            match Worker::start(number, &[worker::ISOLATE], self.hidden_variables) {
                Ok(worker) => return Ok(worker),
                Err(_) => self.can_isolate.store(false, SeqCst),
            }
        }
        let failure = || format!("cannot start a worker with a folder in {}", std::env::temp_dir().display());
        Ok(Worker::start(number, &[], self.hidden_variables).with_context(failure)?)
    }
}

pub struct Worker {
    /// Every process of its jobs can find this out.
    pub number: u32,
    child: Child,
    connection: Arc<UnixStream>,
    replies: BufReader<UnixStream>,
}

impl Worker {
    pub fn send(&mut self, job: &Job, limits: Limits) {
        let request = serde_json::to_string(&(job, limits)).unwrap_or_default() + "\n";
        // A worker that is gone shows as a missing reply.
        let _ = (&*self.connection).write_all(request.as_bytes());
    }

    fn start(number: u32, mode: &[&str], hidden_variables: &[&str]) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(system::own_program()?);
        command.args([worker::COMMAND, &number.to_string()]).args(mode);
        command.env(shared_memory::SLOT_VARIABLE, number.to_string());
        for name in hidden_variables {
            command.env_remove(name);
        }
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::null());
        let child = command.spawn()?;
        drop(command);
        let mut worker = Self { number, child, replies: BufReader::new(ours.try_clone()?), connection: Arc::new(ours) };
        close_on_interrupt(&worker.connection);
        let mut greeting = String::new();
        worker.replies.read_line(&mut greeting)?;
        if greeting == worker::READY { Ok(worker) } else { Err(io::Error::other("it ended at once")) }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.connection.shutdown(Shutdown::Write);
        let _ = self.child.wait();
    }
}
