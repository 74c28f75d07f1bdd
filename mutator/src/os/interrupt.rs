//! Ends all jobs at once, on Ctrl-C or when the time is up.

use std::fs::{File, TryLockError};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use anyhow::Context;
use camino::Utf8Path;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::error::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static CONNECTIONS: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());

/// From now on every running job is ended, and each further one fails with `Error::interrupted`.
pub fn interrupt() {
    INTERRUPTED.store(true, SeqCst);
    for connection in CONNECTIONS.lock().unwrap_or_else(PoisonError::into_inner).drain(..).filter_map(|it| it.upgrade())
    {
        // It fails only if the worker is gone already.
        let _ = connection.shutdown(Shutdown::Write);
    }
}

/// For a step that keeps what it has done so far. An interrupt ends only that step.
pub fn until_an_interrupt(step: Result<()>) -> Result<()> {
    match step {
        Err(failure) if failure.is_interrupt() => INTERRUPTED.store(false, SeqCst),
        other => other?,
    }
    Ok(())
}

/// For a short step without which all earlier work would be lost. Only a second interrupt ends it.
pub fn again_after_an_interrupt<T>(step: impl Fn() -> Result<T>) -> Result<T> {
    step().or_else(|failure| until_an_interrupt(Err(failure)).and_then(|()| step()))
}

pub fn interrupt_on_signals() -> Result<()> {
    // SAFETY: to ignore a signal runs no code.
    let is_under_nohup = unsafe { libc::signal(SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    // A hangup is caught even under `nohup`, so that jobs do not inherit that it is ignored.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP]).context("cannot listen for Ctrl-C")?;
    let interrupts = move |signal: &i32| !(is_under_nohup && *signal == SIGHUP);
    std::thread::spawn(move || signals.forever().filter(interrupts).for_each(|_| interrupt()));
    Ok(())
}

pub(super) fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// A worker ends its job when its connection closes.
pub(super) fn close_on_interrupt(connection: &Arc<UnixStream>) {
    let mut connections = CONNECTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    connections.retain(|connection| connection.strong_count() > 0);
    connections.push(Arc::downgrade(connection));
}

/// Whether an interrupt has closed it, which may be over by now.
pub(super) fn was_closed(connection: &Arc<UnixStream>) -> bool {
    Arc::weak_count(connection) == 0
}

/// If another command holds `path`, calls `on_wait` once and waits until it is free or an interrupt comes.
pub fn wait_for_lock(lock: &File, path: &Utf8Path, on_wait: &dyn Fn(&Utf8Path)) -> Result<()> {
    let mut has_waited = false;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if is_interrupted() => return Err(Error::interrupted()),
            Err(TryLockError::WouldBlock) => {}
            taken => return Ok(taken.with_context(|| format!("cannot lock {path}"))?),
        }
        if !std::mem::replace(&mut has_waited, true) {
            on_wait(path);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
