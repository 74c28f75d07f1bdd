//! The mutator's side of its workers: starts them, hands them jobs, and ends them on Ctrl-C.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::job::{Ending, Job, Limits, Outcome};
use super::slot::{Order, Slot, Trace};
use super::worker::{self, Reply};
use super::{channel, system};
use crate::error::{Doing, Error, Result};

/// With any of these set, a snapshot test rewrites its snapshot and passes.
pub const BLESSING_VARIABLES: [&str; 12] = [
    "BLESS",
    "GOLDEN_UPDATE",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "REGENERATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
    "UPDATE_SNAPSHOTS",
];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static LIFELINES: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());

/// From now on every running job is ended, and each further one fails with `Error::interrupted`.
pub fn interrupt() {
    INTERRUPTED.store(true, SeqCst);
    for lifeline in LIFELINES.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade) {
        // It fails only if the worker is gone already.
        let _ = lifeline.shutdown(Shutdown::Write);
    }
}

fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Says so if another command holds `path`, and waits for it until Ctrl-C.
pub fn wait_for_lock(lock: &File, path: &Utf8Path) -> Result<()> {
    let mut has_said_so = false;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if is_interrupted() => return Err(Error::interrupted()),
            Err(TryLockError::WouldBlock) => {}
            taken => return taken.doing(format!("lock {path}")),
        }
        if !std::mem::replace(&mut has_said_so, true) {
            anstream::eprintln!("Waiting for another run in {path}");
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Has as many workers as were ever wanted at once.
pub struct Pool {
    slots_folder: Utf8PathBuf,
    probes: usize,
    last_slot: AtomicU32,
    can_isolate: AtomicBool,
    idle: Mutex<Vec<Worker>>,
}

pub struct Run {
    pub outcome: Outcome,
    pub trace: Trace,
}

impl Run {
    /// For a judge that did not get as far as running.
    pub fn failed(why: &str) -> Self {
        Self { outcome: Outcome { stderr: why.to_owned(), ..Outcome::of(Ending::Exit(1)) }, trace: Trace::default() }
    }
}

impl Pool {
    pub fn new(slots_folder: &Utf8Path, probes: usize) -> Self {
        let (slots_folder, can_isolate) = (slots_folder.to_owned(), true.into());
        Self { slots_folder, probes, last_slot: 0.into(), can_isolate, idle: Mutex::default() }
    }

    pub fn isolates(&self) -> bool {
        self.can_isolate.load(SeqCst)
    }

    /// For a tool such as Cargo.
    pub fn run_tool(&self, job: &Job, limits: Limits) -> Result<Outcome> {
        Ok(self.run(job, limits, &Order::default())?.outcome)
    }

    pub fn run(&self, job: &Job, limits: Limits, order: &Order) -> Result<Run> {
        self.run_together(job, limits, order, &mut || {}).map(|[run]| run)
    }

    /// Starts `N` runs of the job at the same moment.
    pub fn run_together<const N: usize>(
        &self,
        job: &Job,
        limits: Limits,
        order: &Order,
        on_idle: &mut dyn FnMut(),
    ) -> Result<[Run; N]> {
        let mut workers = (0..N).map(|_| self.take()).collect::<Result<Vec<_>>>()?;
        workers.iter_mut().for_each(|worker| worker.send(job, limits, order));
        let runs =
            workers.into_iter().map(|worker| self.receive(worker, order, on_idle)).collect::<Result<Vec<_>>>()?;
        runs.try_into().map_err(|_| Error::own_fault("a worker's reply was lost"))
    }

    fn take(&self) -> Result<Worker> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let worker = idle.map_or_else(|| self.new_worker(), Ok);
        if is_interrupted() { Err(Error::interrupted()) } else { worker }
    }

    fn new_worker(&self) -> Result<Worker> {
        let number = self.last_slot.fetch_add(1, SeqCst) + 1;
        let slot = Slot::create(&self.slots_folder, number, self.probes).doing("make a worker's channel")?;
        Ok(Worker { process: self.start_process(number)?, slot })
    }

    fn start_process(&self, slot: u32) -> Result<Process> {
        if self.isolates() {
            match Process::start(slot, &[worker::ISOLATE]) {
                Ok(process) => return Ok(process),
                Err(_) => self.can_isolate.store(false, SeqCst),
            }
        }
        Process::start(slot, &[]).doing(format!("start a worker with a folder in {}", std::env::temp_dir().display()))
    }

    fn receive(&self, mut worker: Worker, order: &Order, on_idle: &mut dyn FnMut()) -> Result<Run> {
        let mut line = String::new();
        while worker.process.replies.read_line(&mut line).is_ok() && line == worker::IDLE {
            on_idle();
            line.clear();
        }
        let reply = match serde_json::from_str(&line).ok() {
            Some(reply) => reply,
            None if is_interrupted() => return Err(Error::interrupted()),
            // Outside a namespace, a mutant can end its worker.
            None => Reply { outcome: Ok(Outcome::of(Ending::Signal(9))), is_last: true },
        };
        let mut outcome = reply.outcome.doing("run a job")?;
        let trace = worker.slot.collect(order, &mut outcome);
        if reply.is_last {
            worker.process = self.start_process(worker.slot.number)?;
        }
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
        Ok(Run { outcome, trace })
    }
}

struct Worker {
    process: Process,
    slot: Slot,
}

impl Worker {
    fn send(&mut self, job: &Job, limits: Limits, order: &Order) {
        self.slot.prepare(order);
        let request = serde_json::to_string(&(job, limits)).unwrap_or_default() + "\n";
        // A worker that is gone shows as a missing reply.
        let _ = (&*self.process.lifeline).write_all(request.as_bytes());
    }
}

struct Process {
    child: Child,
    lifeline: Arc<UnixStream>,
    replies: BufReader<UnixStream>,
}

impl Process {
    fn start(slot: u32, mode: &[&str]) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(system::own_program()?);
        command.args([worker::COMMAND, &slot.to_string()]).args(mode);
        command.env(&*channel::SLOT_VARIABLE.to_string_lossy(), slot.to_string());
        for name in BLESSING_VARIABLES {
            command.env_remove(name);
        }
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::null());
        let child = command.spawn()?;
        drop(command);
        let mut process = Self { child, replies: BufReader::new(ours.try_clone()?), lifeline: Arc::new(ours) };
        let mut lifelines = LIFELINES.lock().unwrap_or_else(PoisonError::into_inner);
        lifelines.retain(|lifeline| lifeline.strong_count() > 0);
        lifelines.push(Arc::downgrade(&process.lifeline));
        drop(lifelines);
        let mut greeting = String::new();
        process.replies.read_line(&mut greeting)?;
        if greeting == worker::READY { Ok(process) } else { Err(io::Error::other("it ended at once")) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.lifeline.shutdown(Shutdown::Write);
        let _ = self.child.wait();
    }
}
