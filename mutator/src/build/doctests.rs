//! Has rustdoc build each doctest once, and keeps the executables.
//!
//! Rustdoc tells its runner neither a doctest's name nor whether it should panic. So the shim keeps the executable,
//! names its record and fails. Rustdoc then reports that line under the doctest's name, unless failing was the point.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::built::Built;
use super::cargo::Cargo;
use super::directory::{BuildDir, empty_folder};
use super::layout::{DOCTEST_NUMBER_VARIABLE, DOCTEST_RECORD, DOCTESTS_VARIABLE};
use crate::error::Result;
use crate::os::{Job, Limits};

/// Minor versions of Rust.
const STABLE_RUNTOOL: u64 = 88;
const RUNNER_IS_FORWARDED: u64 = 89;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Doctests {
    /// By name.
    pub runnable: BTreeMap<String, Doctest>,
    pub compile_only: BTreeMap<String, CompileOnly>,
    pub broken: Vec<BrokenDoctest>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum CompileOnly {
    NoRun,
    CompileFail,
}

/// One that does not compile, or a `compile_fail` one that does.
#[derive(Clone, Serialize, Deserialize)]
pub struct BrokenDoctest {
    pub name: String,
    /// The compiler's messages.
    pub output: String,
}

impl Doctests {
    /// What the compiler said, if this doctest does not compile.
    pub fn errors_of(&self, name: &str) -> Option<&str> {
        self.broken.iter().find(|broken| broken.name == name).map(|broken| &*broken.output)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Doctest {
    pub should_panic: bool,
    pub job: Job,
}

impl Cargo<'_> {
    /// The copy must hold no woven source, since rustdoc reads that itself and does not know the runtime.
    pub fn doctests(&self, directory: &BuildDir, built: &Built) -> Result<Doctests> {
        let folder = directory.folder.join("doctests");
        empty_folder(&folder)?;
        let mut report = Report::default();
        for rustdoc in &built.rustdoc {
            let outcome = self.pool.run(&self.doctest_build(rustdoc).env(DOCTESTS_VARIABLE, &folder), Limits::NONE)?;
            report.read(&outcome.stdout);
            if !outcome.succeeded() && !outcome.stdout.contains("test result: ") {
                report.broken.push(BrokenDoctest {
                    name: "the doctests".to_owned(),
                    output: format!("rustdoc {}\n{}", outcome.ending, outcome.stderr),
                });
            }
        }
        let records = folder
            .read_dir_utf8()
            .with_context(|| format!("cannot read {folder}"))?
            .flatten()
            .map(|entry| entry.into_path());
        let mut runnable = BTreeMap::new();
        for record in records.filter(|path| path.extension() == Some("json")) {
            let mut job: Job = serde_json::from_slice(&fs::read(&record).context("cannot read a doctest")?)
                .context("cannot read a doctest")?;
            let named = report.names.remove(record.as_str());
            let should_panic = named.is_none();
            let mut name = named.unwrap_or_else(|| report.name_of_panicking(&job));
            // A macro can put several doctests on one line.
            while runnable.contains_key(&name) {
                name.push('+');
            }
            job.env.retain(|name, _| name != "RUSTC_BOOTSTRAP" || self.toolchain.minor >= STABLE_RUNTOOL);
            let job = self.launch(directory, job);
            let job = if self.toolchain.minor >= RUNNER_IS_FORWARDED { self.with_runner(directory, job) } else { job };
            runnable.insert(name, Doctest { should_panic, job });
        }
        Ok(Doctests { runnable, compile_only: report.compile_only, broken: report.broken })
    }

    /// Has rustdoc compile the doctests, with the shim in place of each.
    pub fn doctest_build(&self, rustdoc: &Job) -> Job {
        let filter = self.options.test_filter.iter().map(|arg| format!("--test-args={arg}"));
        self.with_the_shim(rustdoc.clone()).env("RUST_TEST_NOCAPTURE", 0).args(filter)
    }

    /// An older Cargo does not tell rustdoc of the runner.
    fn with_the_shim(&self, rustdoc: Job) -> Job {
        let shim = self.runner_shim();
        let rustdoc = match self.toolchain.minor {
            RUNNER_IS_FORWARDED.. => return rustdoc,
            STABLE_RUNTOOL => rustdoc.args(["--test-runtool", shim.as_str()]),
            _ => rustdoc.args(["-Zunstable-options", "--runtool", shim.as_str()]).env("RUSTC_BOOTSTRAP", 1),
        };
        // This keeps doctests apart, which such a rustdoc would merge in a way of its own.
        rustdoc.args(["--test-args=--show-output"])
    }
}

/// What rustdoc printed.
#[derive(Default)]
struct Report {
    /// By the path of its record, the name of each doctest that failed.
    names: HashMap<String, String>,
    /// Those that ran and passed, though the shim failed.
    panicking: Vec<String>,
    compile_only: BTreeMap<String, CompileOnly>,
    broken: Vec<BrokenDoctest>,
}

impl Report {
    fn read(&mut self, stdout: &str) {
        for section in stdout.split("\n---- ").skip(1) {
            let Some((name, output)) = section.split_once(" stdout ----\n") else { continue };
            let output = output.split("\nfailures:\n").next().unwrap_or(output);
            match output.lines().find_map(|line| line.strip_prefix(DOCTEST_RECORD)) {
                Some(record) => drop(self.names.insert(record.to_owned(), name.to_owned())),
                None => self.broken.push(BrokenDoctest { name: name.to_owned(), output: output.to_owned() }),
            }
        }
        for (mode, kind) in
            [(" - compile ... ok", CompileOnly::NoRun), (" - compile fail ... ok", CompileOnly::CompileFail)]
        {
            let names = stdout.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(mode));
            self.compile_only.extend(names.map(|name| (name.to_owned(), kind)));
        }
        let passed = stdout.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"));
        let passed = passed.map(|name| name.trim_end_matches(" - should panic"));
        self.panicking.extend(passed.filter(|name| name.ends_with(')')).map(str::to_owned));
    }

    /// Rustdoc names the function of an unmerged doctest after its file and line.
    fn name_of_panicking(&self, job: &Job) -> String {
        let executable = fs::read(&job.program).unwrap_or_default();
        let is_inside = |name: &&String| {
            let file =
                name.split(" - ").next().unwrap_or_default().replace(|mark: char| !mark.is_ascii_alphanumeric(), "_");
            let line = name.rsplit("(line ").next().unwrap_or_default().trim_end_matches(')');
            memchr::memmem::find(&executable, format!("_doctest_main_{file}_{line}_").as_bytes()).is_some()
        };
        let sole = self.panicking.first().filter(|_| self.panicking.len() == 1);
        sole.or_else(|| self.panicking.iter().find(is_inside)).cloned().unwrap_or_else(|| {
            let package = job.env.get("CARGO_PKG_NAME").map_or("", String::as_str);
            format!(
                "{package} - should_panic doctest {}",
                job.env.get(DOCTEST_NUMBER_VARIABLE).map_or("", String::as_str)
            )
        })
    }
}
