//! Which of the mutants a run is about.

use std::collections::HashSet;

use camino::Utf8Path;
use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use regex::Regex;

use super::arguments::MutantArguments;
use super::config::Config;
use super::peer_config::{self, PeerConfig};
use crate::error::{Error, Result};
use crate::mutate::{Catalog, Mutant};
use crate::scope::{self, Share, Touched};

pub struct Selection {
    files: Filter,
    names: Filter,
    skips: Vec<Skip>,
    pub(super) sample: Option<usize>,
    pub seed: u64,
    /// Only what a change touches.
    pub touched: Option<Touched>,
    /// Only these, by id.
    pub ids: Option<HashSet<String>>,
    pub shard: Option<Share>,
    /// The command line asks for less than the configuration does, before any shard is dealt.
    pub is_narrowed: bool,
}

struct Filter {
    only: Vec<Pattern>,
    never: Vec<Pattern>,
}

/// Mutants that match all of its patterns are listed, but not judged.
#[derive(Clone)]
pub struct Skip {
    pub patterns: Vec<Pattern>,
    pub reason: String,
}

#[derive(Clone)]
pub struct Pattern {
    /// Where the user wrote it, and what.
    label: String,
    matcher: Matcher,
}

#[derive(Clone)]
enum Matcher {
    Files(GlobMatcher),
    Names(Regex),
}

impl Selection {
    pub fn new(arguments: &MutantArguments, root: &Utf8Path, config: &Config, peer: &PeerConfig) -> Result<Self> {
        type Compile = fn(&str, &str) -> std::result::Result<Pattern, String>;
        let patterns = |compile: Compile, (flag, given): (&str, &[String]), (key, configured): (&str, &[String])| {
            let key = format!("in {}, {key}", peer_config::PATH);
            let all =
                given.iter().map(|text| compile(flag, text)).chain(configured.iter().map(|text| compile(&key, text)));
            all.collect::<std::result::Result<Vec<_>, _>>().map_err(Error::bad_input)
        };
        // Added to the configured ones, `--file` and `--re` would widen the run that they are meant to narrow.
        fn unless<'a>(given: &[String], configured: &'a [String]) -> &'a [String] {
            if given.is_empty() { configured } else { &[] }
        }
        let MutantArguments { file, exclude, re, exclude_re, package, sample, in_diff, since, .. } = arguments;
        let touched = in_diff.as_ref().map(|diff| scope::in_diff(root, diff));
        let touched = touched.or(since.as_ref().map(|reference| scope::since(root, reference))).transpose()?;
        Ok(Self {
            files: Filter {
                only: patterns(Pattern::files, ("--file", file), ("examine_globs", unless(file, &peer.examine_globs)))?,
                never: patterns(Pattern::files, ("--exclude", exclude), ("exclude_globs", &peer.exclude_globs))?,
            },
            names: Filter {
                only: patterns(Pattern::names, ("--re", re), ("examine_re", unless(re, &peer.examine_re)))?,
                never: patterns(Pattern::names, ("--exclude-re", exclude_re), ("exclude_re", &peer.exclude_re))?,
            },
            skips: config.skips.clone(),
            sample: sample.map(Into::into),
            seed: arguments.seed,
            is_narrowed: [file, exclude, re, exclude_re, package].iter().any(|list| !list.is_empty())
                || sample.is_some()
                || touched.is_some()
                || arguments.iterate,
            touched,
            ids: None,
            shard: arguments.shard,
        })
    }

    /// Whether mutants of this file would be judged, if it has any.
    pub fn covers(&self, file: &Utf8Path) -> bool {
        let is_skipped = |skip: &Skip| {
            skip.patterns
                .iter()
                .all(|pattern| matches!(pattern.matcher, Matcher::Files(_)) && pattern.matches(file, ""))
        };
        let is_touched = self.touched.as_ref().is_none_or(|touched| touched.has(file, 0..=usize::MAX));
        is_touched && self.files.admits(file, "") && !self.skips.iter().any(is_skipped)
    }

    /// By mutant, whether the filters admit it. Marks those that are to be skipped.
    pub fn filter(&self, catalog: &mut Catalog) -> Vec<bool> {
        let Catalog { files, mutants, .. } = catalog;
        let admit = |mutant: &mut Mutant| {
            let file = &files[mutant.file].path;
            let skip =
                self.skips.iter().find(|skip| skip.patterns.iter().all(|pattern| pattern.matches(file, &mutant.name)));
            mutant.skipped = mutant.skipped.take().or(skip.map(|skip| skip.reason.clone()));
            self.files.admits(file, &mutant.name) && self.names.admits(file, &mutant.name)
        };
        mutants.iter_mut().map(admit).collect()
    }

    /// Keeps those that the change touches, that were asked for by id, and that the sample draws.
    pub fn narrow(&self, catalog: &Catalog, chosen: &mut [bool]) {
        let mutants = &catalog.mutants;
        for (mutant, is_chosen) in mutants.iter().zip(&mut *chosen) {
            let (file, node, edit) = (&catalog.files[mutant.file], &mutant.node, &mutant.edit.range);
            let lines = file.line(node.start.min(edit.start))..=file.line(node.end.max(edit.end));
            *is_chosen &= self.touched.as_ref().is_none_or(|touched| touched.has(&file.path, lines))
                && self.ids.as_ref().is_none_or(|ids| ids.contains(&mutant.id));
        }
        if let (Some(size), seed) = (self.sample, self.seed) {
            let mut drawn: Vec<_> = (0..chosen.len()).filter(|&at| chosen[at]).collect();
            // By id, so that an edit elsewhere leaves the sample much as it was.
            drawn.sort_by_cached_key(|&at| {
                (
                    mutants[at].skipped.is_some(),
                    *blake3::hash(format!("{seed} {}", mutants[at].id).as_bytes()).as_bytes(),
                )
            });
            drawn.into_iter().skip(size).for_each(|at| chosen[at] = false);
        }
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        [&self.files.only, &self.files.never, &self.names.only, &self.names.never].into_iter().flatten()
    }

    pub(super) fn filters(&self) -> String {
        self.patterns().map(|pattern| &pattern.label).join("; ")
    }

    /// A note for each filter that matches nothing, which is most likely a slip.
    pub fn idle_filters(&self, catalog: &Catalog, other_files: &[&Utf8Path]) -> Vec<String> {
        let is_idle = |pattern: &&Pattern| match pattern.matcher {
            Matcher::Files(_) => {
                let mut files = catalog.files.iter().map(|file| file.path.as_path()).chain(other_files.iter().copied());
                !files.any(|file| pattern.matches(file, ""))
            }
            Matcher::Names(_) => !catalog.mutants.iter().any(|mutant| pattern.matches("".into(), &mutant.name)),
        };
        let all = self.patterns().chain(self.skips.iter().flat_map(|skip| &skip.patterns));
        all.filter(is_idle).map(|pattern| format!("{} matches nothing", pattern.label)).collect()
    }
}

