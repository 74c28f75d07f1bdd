//! `linux.rs` for other Unix systems, where only its process group tells which processes belong to a job.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Each look starts a process, so there are few.
pub fn time_between_looks() -> Duration {
    Duration::from_millis(100)
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn end_orphans() -> bool {
    false
}

pub fn exit_notice(_: u32) -> Option<OwnedFd> {
    None
}

pub fn bytes_written() -> Option<u64> {
    None
}

pub struct Usage {
    pub memory: u64,
    /// Every thread is asleep.
    pub is_idle: bool,
    /// If every thread waits for another with no timeout: how often they have been scheduled so far.
    pub stuck_at: Option<u64>,
    /// The same, if some wait for a file or a child instead.
    pub waiting_at: Option<u64>,
    pub processes: Vec<u32>,
}

/// Covers the child's process group. macOS does not enforce a limit on memory, so `ps` is asked.
pub fn usage_of(child: u32) -> Usage {
    let ps = Command::new("ps").args(["-A", "-o", "pgid=", "-o", "rss="]).stdin(Stdio::null()).output();
    let memory = ps.map_or(0, |ps| memory_of(child, &String::from_utf8_lossy(&ps.stdout)));
    Usage { memory, is_idle: false, stuck_at: None, waiting_at: None, processes: Vec::new() }
}

#[cfg(not(target_os = "linux"))]
pub fn have_no_outside_peer(_: &[u32]) -> bool {
    false
}

/// Each line of the table has a process's group, and how many KiB it holds.
fn memory_of(group: u32, table: &str) -> u64 {
    let rows = table.lines().filter_map(|line| line.trim().split_once(' '));
    rows.filter(|row| row.0.parse() == Ok(group)).filter_map(|row| row.1.trim().parse::<u64>().ok()).sum::<u64>() * 1024
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// There is none, so the tree is scanned instead.
#[cfg(not(target_os = "linux"))]
pub enum Watcher {}

#[cfg(not(target_os = "linux"))]
impl Watcher {
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch(&mut self, _: &std::path::Path) -> io::Result<()> {
        match *self {}
    }

    pub fn has_seen_a_change(&self) -> bool {
        match *self {}
    }

    pub fn take_changes(&mut self) -> Option<std::collections::BTreeSet<PathBuf>> {
        match *self {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_summed_over_one_group() {
        let table = "    1  9000\n   12     3\n  123   500\n   12 40000\n   12     -\n";
        assert_eq!([12, 2].map(|group| memory_of(group, table)), [40003 * 1024, 0]);
    }
}
