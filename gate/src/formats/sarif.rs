//! SARIF 2.1: the files that a run lists as artifacts or names in a result.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{Format, Outcome, Tally, eslint};
use crate::syntax::{Input, json};

pub const FORMAT: Format = Format {
    kind: "sarif",
    help: "SARIF: files that were analysed",
    unit: "files",
    marks: &["sarif-", "\"runs\""],
    read,
};

/// An artifact that has roles, but none of these, is the tool's own configuration or the like.
const SOURCE_ROLES: &[&str] =
    &["analysisTarget", "scannedFile", "resultFile", "tracedFile", "added", "modified", "renamed", "unmodified"];

#[derive(Deserialize)]
#[serde(expecting = "a SARIF log")]
struct Log {
    runs: Vec<Run>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Run {
    tool: Tool,
    artifacts: Vec<Artifact>,
    invocations: Vec<Invocation>,
    /// The standard has a tool leave this out when it did not get as far as analysing.
    results: Option<Vec<Finding>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    driver: Component,
    extensions: Vec<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Component {
    rules: Option<Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: String,
    default_configuration: Configuration,
}

#[derive(Default, Deserialize)]
struct Configuration {
    level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    location: File,
    roles: Vec<String>,
}

#[derive(Default, Deserialize)]
struct File {
    uri: Option<String>,
    index: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Invocation {
    tool_configuration_notifications: Vec<Finding>,
}

/// A result or a notification.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Finding {
    rule_id: Option<String>,
    kind: Option<String>,
    level: Option<String>,
    message: Message,
    locations: Option<Vec<Location>>,
    suppressions: Option<Vec<Suppression>>,
}

#[derive(Deserialize)]
struct Suppression {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: ByteBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: File,
}

fn read(input: &mut Input) -> Result<Tally> {
    let log: Log = json::parse(input)?;
    // A file counts once, and was analysed if any run analysed it.
    let mut files: HashMap<&str, Option<Outcome>> = HashMap::new();
    for (file, outcome) in log.runs.iter().flat_map(Run::files) {
        let known = files.entry(file).or_default();
        *known = Some(outcome).filter(|&outcome| outcome != Outcome::NotRun).max(*known);
    }
    let mut tally: Tally = files.into_values().map(|outcome| outcome.unwrap_or(Outcome::NotRun)).collect();
    if log.runs.iter().any(|run| run.artifacts.is_empty()) {
        tally.note("a run lists no artifacts, so its clean files cannot be counted: prefer another format");
    }
    Ok(tally)
}

impl Run {
    fn files(&self) -> HashMap<&str, Outcome> {
        let listed = if self.results.is_some() { Outcome::Passed } else { Outcome::NotRun };
        let sources = self.artifacts.iter().filter(|artifact| artifact.is_source());
        let mut files: HashMap<_, _> = sources.filter_map(|it| Some((it.location.uri.as_deref()?, listed))).collect();

        let rules = self.tool.extensions.iter().chain([&self.tool.driver]).flat_map(|it| it.rules.iter().flatten());
        let levels: HashMap<_, _> = rules.map(|rule| (&rule.id, &rule.default_configuration.level)).collect();
        // ESLint tells of ignored files and of parse errors in notifications.
        let notices = self.invocations.iter().flat_map(|it| &it.tool_configuration_notifications);
        for finding in self.results.iter().flatten() {
            if let Some(file) = self.file_of(finding) {
                let known = files.entry(file).or_insert(Outcome::Passed);
                *known = finding.outcome(&levels).max(*known);
            }
        }
        for notice in notices {
            if let Some(known) = self.file_of(notice).and_then(|file| files.get_mut(file)) {
                *known = notice.outcome(&levels).max(*known);
            }
        }
        files
    }

    fn file_of<'a>(&'a self, finding: &'a Finding) -> Option<&'a str> {
        let file = &finding.locations.as_ref()?.first()?.physical_location.artifact_location;
        let listed = || self.artifacts.get(usize::try_from(file.index?).ok()?)?.location.uri.as_deref();
        listed().or(file.uri.as_deref())
    }
}

impl Artifact {
    fn is_source(&self) -> bool {
        self.roles.is_empty() || self.roles.iter().any(|role| SOURCE_ROLES.contains(&role.as_str()))
    }
}

impl Finding {
    fn outcome(&self, levels: &HashMap<&String, &Option<String>>) -> Outcome {
        if self.rule_id.is_none() && eslint::says_ignored(&self.message.text) {
            return Outcome::NotRun;
        }
        let level = self.level.as_deref().or_else(|| levels.get(self.rule_id.as_ref()?)?.as_deref());
        let accepted = |it: &Suppression| it.status.as_ref().is_none_or(|status| status == "accepted");
        let stands = self.kind.as_ref().is_none_or(|kind| kind == "fail");
        Outcome::of_run(level == Some("error") && stands && !self.suppressions.iter().flatten().any(accepted))
    }
}
