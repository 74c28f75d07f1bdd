//! Runs the wrapped command: its output streams through, signals are passed on, and a timeout ends its group.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempPath};

#[cfg(unix)]
use unix::{Child, duplicate, shell_code, spawn};
#[cfg(windows)]
use windows::{Child, duplicate, shell_code, spawn};

/// About what a pipe holds.
const BUFFER: usize = u16::MAX as usize;

pub struct Setup {
    /// Without this the command writes straight to our own streams, so it can tell that they are a terminal.
    pub keep_output: bool,
    pub stdout_to_stderr: bool,
    pub timeout: Option<Duration>,
}

pub struct Run {
    /// As a shell would give it: 124 after a timeout, 128 + N after death by signal N.
    pub code: u8,
    pub killed: bool,
    pub duration: Duration,
    /// Copies of the two streams, if they were kept. They are on disk because they may be of any size.
    pub stdout: Option<TempPath>,
    pub stderr: Option<TempPath>,
}

enum Event {
    MayHaveEnded,
    #[cfg(unix)]
    Signal(i32),
    StreamEnded(io::Result<()>),
}

pub fn run(words: &[OsString], setup: &Setup) -> Result<Run> {
    let mut command = build(words)?;
    let (events, inbox) = mpsc::channel();
    let sink = if setup.stdout_to_stderr { duplicate(io::stderr())? } else { duplicate(io::stdout())? };
    let (stdout, stdout_copy) = route(sink, setup, &events)?;
    let (stderr, stderr_copy) = route(duplicate(io::stderr())?, setup, &events)?;
    command.stdout(stdout).stderr(stderr);

    let started = Instant::now();
    let child = spawn(command, setup, events).with_context(|| cannot_start(words))?;
    let streams = stdout_copy.iter().chain(&stderr_copy).count();
    let status = wait(child, inbox, streams, setup.timeout.unwrap_or(Duration::MAX))?;
    let (code, killed) = (status.map_or(124, shell_code), status.is_none());
    Ok(Run { code, killed, duration: started.elapsed(), stdout: stdout_copy, stderr: stderr_copy })
}

pub fn build(words: &[OsString]) -> Result<Command> {
    let (program, arguments) = words.split_first().context("name a command after --")?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

pub fn cannot_start(words: &[OsString]) -> String {
    format!("cannot start `{}` (no shell is used, so name a program on PATH)", words.join(" ".as_ref()).display())
}

/// Where the command is to write one of its streams, and the copy of it if one is kept.
fn route(sink: File, setup: &Setup, events: &Sender<Event>) -> Result<(Stdio, Option<TempPath>)> {
    if !setup.keep_output {
        return Ok((sink.into(), None));
    }
    let (copy, path) = NamedTempFile::new().context("cannot keep the command's output; check TMPDIR")?.into_parts();
    let (reader, writer) = io::pipe()?;
    let events = events.clone();
    thread::spawn(move || events.send(Event::StreamEnded(relay(reader, copy, sink))));
    Ok((writer.into(), Some(path)))
}

fn relay(mut pipe: impl Read, mut copy: File, mut sink: File) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER];
    loop {
        let length = pipe.read(&mut buffer)?;
        copy.write_all(&buffer[..length])?;
        // Once nobody listens the pipe is dropped, and the command finds out as it would without the gate.
        if length == 0 || sink.write_all(&buffer[..length]).is_err() {
            return Ok(());
        }
    }
}

/// Waits, as a shell pipeline does, for the command and for its streams to end. `None` is a timeout.
fn wait(mut child: Child, inbox: Receiver<Event>, mut streams: usize, timeout: Duration) -> Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut status = None;
    while status.is_none() || streams != 0 {
        match inbox.recv_timeout(timeout.saturating_sub(started.elapsed())) {
            Ok(Event::MayHaveEnded) => status = child.try_wait()?,
            // Only a process that the command left behind holds the streams open, and we are told to stop.
            #[cfg(unix)]
            Ok(Event::Signal(_)) if status.is_some() => break,
            // macOS refuses to signal a group whose last process has just ended.
            #[cfg(unix)]
            Ok(Event::Signal(signal)) => drop(child.signal(signal)),
            Ok(Event::StreamEnded(result)) => {
                result.context("cannot keep the command's output")?;
                streams -= 1;
            }
            Err(_) => {
                // This fails only if the group is gone already.
                child.kill().ok();
                drain(&inbox, streams);
                return Ok(None);
            }
        }
    }
    Ok(status)
}

/// Lets the last output through, without waiting long for a process that left the group and lives on.
fn drain(inbox: &Receiver<Event>, streams: usize) {
    let events = std::iter::from_fn(|| inbox.recv_timeout(Duration::from_secs(1)).ok());
    events.filter(|event| matches!(event, Event::StreamEnded(_))).take(streams).for_each(drop);
}
