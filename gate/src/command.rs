//! Runs the wrapped command: its output streams through, signals are passed on, and a timeout ends its group.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::{NamedTempFile, TempPath};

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

    // Only the terminal's foreground group may read from it, so an interactive command stays in ours.
    let shares_terminal = io::stdin().is_terminal() && setup.timeout.is_none();
    let mut command = CommandWrap::from(command);
    if !shares_terminal {
        command.wrap(ProcessGroup::leader());
    }

    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let started = Instant::now();
    let mut child = command.spawn().with_context(|| cannot_start(words))?;
    // Our ends of the pipes must close, or the streams would never end.
    drop(command);
    // Caught only now, so that the command inherits `nohup`.
    signals.add_signal(SIGHUP)?;
    thread::spawn(move || {
        // The terminal has sent these two to the command already.
        let unsent = |signal: &i32| !(shares_terminal && [SIGINT, SIGQUIT].contains(signal));
        for signal in signals.forever().filter(unsent) {
            // Once the command is over, a signal is the gate's own again.
            if events.send(Event::Signal(signal)).is_err() {
                emulate_default_handler(signal).ok();
            }
        }
    });

    let streams = stdout_copy.iter().chain(&stderr_copy).count();
    let status = wait(child.as_mut(), inbox, streams, setup.timeout.unwrap_or(Duration::MAX))?;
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

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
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
fn wait(
    child: &mut dyn ChildWrapper,
    inbox: Receiver<Event>,
    mut streams: usize,
    timeout: Duration,
) -> Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut status = None;
    while status.is_none() || streams != 0 {
        match inbox.recv_timeout(timeout.saturating_sub(started.elapsed())) {
            Ok(Event::Signal(SIGCHLD)) => status = child.try_wait()?,
            // Only a process that the command left behind holds the streams open, and we are told to stop.
            Ok(Event::Signal(_)) if status.is_some() => break,
            Ok(Event::Signal(signal)) => child.signal(signal)?,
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

fn shell_code(status: ExitStatus) -> u8 {
    status.signal().map(|signal| 128 + signal).or(status.code()).map_or(u8::MAX, |code| code as u8)
}
