//! The helper process that starts jobs. It is a session of its own, so Ctrl-C does not reach a job behind its back, and
//! it ends its job as soon as the mutator is gone, even by `kill -9`.

use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::process::Command;

use rustix::process::{Resource, Rlimit, WaitOptions, getrlimit, setrlimit, setsid, wait};
use serde::{Deserialize, Serialize};

use super::job::{Job, Limits, Outcome};
use super::scratch::Scratch;
use super::shared_memory::SLOTS;
use super::supervise::{Client, supervise};
use super::system;

pub const COMMAND: &str = "__worker";
pub const ISOLATE: &str = "isolate";
pub const READY: &str = "ready\n";
/// May come any number of times before a reply.
pub const IDLE: &str = "idle\n";
/// No job may write a larger file.
const LARGEST_FILE: u64 = if cfg!(target_pointer_width = "64") { 16 << 30 } else { 1 << 30 };

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub outcome: Result<Outcome, String>,
    /// A stray has left the job's group. The worker now ends, and its namespace with it.
    pub is_last: bool,
}

/// Takes its number, and perhaps `ISOLATE`, and after that the two folders of `confine`. Reads one job a line from standard input.
pub fn main(args: &[String]) -> io::Result<()> {
    setsid()?;
    match args {
        [number, mode, folders @ ..] if mode == ISOLATE => {
            let mut inner = Command::new(system::own_program()?);
            system::isolate(inner.args([COMMAND, number]))?;
            if let [scratch, shared] = folders {
                system::confine(&mut inner, scratch, shared)?;
            }
            inner.status().map(drop)
        }
        [number] => serve(number.parse().map_err(io::Error::other)?),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

fn serve(number: u64) -> io::Result<()> {
    let files = getrlimit(Resource::Fsize);
    let largest = files.current.map_or(LARGEST_FILE, |current| current.min(LARGEST_FILE));
    setrlimit(
        Resource::Fsize,
        Rlimit { current: Some((largest / SLOTS).saturating_sub(1) * SLOTS + number), ..files },
    )?;
    // A crash is routine here, and its core dump would be slow.
    setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) })?;
    let scratch = Scratch::new()?;
    let (input, mut output) = (io::stdin(), io::stdout());
    output.write_all(READY.as_bytes())?;
    let client = Client { connection: input.as_fd(), on_idle: &|| drop(io::stdout().write_all(IDLE.as_bytes())) };
    for line in input.lock().lines() {
        let (job, limits): (Job, Limits) = serde_json::from_str(&line?)?;
        let mut outcome = match supervise(&job, limits, &scratch, Some(client)) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => break,
            outcome => outcome.map_err(|cause| cause.to_string()),
        };
        let is_last = has_living_children();
        outcome.iter_mut().for_each(|outcome| outcome.left_strays |= is_last);
        output.write_all((serde_json::to_string(&Reply { outcome, is_last })? + "\n").as_bytes())?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// The first process of a namespace inherits every orphan in it.
fn has_living_children() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            waited => return waited.is_ok(),
        }
    }
}
