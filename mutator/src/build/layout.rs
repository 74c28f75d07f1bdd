//! The paths and variables on which the mutator and its shims agree. A shim is another process, and knows only these.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::os::Job;
use crate::os::process::environment;
use crate::os::shared_memory::SLOT_VARIABLE;

/// This constant and the next two name the build directories that hold woven source: the survey build, and the exact
/// build in the user's profile or optimised. Cargo is not told of the optimisation, so the two exact builds must not
/// share a directory.
pub const SWITCHED: &str = "switched";
pub const EXACT: &str = "exact";
pub const OPTIMISED_EXACT: &str = "exact-optimised";
/// In the optimised build, this file names the test binaries that are optimised too, one `test_line` on each line.
const OPTIMISED_TESTS: &str = "optimised-tests";

/// Wraps rustc for the workspace's own crates.
pub const RUSTC_SHIM: &str = "bin/mutator-rustc";
/// Stands in for the user's `RUSTC_WRAPPER`, which must be passed a real compiler and not `RUSTC_SHIM`.
pub const OUTER_SHIM: &str = "bin/mutator-outer";
/// Runs in place of each test, and reports how Cargo would have started that test.
pub const RUNNER_SHIM: &str = "bin/mutator-runner";
/// Runs in place of rustdoc, and reports how Cargo would have started it. The real rustdoc runs later, and only if a
/// doctest is needed.
pub const RUSTDOC_SHIM: &str = "bin/mutator-rustdoc";
/// Stands in for Cargo during a test, and records that the test has Cargo build something.
pub const CARGO_SHIM: &str = "shim/cargo";
pub const REAL_CARGO: &str = "bin/real-cargo";
/// The configuration file that each Cargo command is passed after the user's own configuration.
pub const CARGO_CONFIG: &str = "cargo-config.toml";

/// Holds a hash of each variable that the mutator was started with, so that a shim can tell what Cargo has set.
pub const INHERITED_VARIABLE: &str = "MUTATOR_INHERITED";
/// Holds the user's own wrappers of rustc, as JSON.
pub const WRAPPERS_VARIABLE: &str = "MUTATOR_WRAPPERS";
/// Holds the `Tuning` that the shims apply, as JSON.
pub const TUNING_VARIABLE: &str = "MUTATOR_TUNING";
/// Names the folder in which the runner shim records each test that nextest starts. The shim cannot print the record,
/// because nextest hides a test's output.
pub const LAUNCHES_VARIABLE: &str = "MUTATOR_LAUNCHES";
/// Names the folder in which the runner's shim is to keep each doctest.
pub const DOCTESTS_VARIABLE: &str = "MUTATOR_DOCTESTS";
/// From edition 2024 on, doctests are merged into one executable, which runs the one whose number is in this variable.
pub const DOCTEST_NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";
/// Starts the line on which the shim prints the path of its record of a doctest.
pub const DOCTEST_RECORD: &str = "mutator-doctest-record ";

/// The line that the runner's shim prints among Cargo's own messages.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub mutator_launch: Job,
}

/// The compiler settings that the shims change for speed. Cargo is not told of them, since it would pass them on to
/// build scripts and wrappers.
#[derive(Default, Serialize, Deserialize)]
pub struct Tuning {
    /// Nobody reads a mutant's backtrace, and debug information is a large part of a build.
    pub drops_debug_information: bool,
    /// Forces incremental compilation on or off. `None` keeps Cargo's choice.
    pub is_incremental: Option<bool>,
    /// The real rustdoc, for a build script that calls it.
    pub rustdoc: String,
}

