//! The paths and variables on which the mutator and its shims agree. A shim is another process, and knows only these.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::os::Job;

/// The name of the build directory that holds woven source.
pub const SWITCHED: &str = "switched";

/// Wraps rustc for the workspace's own crates.
pub const RUSTC_SHIM: &str = "bin/mutator-rustc";
/// Runs where Cargo would start a test, and says how it would have.
pub const RUNNER_SHIM: &str = "bin/mutator-runner";
/// The same for rustdoc, which is run later and only if a doctest is wanted.
pub const RUSTDOC_SHIM: &str = "bin/mutator-rustdoc";
/// Notes that a test has Cargo build something.
pub const CARGO_SHIM: &str = "shim/cargo";
pub const REAL_CARGO: &str = "bin/real-cargo";

/// Lists the variables that the mutator was started with, so that a shim can tell Cargo's own from them.
pub const INHERITED_VARIABLE: &str = "MUTATOR_INHERITED";
/// Names the folder in which the runner's shim is to keep each doctest.
pub const DOCTESTS_VARIABLE: &str = "MUTATOR_DOCTESTS";
/// From edition 2024 on, doctests are merged into one executable, which runs the one whose number is in this variable.
pub const DOCTEST_NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";
/// Starts the line on which the shim names its record of a doctest.
pub const DOCTEST_RECORD: &str = "mutator-doctest-record ";

/// The line that the runner's shim prints among Cargo's own messages.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub mutator_launch: Job,
}

pub fn is_switched(build_dir: &Utf8Path) -> bool {
    build_dir.file_name() == Some(SWITCHED)
}

pub fn work_dir_of(build_dir: &Utf8Path) -> &Utf8Path {
    build_dir.parent().unwrap_or(build_dir)
}

/// Holds a record of each run of rustc.
pub fn units_folder(build_dir: &Utf8Path) -> Utf8PathBuf {
    build_dir.join("units")
}

pub fn channels_folder(work_dir: &Utf8Path) -> Utf8PathBuf {
    work_dir.join("channels")
}

/// The memory that the mutator shares with the runtime in this worker's jobs.
pub fn channel_file(work_dir: &Utf8Path, worker: u32) -> Utf8PathBuf {
    channels_folder(work_dir).join(format!("{worker:04}"))
}

/// It exists once a job of this worker has had Cargo build something.
pub fn cargo_flag(work_dir: &Utf8Path, worker: u32) -> Utf8PathBuf {
    channel_file(work_dir, worker).with_extension("cargo")
}
