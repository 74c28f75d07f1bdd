//! Finds the judges among what was built.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Executables, Judge, Kind, libtest};
use crate::build::Target;
use crate::controls::Control;
use crate::error::{Error, Exit, Result};
use crate::sandbox::{Job, Limits, Pool};
use crate::toml_file::TomlFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    /// With these arguments for the tests.
    Nextest(Vec<String>),
    /// For `sh -c`.
    Command(String),
}

/// Which judges the user asked for.
#[derive(Clone, Default)]
pub struct Wanted {
    pub controls: Vec<Control>,
    /// As after `cargo test --`.
    pub test_args: Vec<String>,
    pub tool: Option<Tool>,
}

#[derive(Default)]
pub struct Suite {
    pub judges: Vec<Judge>,
    /// The name of each test that does not judge, and why.
    pub left_out: Vec<(String, String)>,
}

impl Suite {
    pub fn list(wanted: &Wanted, at: &Executables, pool: &Pool) -> Result<Self> {
        let control =
            |control: &Control| Judge { name: control.name(), kind: Kind::Control(Box::new(control.clone())) };
        let mut suite = Self { judges: wanted.controls.iter().map(control).collect(), left_out: Vec::new() };
        if !wanted.controls.is_empty() && at.built.programs.is_none() {
            return Err(Error::new(
                Exit::NothingJudged,
                "the controls have nothing to run: the workspace builds no program",
            ));
        }
        if let Some(tool) = &wanted.tool {
            suite.judges.push(Judge { name: tool.name(), kind: Kind::Tool(tool.clone()) });
        }
        let binaries: Vec<_> = at.built.tests.iter().filter(|_| wanted.tool.is_none()).collect();
        let list = |&(target, binary): &(&Target, &Job)| Self::of_binary(target, binary, &wanted.test_args, pool);
        for part in binaries.par_iter().map(list).collect::<Result<Vec<_>>>()? {
            suite.judges.extend(part.judges);
            suite.left_out.extend(part.left_out);
        }
        let judge = |name: &str, should_panic| Judge { name: name.to_owned(), kind: Kind::Doctest { should_panic } };
        suite.judges.extend(at.doctests.iter().map(|(name, doctest)| judge(name, doctest.should_panic)));
        Ok(suite)
    }

    fn of_binary(target: &Target, binary: &Job, args: &[String], pool: &Pool) -> Result<Self> {
        if !has_harness(target, binary) {
            let kind = Kind::Program { target: target.clone(), args: args.to_vec() };
            return Ok(Self { judges: vec![Judge { name: target.to_string(), kind }], left_out: Vec::new() });
        }
        let list = |args: &[String]| {
            let outcome = pool.run_tool(&libtest::listing(binary.clone(), args), Limits::NONE)?;
            let exit = if args.is_empty() { Exit::BaselineFails } else { Exit::BadInput };
            let failure = || {
                Error::new(
                    exit,
                    format!("cannot list the tests of {target}: it {}\n{}", outcome.ending, outcome.stderr),
                )
            };
            outcome.succeeded().then(|| libtest::listed(&outcome.stdout)).ok_or_else(failure)
        };
        let all = list(&[])?;
        let matching: HashSet<_> = if args.is_empty() { all.clone() } else { list(args)? }.into_iter().collect();
        let runs_ignored = all.is_empty() || args.iter().any(|arg| arg == "--ignored" || arg == "--include-ignored");
        let ignored: HashSet<_> =
            if runs_ignored { Vec::new() } else { list(&["--ignored".to_owned()])? }.into_iter().collect();
        let mut suite = Self::default();
        for test in all {
            let name = format!("{test} ({target})");
            if !matching.contains(&test) {
                suite.left_out.push((name, "the test arguments filter it out".to_owned()));
            } else if ignored.contains(&test) {
                suite.left_out.push((name, "it is marked #[ignore]".to_owned()));
            } else {
                suite.judges.push(Judge {
                    name,
                    kind: Kind::Tests { target: target.clone(), names: vec![test], in_parallel: false },
                });
            }
        }
        Ok(suite)
    }
}

/// Only the manifest says.
fn has_harness(target: &Target, binary: &Job) -> bool {
    let manifest = binary.folder.as_ref().and_then(|folder| TomlFile::read(&folder.join("Cargo.toml")).ok());
    let manifest: toml::Table = manifest.and_then(|manifest| manifest.parse().ok()).unwrap_or_default();
    let declared = match manifest.get(&target.kind) {
        Some(toml::Value::Array(all)) => {
            all.iter().find(|one| one.get("name").and_then(toml::Value::as_str) == Some(&target.name))
        }
        library => library,
    };
    declared.and_then(|declared| declared.get("harness")?.as_bool()).unwrap_or(true)
}

impl Tool {
    fn name(&self) -> String {
        match self {
            Self::Nextest(_) => "cargo nextest run".to_owned(),
            Self::Command(command) => command.clone(),
        }
    }

    pub(super) fn job(&self, at: &Executables) -> Job {
        let Executables { request, lane, .. } = at;
        match self {
            Self::Nextest(args) => {
                let job = request.cargo(lane, &["nextest", "run", "--fail-fast"], &request.test_packages);
                job.args(&request.targets.flags).args(["--"]).args(args)
            }
            Self::Command(command) => {
                let job = Job::new("sh").args(["-c", command]);
                Job { folder: Some(lane.root().to_owned()), env: request.build_variables(lane), ..job }
            }
        }
    }
}
