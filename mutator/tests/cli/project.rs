//! A throwaway project, and what the mutator made of it.
//!
//! A line of source that ends in `// VERDICT: CHANGE` says what must become of the mutant on it whose name holds
//! CHANGE. VERDICT may be a survivor's kind, and ` at N` names the line of its branch.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub const PEER: &str = "--operators=cargo-mutants";
const KINDS: [&str; 4] = ["never-reached", "never-differed", "unnoticed", "reached"];
const VERDICTS: [&str; 8] = ["killed", "runaway", "survived", "no-op", "unviable", "not-built", "skipped", "flaky"];
/// These would change where a run builds, or what it prints and records.
const NOT_INHERITED: [&str; 5] =
    ["CARGO_TARGET_DIR", "CARGO_TERM_COLOR", "CLICOLOR_FORCE", "RUSTFLAGS", "RUST_BACKTRACE"];

pub struct Project {
    outside: TempDir,
    pub root: PathBuf,
    env: Vec<(String, String)>,
    prepare: Box<dyn Fn(&mut Command) + Send + Sync>,
}

pub fn manifest(name: &str, edition: u32, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"{edition}\"\n{more}\n")
}

impl Project {
    pub fn empty() -> Self {
        let outside = TempDir::new().unwrap();
        let root = outside.path().canonicalize().unwrap().join("my projé");
        fs::create_dir(&root).unwrap();
        Self { outside, root, env: Vec::new(), prepare: Box::new(|_| {}) }
    }

    /// A library named `subject`.
    pub fn library(source: &str) -> Self {
        Self::empty().file("Cargo.toml", manifest("subject", 2021, "")).file("src/lib.rs", source)
    }

    pub fn manifest(self, edition: u32, more: &str) -> Self {
        self.file("Cargo.toml", manifest("subject", edition, more))
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().display().to_string()));
        self
    }

    /// `prepare` gets each command before it starts.
    #[cfg(target_os = "linux")]
    pub fn started_by(self, prepare: impl Fn(&mut Command) + Send + Sync + 'static) -> Self {
        Self { prepare: Box::new(prepare), ..self }
    }

    /// Lets tests really write beside the project, which is how they tell what they have done.
    pub fn writing_beside(self) -> Self {
        self.file("mutants.toml", "writable = ['..']")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old}");
        self.write(path, text.replace(old, new));
    }

    /// A path beside the project, which no copy of it holds.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.outside.path().join(name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mutator"));
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        if std::env::var_os("NEW_BUILD_LAYOUT").is_some() {
            command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        }
        (self.prepare)(&mut command);
        command.args(args).current_dir(&self.root).envs(self.env.iter().cloned());
        command
    }

    /// Also checks that the project's own files are as they were.
    pub fn mutator(&self, args: &[&str]) -> Outcome {
        let before = self.contents();
        let outcome = self.editing(args);
        assert!(before == outcome.sources, "the source tree was changed");
        outcome
    }

    /// For a command that is meant to change the project.
    pub fn editing(&self, args: &[&str]) -> Outcome {
        let output = self.command(args).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        let printed = format!("{stdout}{stderr}");
        Outcome { exit: output.status.code(), stdout, stderr, printed, report: self.report(), sources: self.contents() }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// With no settings of the machine's own, and at a fixed time, so that a commit's hash is always the same.
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root);
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2020-01-01T00:00:00Z")));
        let output =
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.write(".git/info/exclude", "target\n");
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        self.mutator(&[&["run", "-j2"], args].concat())
    }

    pub fn report(&self) -> Value {
        self.report_in("target/mutator")
    }

    pub fn report_in(&self, folder: &str) -> Value {
        let report = fs::read(self.root.join(folder).join("mutants.json"));
        report.map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default()
    }

    fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = walkdir::WalkDir::new(&self.root).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != "target").flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string();
        files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

pub struct Outcome {
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Standard output, then standard error.
    pub printed: String,
    pub report: Value,
    sources: BTreeMap<String, Vec<u8>>,
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.exit, Some(code), "{}", self.printed);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.printed.contains(text), "{text:?} is not in:\n{}", self.printed);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.printed.contains(text), "{text:?} is in:\n{}", self.printed);
        self
    }

    pub fn mutants(&self) -> &[Value] {
        self.report["mutants"].as_array().unwrap_or_else(|| panic!("no report:\n{}", self.printed))
    }

    /// The one mutant whose name holds this.
    #[track_caller]
    pub fn mutant(&self, part: &str) -> &Value {
        match self.mutants().iter().filter(|mutant| text(mutant, "name").contains(part)).collect::<Vec<_>>()[..] {
            [only] => only,
            ref found => panic!("{} mutants are named {part:?} among {:#?}", found.len(), self.verdicts()),
        }
    }

    #[track_caller]
    pub fn verdict(&self, part: &str) -> &str {
        text(self.mutant(part), "verdict")
    }

    #[track_caller]
    pub fn id(&self, part: &str) -> &str {
        text(self.mutant(part), "id")
    }

    pub fn verdicts(&self) -> Vec<(&str, &str)> {
        self.mutants().iter().map(|mutant| (text(mutant, "name"), text(mutant, "verdict"))).collect()
    }

    /// How many things a step of the run worked through.
    pub fn count(&self, step: &str) -> u64 {
        let steps = self.report["steps"].as_array().unwrap();
        steps.iter().find(|found| found["name"] == step).unwrap()["count"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn holds_marks(&self) -> &Self {
        let (mut marks, mut faults) = (0, Vec::new());
        for (file, bytes) in &self.sources {
            for (line, source) in (1..).zip(String::from_utf8_lossy(bytes).lines()) {
                let marks_here = source.split("// ").skip(1).filter_map(|mark| mark.trim_end().split_once(": "));
                for (label, change) in marks_here.filter(|mark| KINDS.contains(&mark.0) || VERDICTS.contains(&mark.0)) {
                    marks += 1;
                    faults.extend(
                        self.fault(file, line, label, change).map(|fault| format!("{file}:{line}: {change}: {fault}")),
                    );
                }
            }
        }
        assert!(marks > 0 && faults.is_empty(), "{}\n{}", faults.join("\n"), self.printed);
        self
    }

    fn fault(&self, file: &str, line: u64, label: &str, change: &str) -> Option<String> {
        let (change, branch) =
            change.rsplit_once(" at ").map_or((change, None), |(change, at)| (change, at.parse::<u64>().ok()));
        let is_meant = |mutant: &&Value| {
            let name = format!("{} ", text(mutant, "name"));
            mutant["file"] == file && mutant["line"] == line && name.contains(&format!("{change} "))
        };
        let Some(mutant) = self.mutants().iter().find(is_meant) else { return Some("not listed".to_owned()) };
        let survival = &mutant["survival"];
        let holds = (mutant["verdict"] == label || survival["kind"] == label)
            && branch.is_none_or(|line| survival["branch"]["line"] == line);
        (!holds).then(|| format!("should be {label}, but is {} {} {survival}", mutant["verdict"], mutant["reason"]))
    }
}

pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}

pub fn wait_for(what: &str, holds: impl Fn() -> bool) {
    let mut naps = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(20))).take(6000);
    assert!(naps.any(|()| holds()), "waited in vain for {what}");
}