impl Filter {
    fn admits(&self, file: &Utf8Path, name: &str) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(file, name));
        (self.only.is_empty() || any(&self.only)) && !any(&self.never)
    }
}

impl Pattern {
    /// Without a slash a glob matches at any depth. One that matches a folder matches all that is in it.
    pub fn files(source: &str, glob: &str) -> std::result::Result<Self, String> {
        let label = format!("{source} `{glob}`");
        let glob = glob.trim_end_matches('/');
        let anchored = if glob.contains('/') { glob.trim_start_matches("./").to_owned() } else { format!("**/{glob}") };
        match GlobBuilder::new(&anchored).literal_separator(true).build() {
            Ok(glob) => Ok(Self { label, matcher: Matcher::Files(glob.compile_matcher()) }),
            Err(cause) => Err(format!("{label} is no glob: {}", cause.kind())),
        }
    }

    pub fn names(source: &str, regex: &str) -> std::result::Result<Self, String> {
        let label = format!("{source} `{regex}`");
        match Regex::new(regex) {
            Ok(regex) => Ok(Self { label, matcher: Matcher::Names(regex) }),
            Err(cause) => Err(format!("{label} is no regular expression: {cause}")),
        }
    }

    fn matches(&self, file: &Utf8Path, name: &str) -> bool {
        match &self.matcher {
            Matcher::Files(glob) => file.ancestors().any(|path| !path.as_str().is_empty() && glob.is_match(path)),
            Matcher::Names(regex) => regex.is_match(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_names_paths_and_folders() {
        let matches = |glob| Pattern::files("--file", glob).unwrap().matches("a/src/io/read.rs".into(), "");
        for glob in ["read.rs", "*.rs", "io", "io/", "a/src", "./a/src/io/read.rs", "**/io/*.rs"] {
            assert!(matches(glob), "{glob}");
        }
        for glob in ["ead.rs", "src/io", "a/*.rs", "i"] {
            assert!(!matches(glob), "{glob}");
        }
    }
}
