//! `.cargo/mutants.toml`, the configuration of cargo-mutants.

use std::collections::BTreeMap;

use camino::Utf8Path;
use itertools::Itertools;
use serde::Deserialize;

use super::arguments::TestTool;
use crate::error::{Error, Result};
use crate::toml_file::TomlFile;

pub const PATH: &str = ".cargo/mutants.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PeerConfig {
    pub examine_globs: Vec<String>,
    pub exclude_globs: Vec<String>,
    pub examine_re: Vec<String>,
    pub exclude_re: Vec<String>,
    pub error_values: Vec<String>,
    skip_calls: Vec<String>,
    skip_calls_defaults: Option<bool>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub profile: Option<String>,
    pub test_package: Vec<String>,
    pub test_workspace: bool,
    pub test_tool: Option<TestTool>,
    additional_cargo_args: Vec<String>,
    additional_cargo_test_args: Vec<String>,
    #[serde(flatten)]
    ignored: BTreeMap<String, toml::Value>,
    /// The two lists of arguments, sorted by what they are for.
    #[serde(skip)]
    pub cargo_args: Vec<String>,
    #[serde(skip)]
    pub target_flags: Vec<String>,
    #[serde(skip)]
    pub test_args: Vec<String>,
}

impl PeerConfig {
    pub fn read(root: &Utf8Path) -> Result<Self> {
        let path = root.join(PATH);
        let mut config: Self = if path.exists() { TomlFile::read(&path)?.parse()? } else { Self::default() };
        if let Some(value) = config.error_values.iter().find(|value| syn::parse_str::<syn::Expr>(value).is_err()) {
            return Err(Error::bad_input(format!("{path}: the error value `{value}` is not a Rust expression")));
        }
        config.sort_arguments();
        Ok(config)
    }

    pub fn skipped_calls(&self) -> Vec<String> {
        let by_default = self.skip_calls_defaults.unwrap_or(true).then(|| "with_capacity".to_owned());
        self.skip_calls.iter().cloned().chain(by_default).collect()
    }

    pub fn note(&self) -> Option<String> {
        (!self.ignored.is_empty())
            .then(|| format!("these keys of {PATH} are ignored: {}", self.ignored.keys().format(", ")))
    }

    fn sort_arguments(&mut self) {
        let mut words = self.additional_cargo_args.iter().chain(&self.additional_cargo_test_args).cloned();
        while let Some(word) = words.next() {
            let flag = word.split('=').next().unwrap_or_default();
            let takes_value =
                ["--bin", "--test", "--example", "--bench", "--features", "-F", "--config", "--target", "-Z"];
            let value = takes_value.contains(&word.as_str()).then(|| words.next()).flatten();
            let list = match flag.trim_end_matches('s') {
                "--" => return self.test_args.extend(words),
                "--no-fail-fast" => continue,
                "--lib" | "--bin" | "--test" | "--example" | "--bench" | "--benche" | "--all-target" => {
                    &mut self.target_flags
                }
                _ if flag.starts_with('-') => &mut self.cargo_args,
                _ => &mut self.test_args,
            };
            list.extend([word].into_iter().chain(value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_sorted_and_unknown_keys_are_named() {
        let text = "additional_cargo_args = ['--locked', '--features', 'a']\ntimeout_multiplier = 2.0\n\
                    additional_cargo_test_args = ['--test', 'api', '--lib', 'parse', '--', '--skip', 'slow']";
        let mut config: PeerConfig = TomlFile::new("f", text).parse().unwrap();
        config.sort_arguments();
        assert_eq!(config.cargo_args, ["--locked", "--features", "a"]);
        assert_eq!(config.target_flags, ["--test", "api", "--lib"]);
        assert_eq!(config.test_args, ["parse", "--skip", "slow"]);
        assert_eq!(config.note().unwrap(), "these keys of .cargo/mutants.toml are ignored: timeout_multiplier");
        assert_eq!(PeerConfig::default().note(), None);
    }
}
