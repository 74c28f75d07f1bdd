//! `.cargo/mutants.toml`, the configuration of cargo-mutants.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;

use super::choices::Choices;
use super::patterns::{Pattern, patterns};
use super::toml_file::TomlFile;
use super::values::{Packages, Runner, TestTool, given};
use crate::error::{Error, Result};

pub const PEER_FILE: &str = ".cargo/mutants.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PeerFile {
    examine_globs: Vec<String>,
    exclude_globs: Vec<String>,
    examine_re: Vec<String>,
    exclude_re: Vec<String>,
    pub error_values: Vec<String>,
    skip_calls: Vec<String>,
    skip_calls_defaults: Option<bool>,
    features: Vec<String>,
    all_features: Option<bool>,
    no_default_features: Option<bool>,
    profile: Option<String>,
    test_package: Vec<String>,
    test_workspace: bool,
    test_tool: Option<TestTool>,
    additional_cargo_args: Vec<String>,
    additional_cargo_test_args: Vec<String>,
    #[serde(flatten)]
    ignored: BTreeMap<String, toml::Value>,
}

/// The file's two lists of arguments, sorted by what they are for.
#[derive(Default)]
struct Arguments {
    cargo: Vec<String>,
    targets: Vec<String>,
    tests: Vec<String>,
}

impl PeerFile {
    pub fn read(root: &Utf8Path) -> Result<Self> {
        let path = root.join(PEER_FILE);
        let file: Self = if path.exists() { TomlFile::read(&path)?.parse()? } else { Self::default() };
        match file.error_values.iter().find(|value| syn::parse_str::<syn::Expr>(value).is_err()) {
            Some(value) => Err(Error::bad_input(format!("{path}: the error value `{value}` is not a Rust expression"))),
            None => Ok(file),
        }
    }

    pub fn choices(&self) -> Result<Choices> {
        let compiled = |compile, key, texts| patterns(compile, &format!("in {PEER_FILE}, {key}"), texts);
        let arguments = self.arguments();
        Ok(Choices {
            only_files: given(compiled(Pattern::files, "examine_globs", &self.examine_globs)?),
            excluded_files: compiled(Pattern::files, "exclude_globs", &self.exclude_globs)?,
            only_names: given(compiled(Pattern::names, "examine_re", &self.examine_re)?),
            excluded_names: compiled(Pattern::names, "exclude_re", &self.exclude_re)?,
            // As in Cargo, naming a target leaves the doctests out.
            runs_doctests: (!arguments.targets.is_empty()).then_some(false),
            test_packages: Packages::given(self.test_workspace, &self.test_package),
            test_targets: given(arguments.targets),
            test_args: given(arguments.tests),
            runner: Runner::given(None, self.test_tool),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            profile: self.profile.clone(),
            features: self.features.clone(),
            cargo_args: arguments.cargo,
            ..Choices::default()
        })
    }

    pub fn skipped_calls(&self) -> Vec<String> {
        let by_default = self.skip_calls_defaults.unwrap_or(true).then(|| "with_capacity".to_owned());
        self.skip_calls.iter().cloned().chain(by_default).collect()
    }

    pub fn ignored_keys(&self) -> Vec<String> {
        self.ignored.keys().cloned().collect()
    }

    fn arguments(&self) -> Arguments {
        let mut sorted = Arguments::default();
        let mut words = self.additional_cargo_args.iter().chain(&self.additional_cargo_test_args).cloned();
        while let Some(word) = words.next() {
            let flag = word.split('=').next().unwrap_or_default();
            let takes_value =
                ["--bin", "--test", "--example", "--bench", "--features", "-F", "--config", "--target", "-Z"];
            let value = takes_value.contains(&word.as_str()).then(|| words.next()).flatten();
            let list = match flag.trim_end_matches('s') {
                "--" => break,
                "--no-fail-fast" => continue,
                "--lib" | "--bin" | "--test" | "--example" | "--bench" | "--benche" | "--all-target" => {
                    &mut sorted.targets
                }
                _ if flag.starts_with('-') => &mut sorted.cargo,
                _ => &mut sorted.tests,
            };
            list.extend([word].into_iter().chain(value));
        }
        sorted.tests.extend(words);
        sorted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_sorted_and_unknown_keys_are_named() {
        let text = "additional_cargo_args = ['--locked', '--features', 'a']\ntimeout_multiplier = 2.0\n\
                    additional_cargo_test_args = ['--test', 'api', '--lib', 'parse', '--', '--skip', 'slow']";
        let file: PeerFile = TomlFile::new("f", text).parse().unwrap();
        let Arguments { cargo, targets, tests } = file.arguments();
        assert_eq!(cargo, ["--locked", "--features", "a"]);
        assert_eq!(targets, ["--test", "api", "--lib"]);
        assert_eq!(tests, ["parse", "--skip", "slow"]);
        assert_eq!(file.ignored_keys(), ["timeout_multiplier"]);
        assert!(PeerFile::default().ignored_keys().is_empty());
    }
}
