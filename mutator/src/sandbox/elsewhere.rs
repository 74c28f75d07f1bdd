//! `linux.rs` for other Unix systems, where a job is held by its process group and its time limit alone.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;

pub fn isolate(_: &mut Command) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn exit_notice(_: u32) -> Option<OwnedFd> {
    None
}

pub fn bytes_written() -> Option<u64> {
    None
}

pub struct Look {
    pub memory: u64,
    pub stuck_at: Option<u64>,
}

pub fn look_at(_: u32) -> Look {
    Look { memory: 0, stuck_at: None }
}
