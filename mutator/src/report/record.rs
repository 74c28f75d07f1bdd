//! The parts of `mutants.json` that are about the run, not about one mutant.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::config::Acceptance;

/// Keys of `Provenance::settings` that are read again.
pub const CARGO_SETTING: &str = "features and cargo arguments";
pub const CHANGE_SETTING: &str = "change";
pub const FILTERS_SETTING: &str = "filters";

/// What was judged, and with what.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Provenance {
    /// `null` outside a git repository.
    pub commit: Option<String>,
    /// Some file differs from that commit.
    pub dirty: bool,
    /// Goes before a `file` to make it relative to the repository's root: empty, or ending in a slash.
    pub path_in_repository: String,
    /// What `rustc --version` says.
    pub toolchain: String,
    pub target: String,
    /// By name, each setting that bears on a verdict and was given: features, profile, tests, filters.
    pub settings: BTreeMap<String, String>,
    /// The SHA-256 of the list that `sha256sum` would print for `files`.
    pub source_hash: String,
    /// The same for the files in the folder of controls.
    pub controls_hash: Option<String>,
    /// By path from the workspace root, the SHA-256 of each file.
    pub files: BTreeMap<String, String>,
}

/// One part of a run that was spread with `--shard`.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shard {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
    /// How many mutants all the shards have.
    pub total: usize,
    /// A hash of their ids.
    pub selection: String,
    /// The command line chose only some of the mutants before they were dealt out.
    pub is_of_a_selection: bool,
    /// Where each of `mutants` stands among them.
    pub positions: Vec<usize>,
    /// Accepted survivors that match no mutant of any shard. `merge` reports them.
    pub gone_acceptances: Vec<Acceptance>,
}

/// How the survivors differ from those of `--baseline`.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Changes {
    /// Ids of those that survive now, and did not then.
    pub new: Vec<String>,
    /// Ids of those that survived then too, perhaps in another file.
    pub unchanged: Vec<String>,
    /// Ids of those that are flaky now, and were flaky or survived then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_flaky: Vec<String>,
    /// Those that survived then, and do not now.
    pub fixed: Vec<Fixed>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Fixed {
    pub id: String,
    pub name: String,
    /// `null` if its code is gone.
    pub verdict: Option<Verdict>,
}

/// What `mutator audit` did to check the run.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Audit {
    /// Drew the kills that were built again.
    pub seed: u64,
    /// The mutant that changes nothing and the blatant one, under each engine.
    pub controls: Vec<Check>,
    /// Verdicts that were tried again by a plain build.
    pub rebuilds: Vec<Check>,
    /// Each check that contradicts the run.
    pub disagreements: Vec<String>,
    /// Each check that could not tell.
    pub undecided: Vec<String>,
    /// All that the audit says nothing about.
    pub not_examined: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    pub id: String,
    pub name: String,
    pub expected: Verdict,
    pub found: Verdict,
}

/// What `mutator suggest` did.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Suggestions {
    /// These two give the same patch again.
    pub seed: u64,
    pub rounds: usize,
    pub inputs: u64,
    pub possible_bugs: Vec<PossibleBug>,
    pub notes: Vec<String>,
}

/// Calls on which the original panics or hangs, with no cause that its documentation gives.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PossibleBug {
    pub code: String,
    pub says: String,
}
