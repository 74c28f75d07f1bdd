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
        Ok(Choices {
            only_files: given(compiled(Pattern::files, "examine_globs", &self.examine_globs)?),
            excluded_files: compiled(Pattern::files, "exclude_globs", &self.exclude_globs)?,
            only_names: given(compiled(Pattern::names, "examine_re", &self.examine_re)?),
            excluded_names: compiled(Pattern::names, "exclude_re", &self.exclude_re)?,
            test_packages: Packages::given(self.test_workspace, &self.test_package),
            runner: Runner::given(None, self.test_tool),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            profile: self.profile.clone(),
            features: self.features.clone(),
            cargo_args: [&self.additional_cargo_args[..], &self.additional_cargo_test_args].concat(),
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_keys_are_named() {
        let file: PeerFile = TomlFile::new("f", "profile = 'a'\ntimeout_multiplier = 2.0").parse().unwrap();
        assert_eq!(file.ignored_keys(), ["timeout_multiplier"]);
        assert!(PeerFile::default().ignored_keys().is_empty());
    }
}
