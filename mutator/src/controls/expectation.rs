//! The outcome that a control asks for.

use crate::sandbox::{Ending, Outcome};

#[derive(Clone, Debug)]
pub struct Expectation {
    pub exit: i32,
    pub stdout: Texts,
    pub stderr: Texts,
}

/// What one stream must hold, and must not.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    pub holds: Vec<String>,
    pub lacks: Vec<String>,
}

impl Expectation {
    pub fn objection(&self, outcome: &Outcome) -> Option<String> {
        if outcome.ending != Ending::Exit(self.exit) {
            return Some(format!("{}, and should exit {}", outcome.ending, self.exit));
        }
        self.stdout.objection("stdout", &outcome.stdout).or_else(|| self.stderr.objection("stderr", &outcome.stderr))
    }

    /// No one outcome meets both.
    pub fn excludes(&self, other: &Self) -> bool {
        self.exit != other.exit || self.stdout.excludes(&other.stdout) || self.stderr.excludes(&other.stderr)
    }
}

impl Texts {
    fn objection(&self, stream: &str, found: &str) -> Option<String> {
        let missing = self.holds.iter().find(|text| !found.contains(*text));
        let unwanted = self.lacks.iter().find(|text| found.contains(*text));
        let missing = missing.map(|text| format!("{stream} should hold {text:?}"));
        missing.or_else(|| unwanted.map(|text| format!("{stream} should not hold {text:?}")))
    }

    fn excludes(&self, other: &Self) -> bool {
        self.requires_any(&other.lacks) || other.requires_any(&self.lacks)
    }

    fn requires_any(&self, texts: &[String]) -> bool {
        self.holds.iter().any(|held| texts.iter().any(|text| held.contains(text)))
    }
}
