//! One run of rustc on a crate of the workspace, as the shim for rustc recorded it.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::layout::units_folder;
use crate::ids::ConditionId;
use crate::os::Job;
use crate::weave::BUILT_MARKER;
use crate::workspace::relative_to;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    /// The user's wrappers, and then rustc.
    pub compiler: Vec<String>,
    /// The arguments as Cargo passed them and the shim tuned them, without the runtime or the cap on lints.
    pub args: Vec<String>,
    /// The variables that Cargo set for this call.
    pub env: BTreeMap<String, String>,
    /// The copy of the workspace root, to which the crate's paths are relative.
    pub folder: Utf8PathBuf,
    /// The catalog's conditions whose code `cfg` left in this crate.
    pub conditions: Vec<ConditionId>,
    /// The files that the compiler read.
    pub files: Vec<Utf8PathBuf>,
    /// How long the compiler took.
    #[serde(default)]
    pub wall: Duration,
}

impl Unit {
    /// Returns a job that runs the same compiler in the same environment, with other arguments.
    pub fn job(&self, args: &[String]) -> Job {
        let (program, rest) = self.compiler.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
        Job { env: self.env.clone(), folder: Some(self.folder.clone()), ..Job::new(program).args(rest).args(args) }
    }

    /// Returns this unit without the user's wrappers, since one such as sccache might answer without running rustc.
    pub fn without_wrappers(&self) -> Self {
        Self { compiler: self.compiler.last().into_iter().cloned().collect(), ..self.clone() }
    }

    /// Rewrites the call to run from `root` with relative paths, so that it works in any copy. Cargo compiles a member
    /// outside the root in that member's folder, and names its files by absolute paths.
    pub fn called_from(mut self, root: &Utf8Path) -> Self {
        if self.folder != root {
            let sources =
                self.args.iter_mut().filter(|arg| arg.ends_with(".rs") && arg.starts_with(self.folder.as_str()));
            sources.for_each(|arg| *arg = relative_to(root, arg.as_ref()).into());
            self.files.iter_mut().for_each(|file| *file = relative_to(root, &self.folder.join(&*file)));
            self.folder = root.to_owned();
        }
        self
    }

    /// Turns the call that compiles the unit tests of a library or a program into one that compiles the crate itself.
    pub fn without_tests(&self) -> Self {
        self.without_the_harness(if self.env.contains_key("CARGO_BIN_NAME") { "bin" } else { self.kind_of_library() })
    }

    /// Turns the call that compiles a test binary into one that leaves out its `#[test]` functions, which are often
    /// most of its code. The rest is still compiled with `cfg(test)`.
    pub fn without_test_functions(&self) -> Self {
        if !self.args.iter().any(|arg| arg == "--test") {
            return self.clone();
        }
        // A program's own `main` may be missing under `cfg(test)`, so even a program is compiled as a library.
        let mut unit = self.without_the_harness(self.kind_of_library());
        unit.args.extend(["--cfg".to_owned(), "test".to_owned()]);
        unit
    }

    fn without_the_harness(&self, kind: &str) -> Self {
        let mut args = self.args.clone();
        args.retain(|arg| arg != "--test");
        if let Some(at) = args.windows(2).position(|pair| pair == ["--cfg", "test"]) {
            args.drain(at..at + 2);
        }
        args.push(format!("--crate-type={kind}"));
        Self { args, ..self.clone() }
    }

