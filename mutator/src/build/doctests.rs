//! Has rustdoc build each doctest once, and keeps the executables.
//!
//! Rustdoc tells its runner neither a doctest's name nor whether it should panic. So the stand-in keeps the executable,
//! prints a ticket and fails. Rustdoc then reports that ticket under the doctest's name, unless failing was the point.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use camino::{Utf8Path, Utf8PathBuf};

use super::cargo::{Built, Request};
use super::lane::Lane;
use crate::error::{Doing, Result};
use crate::sandbox::{Job, Limits, Pool, scratch};

pub const FOLDER_VARIABLE: &str = "MUTATOR_DOCTESTS";
/// From edition 2024 on, doctests are merged into one executable. It starts this program once for each of them,
const EACH_VARIABLE: &str = "RUSTDOC_DOCTEST_BIN_PATH";
/// with the doctest's number in this variable.
const NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";
const MERGED_VARIABLE: &str = "MUTATOR_MERGED_DOCTESTS";
const TICKET: &str = "mutator-doctest-ticket ";
/// What a Rust program exits with when it panics.
const PANICKED: u8 = 101;

#[derive(Default)]
pub struct Doctests {
    /// By name.
    pub runnable: BTreeMap<String, Doctest>,
    /// The name of each that does not compile, and the compiler's messages.
    pub broken: Vec<(String, String)>,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Doctest {
    pub should_panic: bool,
    pub job: Job,
}

impl Request {
    /// The lane must hold no woven source, since rustdoc reads that itself and does not know the runtime.
    pub fn doctests(&self, lane: &Lane, built: &Built, pool: &Pool, test_args: &[String]) -> Result<Doctests> {
        let folder = lane.folder.join("doctests");
        scratch::remove(folder.as_std_path())
            .and_then(|()| fs::create_dir(&folder))
            .doing(format!("empty {folder}"))?;
        let mut report = Report::default();
        for rustdoc in &built.rustdoc {
            let job = rustdoc.clone().env(FOLDER_VARIABLE, &folder).env("RUST_TEST_NOCAPTURE", 0);
            let outcome =
                pool.run_tool(&job.args(test_args.iter().map(|arg| format!("--test-args={arg}"))), Limits::NONE)?;
            report.read(&outcome.stdout);
            if !outcome.succeeded() && !outcome.stdout.contains("test result: ") {
                report
                    .broken
                    .push(("the doctests".to_owned(), format!("rustdoc {}\n{}", outcome.ending, outcome.stderr)));
            }
        }
        let records = folder.read_dir_utf8().doing(format!("read {folder}"))?.flatten().map(|entry| entry.into_path());
        let mut runnable = BTreeMap::new();
        for record in records.filter(|path| path.extension() == Some("json")) {
            let job: Job =
                serde_json::from_slice(&fs::read(&record).doing("read a doctest")?).doing("read a doctest")?;
            let named = report.tickets.remove(record.as_str());
            let should_panic = named.is_none();
            let mut name = named.unwrap_or_else(|| report.name_of_panicking(&job));
            // A macro can put several doctests on one line.
            while runnable.contains_key(&name) {
                name.push('+');
            }
            runnable.insert(name, Doctest { should_panic, job: self.launch(lane, job) });
        }
        Ok(Doctests { runnable, broken: report.broken })
    }
}

/// The stand-in's part.
pub fn capture(mut job: Job, folder: &Utf8Path) -> io::Result<ExitCode> {
    let place = Utf8PathBuf::try_from(tempfile::tempdir_in(folder)?.keep()).map_err(io::Error::other)?;
    if let Some(merged) = job.env.remove(MERGED_VARIABLE) {
        job.env.remove(EACH_VARIABLE);
        job.program = merged;
    } else {
        let kept = place.join("doctest");
        fs::hard_link(&job.program, &kept).or_else(|_| fs::copy(&job.program, &kept).map(drop))?;
        if memchr::memmem::find(&fs::read(&kept)?, NUMBER_VARIABLE.as_bytes()).is_some() {
            let runner = folder.with_file_name(super::stand_ins::RUNNER);
            return Err(Command::new(&kept)
                .args(job.args)
                .env(EACH_VARIABLE, runner)
                .env(MERGED_VARIABLE, &kept)
                .exec());
        }
        job.program = kept.into();
    }
    // The user's own variables may be secrets, and every job gets them anyway.
    let inherited = job.env.get(super::cargo::INHERITED_VARIABLE).cloned().unwrap_or_default();
    job.env.retain(|name, _| name.ends_with("LIBRARY_PATH") || !inherited.split(' ').any(|known| known == name));
    let record = Utf8PathBuf::from(format!("{place}.json"));
    fs::write(&record, serde_json::to_vec(&job)?)?;
    writeln!(io::stdout(), "{TICKET}{record}")?;
    Ok(PANICKED.into())
}

/// What rustdoc printed.
#[derive(Default)]
struct Report {
    tickets: HashMap<String, String>,
    /// Those that ran and passed, though the stand-in failed.
    panicking: Vec<String>,
    broken: Vec<(String, String)>,
}

impl Report {
    fn read(&mut self, stdout: &str) {
        for section in stdout.split("\n---- ").skip(1) {
            let Some((name, output)) = section.split_once(" stdout ----\n") else { continue };
            let output = output.split("\nfailures:\n").next().unwrap_or(output);
            match output.lines().find_map(|line| line.strip_prefix(TICKET)) {
                Some(ticket) => drop(self.tickets.insert(ticket.to_owned(), name.to_owned())),
                None => self.broken.push((name.to_owned(), output.to_owned())),
            }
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
            format!("{package} - should_panic doctest {}", job.env.get(NUMBER_VARIABLE).map_or("", String::as_str))
        })
    }
}
