//! On Unix the command leads a process group, and the gate passes signals on to it.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::Sender;
use std::thread;

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::{Event, Setup};

pub type Child = Box<dyn ChildWrapper>;

/// Takes the command for good: our ends of its pipes must close, or the streams would never end.
pub(super) fn spawn(command: Command, setup: &Setup, events: Sender<Event>) -> io::Result<Child> {
    // Only the terminal's foreground group may read from it, so an interactive command stays in ours.
    let shares_terminal = io::stdin().is_terminal() && setup.timeout.is_none();
    let mut command = CommandWrap::from(command);
    if !shares_terminal {
        command.wrap(ProcessGroup::leader());
    }

    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let child = command.spawn()?;
    // Caught only now, so that the command inherits `nohup`.
    signals.add_signal(SIGHUP)?;
    thread::spawn(move || {
        // The terminal has sent these two to the command already.
        let unsent = |signal: &i32| !(shares_terminal && [SIGINT, SIGQUIT].contains(signal));
        for signal in signals.forever().filter(unsent) {
            let event = if signal == SIGCHLD { Event::MayHaveEnded } else { Event::Signal(signal) };
            // Once the command is over, a signal is the gate's own again.
            if events.send(event).is_err() {
                emulate_default_handler(signal).ok();
            }
        }
    });
    Ok(child)
}

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub fn shell_code(status: ExitStatus) -> u8 {
    status.signal().map(|signal| 128 + signal).or(status.code()).map_or(u8::MAX, |code| code as u8)
}