    fn kind_of_library(&self) -> &'static str {
        if self.values("--extern", "").any(|name| name == "proc_macro") { "proc-macro" } else { "lib" }
    }

    pub fn with_debug_assertions_reversed(&self) -> Self {
        let given = self.values("-C", "debug-assertions=").last();
        let are_on = given.map_or(!self.is_optimised(), |value| ["y", "yes", "on", "true"].contains(&value));
        let reversed = format!("-Cdebug-assertions={}", if are_on { "off" } else { "on" });
        Self { args: [self.args.clone(), vec![reversed]].concat(), ..self.clone() }
    }

    pub fn crate_name(&self) -> &str {
        self.values("--crate-name", "").next().unwrap_or_default()
    }

    pub fn edition(&self) -> u32 {
        self.values("--edition", "").next().and_then(|year| year.parse().ok()).unwrap_or(2015)
    }

    pub fn package(&self) -> &str {
        self.env.get("CARGO_PKG_NAME").map_or("", String::as_str)
    }

    /// Returns the values of `--name VALUE` and `--name=VALUE`, or of `-C name=VALUE` given `-C` and `name=`.
    pub fn values<'a>(&'a self, flag: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let after_flag = self.args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str());
        let joined = self.args.iter().filter_map(move |arg| Some(arg.strip_prefix(flag)?.trim_start_matches('=')));
        after_flag.chain(joined.filter(|value| !value.is_empty())).filter_map(move |value| value.strip_prefix(prefix))
    }

    pub fn is_test(&self) -> bool {
        self.args.iter().any(|arg| arg == "--test") || self.values("--cfg", "").any(|cfg| cfg == "test")
    }

    pub fn is_optimised(&self) -> bool {
        self.values("-C", "opt-level=").last().is_some_and(|level| level != "0")
    }

    /// Returns whether the crate is a procedural macro or a build script.
    pub fn runs_in_the_compiler(&self) -> bool {
        self.values("--crate-type", "").any(|kind| kind == "proc-macro") || self.is_build_script()
    }

    /// Returns whether the crate is a library, a program or the unit tests of either. Cargo sets `CARGO_TARGET_TMPDIR`
    /// only for integration tests and benchmarks.
    pub fn is_product(&self) -> bool {
        !self.is_build_script() && !self.env.contains_key("CARGO_TARGET_TMPDIR")
    }

    pub fn is_build_script(&self) -> bool {
        self.crate_name().starts_with("build_script_")
    }

    /// Returns a name that is unique among the units of one build directory.
    pub fn key(&self) -> String {
        format!("{}-{:.8}", self.stem(), blake3::hash(self.output_folder().as_str().as_bytes()).to_hex().as_str())
    }

    /// Returns the stem of the names of rustc's output files. Units in different folders may share a stem.
    pub fn stem(&self) -> String {
        self.values("--crate-name", "").chain(self.values("-C", "extra-filename=")).collect()
    }

    pub fn output_folder(&self) -> &Utf8Path {
        self.values("--out-dir", "").next().unwrap_or_default().into()
    }

    /// Fills `files` and `conditions` from the text of rustc's dep-info file.
    pub fn read_dep_info(&mut self, text: &str) {
        let marker = format!("# env-dep:{BUILT_MARKER}");
        self.conditions =
            text.lines().filter_map(|line| line.strip_prefix(&marker)?.parse().ok()).map(ConditionId::new).collect();
        // Each input is also a rule of its own, with nothing after the colon.
        let inputs = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
        self.files = inputs.map(|path| path.replace("\\ ", " ").into()).collect();
    }

    pub fn record(&self, directory: &Utf8Path) -> io::Result<()> {
        fs::write(units_folder(directory).join(self.key()), serde_json::to_vec(self)?)
    }

    /// Returns every unit that was ever compiled in this build directory.
    pub fn recorded(directory: &Utf8Path) -> Vec<Self> {
        let records = units_folder(directory).read_dir_utf8().into_iter().flatten().flatten();
        records.filter_map(|record| serde_json::from_slice(&fs::read(record.path()).ok()?).ok()).collect()
    }

    /// Returns the recorded units that produced any of these files. Files are matched by size and modification time,
    /// which Cargo preserves when it links or clones a program to its final name.
    pub fn that_made(directory: &Utf8Path, artifacts: &[Utf8PathBuf]) -> Vec<Self> {
        let wanted: HashSet<_> = artifacts.iter().filter_map(size_and_time).collect();
        let mut units = Self::recorded(directory);
        units.retain(|unit| unit.outputs().filter_map(size_and_time).any(|made| wanted.contains(&made)));
        units.sort_by_cached_key(Self::key);
        units
    }

    pub fn outputs(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let stem = self.stem();
        let libraries = ["rlib", "so", "dylib", "a"].map(|ending| format!("lib{stem}.{ending}"));
        libraries.into_iter().chain([stem]).map(|name| self.output_folder().join(name))
    }
}

pub fn size_and_time(path: impl AsRef<Path>) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}

#[test]
fn without_its_test_functions_a_program_is_a_library_that_keeps_cfg_test() {
    let env = [("CARGO_BIN_NAME".to_owned(), "it".to_owned())].into();
    let tests = Unit { args: vec!["main.rs".into(), "--test".into()], env, ..Unit::default() };
    assert_eq!(tests.without_test_functions().args, ["main.rs", "--crate-type=lib", "--cfg", "test"]);
    assert_eq!(tests.without_tests().without_test_functions().args, ["main.rs", "--crate-type=bin"]);
}
