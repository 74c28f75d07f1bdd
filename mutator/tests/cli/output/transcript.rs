//! Commands and what they print, without what varies from run to run or from machine to machine.

use std::fmt::{self, Display, Write};
use std::sync::LazyLock;

use regex::Regex;

use crate::project::{Outcome, Project};

const UNSTABLE: [(&str, &str); 6] = [
    // A quick run leaves out its line of times.
    (r"(?m)^\d+\.\d s: .*\n", ""),
    // Only a step that takes long, as it may on a busy machine, has a line of progress.
    (r"(?m)^\w+: .* in this step.*\n", ""),
    (r"(?m)^note: +this system gives no PID namespace.*\n", ""),
    (r"finished in \d+\.\d+s", "finished in [TIME]"),
    (r"' \(\d+\) panicked", "' ([THREAD]) panicked"),
    (r"with rustc .* for \S+", "with [TOOLCHAIN] for [TARGET]"),
];

pub struct Transcript<'a> {
    project: &'a Project,
    text: String,
}

impl<'a> Transcript<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, text: String::new() }
    }

    /// Takes the arguments as a shell would split them.
    pub fn mutator(&mut self, line: &str) -> Outcome {
        let words = shlex::split(line).unwrap();
        let outcome = self.project.editing(&words.iter().map(String::as_str).collect::<Vec<_>>());
        writeln!(self.text, "$ mutator {line}").unwrap();
        self.section("stderr", &outcome.stderr);
        self.section("stdout", &outcome.stdout);
        writeln!(self.text, "--- exit {}\n", outcome.exit.unwrap()).unwrap();
        outcome
    }

    /// Writes a file and shows it, so that an input stands beside its message.
    pub fn write(&mut self, path: &str, content: &str) {
        self.project.write(path, content);
        self.cat(path);
    }

    pub fn cat(&mut self, path: &str) {
        writeln!(self.text, "$ cat {path}\n{}\n", self.project.read(path).trim_end()).unwrap();
    }

    fn section(&mut self, name: &str, printed: &str) {
        static PATTERNS: LazyLock<[(Regex, &str); UNSTABLE.len()]> =
            LazyLock::new(|| UNSTABLE.map(|(pattern, stable)| (Regex::new(pattern).unwrap(), stable)));
        let mut printed = printed.replace(self.project.root.parent().unwrap().to_str().unwrap(), "[TEMP]");
        for (pattern, stable) in &*PATTERNS {
            printed = pattern.replace_all(&printed, *stable).into_owned();
        }
        if !printed.is_empty() {
            write!(self.text, "--- {name}\n{printed}").unwrap();
        }
    }
}

impl Display for Transcript<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The transcript of some commands, one after the other.
pub fn of<'a>(project: &'a Project, lines: &[&str]) -> Transcript<'a> {
    let mut transcript = Transcript::new(project);
    for line in lines {
        transcript.mutator(line);
    }
    transcript
}
