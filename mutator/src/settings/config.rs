//! `mutants.toml`, at the root of the workspace.

use std::collections::HashSet;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::arguments::{TestTool, positive_seconds};
use super::selection::{Pattern, Skip};
use crate::error::Result;
use crate::mutate::OperatorSet;
use crate::toml_file::{TomlFile, Words};

pub const CONFIG_FILE: &str = "mutants.toml";
const FORMAT: u32 = 1;

pub struct Config {
    pub package: Vec<String>,
    pub operators: Option<OperatorSet>,
    pub output: Option<Utf8PathBuf>,
    pub controls: Option<Utf8PathBuf>,
    pub tests: bool,
    pub doctests: bool,
    pub test_package: Vec<String>,
    pub test_args: Vec<String>,
    pub test_tool: Option<TestTool>,
    pub test_command: Option<String>,
    pub timeout: Option<Duration>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub profile: Option<String>,
    pub skips: Vec<Skip>,
    pub accepted: Vec<Acceptance>,
}

/// A survivor that is allowed to live.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Acceptance {
    pub id: String,
    /// For the reader. Only the id is matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    format: Option<Spanned<u32>>,
    package: Words,
    operators: Option<OperatorSet>,
    output: Option<Utf8PathBuf>,
    controls: Option<Utf8PathBuf>,
    tests: Option<bool>,
    doctests: Option<bool>,
    test_package: Words,
    test_args: Vec<String>,
    test_tool: Option<TestTool>,
    test_command: Option<String>,
    timeout: Option<Spanned<f64>>,
    features: Words,
    all_features: bool,
    no_default_features: bool,
    profile: Option<String>,
    skip: Vec<Spanned<SkipEntry>>,
    accepted: Vec<Spanned<Acceptance>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SkipEntry {
    file: Option<String>,
    name: Option<String>,
    reason: String,
}

impl Config {
    pub fn read(root: &Utf8Path) -> Result<Self> {
        let path = root.join(CONFIG_FILE);
        Self::parse(&if path.exists() { TomlFile::read(&path)? } else { TomlFile::new("", "") })
    }

    fn parse(file: &TomlFile) -> Result<Self> {
        let document: Document = file.parse()?;
        if let Some(format) = document.format.filter(|format| *format.get_ref() != FORMAT) {
            return Err(file.error(format.span(), format!("this mutator reads format {FORMAT}; install a newer one")));
        }
        let mut ids = HashSet::new();
        for entry in &document.accepted {
            let Acceptance { id, reason, .. } = entry.get_ref();
            if reason.trim().is_empty() {
                return Err(file.error(entry.span(), format!("give a reason why `{id}` may survive")));
            }
            if !ids.insert(id) {
                return Err(file.error(entry.span(), format!("`{id}` is accepted twice; remove one entry")));
            }
        }
        let skip = |entry: &Spanned<SkipEntry>| {
            entry.get_ref().compiled().map_err(|problem| file.error(entry.span(), problem))
        };
        let timeout = |seconds: Spanned<f64>| {
            positive_seconds(*seconds.get_ref())
                .ok_or_else(|| file.error(seconds.span(), "expected a number of seconds above 0"))
        };
        Ok(Self {
            package: document.package.all().to_vec(),
            operators: document.operators,
            output: document.output,
            controls: document.controls,
            tests: document.tests.unwrap_or(true),
            doctests: document.doctests.unwrap_or(true),
            test_package: document.test_package.all().to_vec(),
            test_args: document.test_args,
            test_tool: document.test_tool,
            test_command: document.test_command,
            timeout: document.timeout.map(timeout).transpose()?,
            features: document.features.all().to_vec(),
            all_features: document.all_features,
            no_default_features: document.no_default_features,
            profile: document.profile,
            skips: document.skip.iter().map(skip).collect::<Result<_>>()?,
            accepted: document.accepted.into_iter().map(Spanned::into_inner).collect(),
        })
    }
}

impl SkipEntry {
    fn compiled(&self) -> std::result::Result<Skip, String> {
        let files = self.file.iter().map(|glob| Pattern::files("the skipped file", glob));
        let patterns = files.chain(self.name.iter().map(|regex| Pattern::names("the skipped name", regex)));
        match patterns.collect::<std::result::Result<Vec<_>, _>>()? {
            patterns if patterns.is_empty() => Err("a skip needs a `file` or a `name`".to_owned()),
            _ if self.reason.trim().is_empty() => Err("give a reason for this skip".to_owned()),
            patterns => Ok(Skip { patterns, reason: self.reason.clone() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> std::result::Result<Config, String> {
        Config::parse(&TomlFile::new("mutants.toml", text)).map_err(|error| error.to_string())
    }

    #[test]
    fn a_whole_file_is_read() {
        let text = "format = 1\r\npackage = 'a'\r\ntimeout = 2\r\n[[skip]]\r\nfile = 'x.rs'\r\nreason = 'r'\r\n\
                    [[accepted]]\r\nid = 'abc'\r\nreason = 'why'\r\n";
        let config = parsed(text).unwrap();
        assert_eq!((&config.package[..], config.timeout), (&["a".to_owned()][..], Some(Duration::from_secs(2))));
        assert_eq!((config.skips.len(), &*config.accepted[0].reason, config.tests), (1, "why", true));
    }

    #[test]
    fn a_faulty_file_is_refused_with_its_line() {
        for (text, expected) in [
            ("\npakage = 'a'", "mutants.toml:2: unknown field `pakage`"),
            ("format = 2", "mutants.toml:1: this mutator reads format 1"),
            ("\n\ntimeout = 0", "mutants.toml:3: expected a number of seconds"),
            ("\n[[accepted]]\nid = 'a'", "mutants.toml:2: missing field `reason`"),
            ("\n[[accepted]]\nid = 'a'\nreason = ' '", "mutants.toml:2: give a reason why `a` may survive"),
            (
                "accepted = [{ id = 'a', reason = 'r' },\n{ id = 'a', reason = 'r' }]",
                "mutants.toml:2: `a` is accepted twice",
            ),
            ("[[skip]]\nreason = 'r'", "mutants.toml:1: a skip needs a `file` or a `name`"),
            ("[[skip]]\nname = 'a'\nreason = ''", "mutants.toml:1: give a reason for this skip"),
            ("[[skip]]\nname = '('\nreason = 'r'", "mutants.toml:1: the skipped name `(` is no regular expression"),
        ] {
            let error = parsed(text).err().unwrap();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