impl Tuning {
    pub fn of_this_process() -> Self {
        std::env::var(TUNING_VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
    }

    /// Returns the tuned form of the arguments that Cargo passed to rustc in this build directory.
    pub fn apply(&self, args: &[String], build_dir: &Utf8Path) -> Vec<String> {
        let mut args = args.to_vec();
        let cache = args.windows(2).position(|pair| pair[0] == "-C" && pair[1].starts_with("incremental="));
        match (self.is_incremental, cache) {
            (Some(false), Some(at)) => drop(args.drain(at..at + 2)),
            (Some(true), None) => args.extend(["-C".to_owned(), format!("incremental={build_dir}/incremental")]),
            _ => {}
        }
        if self.drops_debug_information {
            args.push("-Cdebuginfo=0".to_owned());
            // The linker would still copy the debug information of the dependencies, so strip it. This is done only on
            // Linux, because elsewhere stripping is an extra step.
            let is_told = args.iter().any(|arg| arg.contains("strip="));
            args.extend((cfg!(target_os = "linux") && !is_told).then(|| "-Cstrip=debuginfo".to_owned()));
        }
        args
    }
}

/// Returns the value of `INHERITED_VARIABLE`. The variables that Cargo sets for each crate are left out, because a shim
/// must record them even if the mutator inherited the same value.
pub fn inherited_variables() -> String {
    let of_a_crate = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_", "CARGO_CRATE_", "CARGO_PRIMARY_", "OUT_DIR"];
    let is_of_a_crate = |name: &str| of_a_crate.iter().any(|start| name.starts_with(start));
    environment().iter().filter(|(name, _)| !is_of_a_crate(name)).map(|(name, value)| hash(name, value)).join(" ")
}

/// Returns the variables that a shim has and the mutator did not inherit. The user's own variables are left out,
/// because they may be secrets and every job gets them anyway.
pub fn added_variables() -> BTreeMap<String, String> {
    let mut variables = environment();
    let inherited = variables.get(INHERITED_VARIABLE).cloned().unwrap_or_default();
    let inherited: HashSet<_> = inherited.split(' ').collect();
    variables.retain(|name, value| !inherited.contains(&*hash(name, value)) && name != SLOT_VARIABLE);
    variables
}

fn hash(name: &str, value: &str) -> String {
    blake3::hash(format!("{name}={value}").as_bytes()).to_hex()[..10].to_owned()
}

/// Returns the mutator's own executable, to which each shim links. The path is cached, because after an upgrade in
/// mid-run the system names a file that is gone.
pub fn own_program() -> io::Result<&'static PathBuf> {
    static OWN: OnceLock<PathBuf> = OnceLock::new();
    std::env::current_exe().map(|own| OWN.get_or_init(|| own))
}

pub fn is_switched(build_dir: &Utf8Path) -> bool {
    matches!(build_dir.file_name(), Some(SWITCHED | EXACT | OPTIMISED_EXACT))
}

pub fn is_optimised(build_dir: &Utf8Path) -> bool {
    build_dir.file_name() == Some(OPTIMISED_EXACT)
}

/// Chooses the test binaries that the optimised build optimises, each given by its package and its name. Libraries and
/// programs are always optimised.
pub fn set_optimised_tests<'a>(
    build_dir: &Utf8Path,
    tests: impl Iterator<Item = (&'a str, &'a str)>,
) -> io::Result<()> {
    fs::write(build_dir.join(OPTIMISED_TESTS), String::from_iter(tests.map(|test| test_line(test) + "\n")))
}

pub fn is_an_optimised_test(build_dir: &Utf8Path, test: (&str, &str)) -> bool {
    fs::read_to_string(build_dir.join(OPTIMISED_TESTS)).is_ok_and(|text| text.lines().any(|it| it == test_line(test)))
}

fn test_line((package, name): (&str, &str)) -> String {
    format!("{package} {}", name.replace('-', "_"))
}

pub fn work_dir_of(build_dir: &Utf8Path) -> &Utf8Path {
    build_dir.parent().unwrap_or(build_dir)
}

/// Returns the folder that holds a record of each run of rustc.
pub fn units_folder(build_dir: &Utf8Path) -> Utf8PathBuf {
    build_dir.join("units")
}

pub fn channels_folder(work_dir: &Utf8Path) -> Utf8PathBuf {
    work_dir.join("channels")
}

/// Returns the file that the mutator maps to share memory with the runtime in this worker's jobs.
pub fn channel_file(work_dir: &Utf8Path, worker: u32) -> Utf8PathBuf {
    channels_folder(work_dir).join(format!("{worker:04}"))
}

/// Returns the path of a flag file, which exists once a job of this worker has had Cargo build something.
pub fn cargo_flag(work_dir: &Utf8Path, worker: u32) -> Utf8PathBuf {
    channel_file(work_dir, worker).with_extension("cargo")
}
