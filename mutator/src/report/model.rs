//! The types of `mutants.json`. Every other output is a view of a `Report`, so it holds all that the views need.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Accounted, Audit, Changes, Fate, Provenance, Shard, Suggestions};
use crate::config::{Acceptance, Engine, FailOn, OperatorSet, ProofDepth, Rule};
use crate::error::Exit;

pub const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Report {
    pub format: u32,
    /// The version of the mutator that wrote the report.
    pub version: String,
    pub packages: Vec<String>,
    /// The mutation operators that were used: `all`, `cargo-mutants`, or a comma-separated list of names.
    #[cfg_attr(test, schemars(with = "String"))]
    pub operators: OperatorSet,
    pub engine: Engine,
    pub prove: ProofDepth,
    pub fail_on: FailOn,
    pub provenance: Provenance,
    /// The flags with which the run made, built and tested its mutants. `--iterate` and `--id` reuse them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Whether each package, changed file and earlier survivor was judged, and if not, why.
    pub scope: Vec<Accounted>,
    /// Whether the run covered exactly the code that a change touches, as given by `--since` or `--in-diff`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub of_a_change: bool,
    /// Whether the run covers only some mutants, because of a selection, a shard or a stop at the first survivor.
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Why the run had nothing to judge, if the mutator verified that, as when a change touches no mutable code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nothing_to_judge: Option<String>,
    /// Why the run ended early, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// How many mutants have each verdict.
    pub counts: BTreeMap<Verdict, usize>,
    /// The score from 0 to 1: (killed + runaway) / (killed + runaway + survived), or `null` if all three are zero.
    pub score: Option<f64>,
    #[serde(rename = "judges")]
    pub suite: Suite,
    /// The code that was not searched for mutants or was not built, each with advice on how to include it.
    pub not_examined: Vec<Remark>,
    pub notes: Vec<String>,
    /// Accepted survivors that no longer survive.
    pub stale_acceptances: Vec<Acceptance>,
    /// The ids of the accepted or backlog entries that are no longer needed, which `accept --prune` would remove.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead_entries: Vec<String>,
    /// The accepted or backlog entries whose code has moved, keyed by old id, as `accept --prune` would rewrite them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub moved_entries: BTreeMap<String, Acceptance>,
    /// Whether the run used `--iterate`, to retry the mutants that were left surviving, flaky or pending.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub iterated: bool,
    /// One message for each mutant that was proven to be a no-op, but that a test then killed.
    pub false_proofs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Audit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestions: Option<Suggestions>,
    pub steps: Vec<Step>,
    pub findings: Vec<Finding>,
    pub mutants: Vec<Mutant>,
    /// The surviving, flaky or pending mutants of earlier runs that this run did not judge. The score ignores them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Mutant>,
    /// The ids of the mutants that exist in the source, but that this run did not select.
    #[serde(skip)]
    pub unselected: HashSet<String>,
    /// How many tests reach each traced function in `sources`, and each arm of an `if`, a `match` or a loop in it.
    pub branches: Vec<Traffic>,
    /// The text of each source file that the report refers to, keyed by path. Spans are byte ranges in these texts.
    pub sources: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Judges"))]
#[serde(default)]
pub struct Suite {
    pub tests: usize,
    pub doctests: usize,
    pub controls: usize,
    pub left_out: Vec<Remark>,
    /// Remarks on the tests that are flaky, must run alone, or need other special handling.
    pub remarks: Vec<Remark>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Remark {
    pub name: String,
    pub says: String,
}

impl Remark {
    pub fn new(name: impl ToString, says: impl ToString) -> Self {
        Self { name: name.to_string(), says: says.to_string() }
    }
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Step {
    pub name: String,
    pub seconds: f64,
    /// The number of items that the step processed: mutants, tests or builds, depending on the step.
    pub count: usize,
}

/// A group of survivors that one new test could kill, or that repeat one pattern.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    pub ids: Vec<String>,
    /// The shell command that tests the finding's mutants again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub retry: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Mutant {
    pub id: String,
    /// A fingerprint that identifies the mutant after its id changes, as when its function or file is renamed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub likeness: String,
    pub name: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub function: String,
    pub operator: String,
    /// The bytes of the source that the mutant replaces.
    pub span: Span,
    pub replacement: String,
    pub verdict: Verdict,
    /// Whether the mutant was tested in a build of its own, instead of a build that it shared with other mutants.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rebuilt: bool,
    /// Why the mutant took a slower route than an inline switch in the shared build, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The test that killed the mutant, or in which the mutant became a runaway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub killed_by: Option<String>,
    /// How the mutant was caught, or why it is unviable, not built, skipped or flaky.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The name of the lint that makes the mutant unviable, if the mutant would compile without that lint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lint: Option<String>,
    /// For a runaway, the limit that the mutant hit or the action that the sandbox refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Limit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The mutant that was run in place of this one. The field is accepted in a stored report, but no run sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<SameAs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survival: Option<Survival>,
    /// The test in `suggested.patch` that kills the mutant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
    /// What `mutator suggest` found out about the mutant, if the search produced no test for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// Why the mutant may survive: the reason of its entry in `mutants.toml` or the backlog, or an accepted rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// Whether the reason in `accepted` comes from the backlog, `mutants-backlog.toml`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_backlog: bool,
    /// The rule that marks the mutant's code as rarely worth testing, such as logging or debug output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Killed,
    Runaway,
    Survived,
    NoOp,
    Unviable,
    NotBuilt,
    Skipped,
    Flaky,
    Pending,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Suggestion {
    /// The test's name, which works as a filter for `cargo test`. For a pair of controls, the pair's claim.
    pub test: String,
    pub file: String,
    pub code: String,
    /// The test's code with its imports and helpers inside it, if it needs any that its file lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standalone: Option<String>,
    /// The name of the existing test that this test must be placed next to. If absent, it goes at the end of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beside: Option<String>,
    /// Whether the test's file does not exist yet.
    #[serde(rename = "new_file", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_a_new_file: bool,
}

impl Suggestion {
    /// Returns the version of the test that compiles when it is pasted into the file.
    pub fn to_paste(&self) -> &str {
        self.standalone.as_ref().unwrap_or(&self.code)
    }

    pub fn place(&self) -> String {
        format!("{}{}", if self.is_in_a_new_file { "the new file " } else { "" }, self.file)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Search {
    /// The number of generated inputs that reached the mutant.
    pub reached: u64,
    /// The number of inputs for which the mutated expression had a different value, or `null` if it cannot be read.
    pub changed: Option<u64>,
    /// Whether many inputs all failed to show a difference. That is evidence of equivalence, but not proof.
    #[serde(rename = "likely_equivalent")]
    pub is_likely_equivalent: bool,
    pub says: String,
}

/// The limit that a runaway hit, or the kind of action that the sandbox refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Steps,
    /// The mutator accepts this value in a stored report, but never reports it for a new run.
    Cycle,
    Time,
    Deadlock,
    Memory,
    Output,
    RefusedWrite,
    RefusedConnection,
    RefusedSignal,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Proof {
    pub rule: String,
    pub says: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SameAs {
    pub id: String,
    #[serde(flatten)]
    pub proof: Proof,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Survival {
    pub kind: Kind,
    pub says: String,
    /// The branch that the mutant is in. If no test reached the mutant, the branch where the nearest tests turned away.
    pub branch: Branch,
    /// The branches that lead from the start of the mutant's function to the mutant.
    pub path: Vec<Branch>,
    /// The first few of the tests that ran the mutant, or that came nearest to it.
    #[serde(rename = "judges")]
    pub tests: Vec<String>,
    #[serde(rename = "judge_count")]
    pub test_count: usize,
    /// A sample of the operand values that the mutated expression had in the tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<String>,
    /// The first branch that only the original or only the mutant took.
    #[serde(rename = "first_parting", skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Branch>,
    pub to_kill: String,
    /// How far the mutant's effect spread in the tests in which it was traced, if the results could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spread: Option<Spread>,
    /// Whether another crate is likely to be able to call the mutant's function.
    #[serde(rename = "public", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_public: bool,
    /// The idiom that the mutant is in: `shortcut` for an early return that only saves time, or the source text of an
    /// arithmetic expression on literals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idiom: Option<String>,
}

pub const SHORTCUT: &str = "shortcut";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Spread {
    /// A public function returned a different value with the mutant.
    PublicResultChanged,
    /// Every public function whose results can be read returned the same values with the mutant.
    PublicResultsSame,
    /// The function that contains the mutant still returned the same values.
    OwnResultSame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    NeverReached,
    NeverDiffered,
    Unnoticed,
    Reached,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Branch {
    pub file: String,
    /// The line of the deciding `if`, `match`, loop or `?`, or of the function if there is none.
    pub line: usize,
    pub arm: String,
    /// The code that decides whether the branch is taken.
    pub span: Span,
}

/// A branch, with the number of tests that take it when no mutant is active.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Traffic {
    #[serde(flatten)]
    pub branch: Branch,
    /// The code that runs when the branch is taken. The span is empty for a missing `else`.
    pub code: Span,
    #[serde(rename = "judges")]
    pub tests: usize,
    /// Whether the branch is a gap in the tests: no test takes it, and its code does more than panic.
    #[serde(rename = "gap", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_a_gap: bool,
}

/// A range of bytes in one of the files in `sources`. The end is exclusive.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<&Range<usize>> for Span {
    fn from(range: &Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

impl Mutant {
    /// Returns the mutant as a unified diff of `source`, or `None` if its span does not fit that text.
    pub fn diff(&self, source: &str) -> Option<String> {
        source.get(self.span.start..self.span.end)?;
        let mutated = [&source[..self.span.start], &self.replacement, &source[self.span.end..]].concat();
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("a/{}", self.file)).set_modified_filename(format!("b/{}", self.file));
        Some(options.create_patch(source, &mutated).to_string())
    }

    /// Returns whether the mutant is open, which means that another run may still find it killed.
    pub fn is_open(&self) -> bool {
        matches!(self.verdict, Verdict::Survived | Verdict::Flaky | Verdict::Pending)
    }

    /// Returns an entry for `mutants.toml` or the backlog that accepts this mutant.
    pub fn acceptance(&self, reason: &str) -> Acceptance {
        let likeness = Some(self.likeness.clone()).filter(|likeness| !likeness.is_empty());
        Acceptance { id: self.id.clone(), name: Some(self.name.clone()), reason: reason.to_owned(), likeness }
    }

    pub fn is_likely_equivalent(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.is_likely_equivalent)
    }

    pub fn accept_line(&self) -> String {
        let inputs = self.search.as_ref().map_or(0, |search| search.reached);
        format!("mutator accept {} --reason 'likely equivalent: {inputs} inputs showed no difference'", self.id)
    }

    pub fn is_new_survivor(&self) -> bool {
        self.verdict == Verdict::Survived && self.accepted.is_none()
    }
}

impl Report {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.counts.get(&verdict).copied().unwrap_or_default()
    }

    pub fn tally(&mut self) {
        self.counts.clear();
        self.mutants.iter().for_each(|mutant| *self.counts.entry(mutant.verdict).or_default() += 1);
        let caught = self.count(Verdict::Killed) + self.count(Verdict::Runaway);
        let judged = caught + self.count(Verdict::Survived);
        self.score = (judged > 0).then(|| caught as f64 / judged as f64);
    }

    pub fn failing_survivors(&self) -> impl Iterator<Item = &Mutant> {
        let known = self.known_ids();
        self.mutants.iter().filter(move |mutant| mutant.is_new_survivor() && !known.contains(&*mutant.id))
    }

    /// Returns the open mutants of this run and of earlier ones.
    pub fn left_open(&self) -> impl Iterator<Item = &Mutant> {
        self.mutants.iter().chain(&self.earlier).filter(|mutant| mutant.is_open())
    }

    /// Returns the entries of the scope that have no verdict, although no setting leaves them out.
    pub fn not_judged(&self) -> impl Iterator<Item = &Accounted> {
        self.scope.iter().filter(|entry| entry.ending.fate == Fate::NotJudged)
    }

    /// Applies `--fail-on new`, under which known survivors and stale acceptances do not fail the run.
    pub fn fail_only_on_new(&mut self) {
        self.fail_on = FailOn::New;
        self.stale_acceptances.clear();
    }

    /// Returns the ids that `--fail-on new` excuses, because they already survived or were flaky in the baseline.
    fn known_ids(&self) -> HashSet<&str> {
        let changes = self.changes.iter().filter(|_| self.fail_on == FailOn::New);
        changes.flat_map(|it| it.unchanged.iter().chain(&it.still_flaky)).map(String::as_str).collect()
    }

    pub fn exit(&self) -> Exit {
        let no_audit = Audit::default();
        let audit = self.audit.as_ref().unwrap_or(&no_audit);
        let known = self.known_ids();
        let is_excused = |it: &Mutant| known.contains(&*it.id) || self.fail_on == FailOn::New && it.accepted.is_some();
        let flaky = self.mutants.iter().filter(|mutant| mutant.verdict == Verdict::Flaky && !is_excused(mutant));
        let undecided = flaky.count() + self.count(Verdict::Pending) + audit.undecided.len();
        if !self.false_proofs.is_empty() || !audit.disagreements.is_empty() {
            Exit::OwnFault
        } else if self.failing_survivors().next().is_some() || !self.stale_acceptances.is_empty() {
            Exit::Survivors
        } else if undecided > 0 || self.stopped.is_some() {
            Exit::Undecided
        } else if self.score.is_none() && self.count(Verdict::NoOp) == 0 && self.nothing_to_judge.is_none() {
            Exit::NothingJudged
        } else if self.not_judged().next().is_some() {
            // Under `--iterate`, the entries that were not judged are earlier survivors that stay open.
            if self.iterated { Exit::Survivors } else { Exit::Undecided }
        } else {
            Exit::Clean
        }
    }
}

/// Returns the string that a value such as a verdict or a kind is serialized as in JSON.
pub fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}
