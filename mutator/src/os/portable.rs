//! `linux.rs` for other Unix systems, where a job is held by its process group and its time limit alone.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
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

pub struct Usage {
    pub memory: u64,
    pub is_idle: bool,
    pub stuck_at: Option<u64>,
}

pub fn usage_of(_: u32) -> Usage {
    Usage { memory: 0, is_idle: false, stuck_at: None }
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// There is none, so the tree is scanned instead.
pub enum Watcher {}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch(&self, _: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn has_seen_a_change(&self) -> bool {
        match *self {}
    }

    pub fn reset(&self) {
        match *self {}
    }
}
