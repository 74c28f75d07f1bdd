//! Windows has no signals to pass on: the console sends Ctrl-C to the command and to the gate alike.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::{Event, Setup};

pub struct Child {
    id: u32,
    /// While this is open, no other process can get the id.
    _handle: OwnedHandle,
    ending: Receiver<io::Result<ExitStatus>>,
}

/// Takes the command for good: our ends of its pipes must close, or the streams would never end.
pub(super) fn spawn(mut command: Command, _: &Setup, events: Sender<Event>) -> io::Result<Child> {
    let mut process = command.spawn()?;
    let (sender, ending) = mpsc::channel();
    let child = Child { id: process.id(), _handle: process.as_handle().try_clone_to_owned()?, ending };
    thread::spawn(move || {
        // After a timeout nobody listens.
        sender.send(process.wait()).ok();
        events.send(Event::MayHaveEnded).ok();
    });
    Ok(child)
}

impl Child {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.ending.try_recv().ok().transpose()
    }

    /// Ends the command and all that descends from it.
    pub fn kill(&mut self) -> io::Result<()> {
        let mut taskkill = Command::new("taskkill");
        taskkill.args(["/F", "/T", "/PID", &self.id.to_string()]).stdin(Stdio::null()).output().map(drop)
    }
}

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// An exit code has 32 bits here. Cut to 8, a failure such as 256 would pass.
pub fn shell_code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}
