//! Twins reach only the modules that the mutator has parsed. This looks for other code that may use their constants.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use regex::Regex;

use super::diagnostics::source_path;
use super::directory::BuildDir;
use super::unit::Unit;
use crate::mutate::Catalog;
use crate::source::SourceFile;
use crate::weave::{Treatment, Twins};

pub struct OtherCode<'a> {
    catalog: &'a Catalog,
    /// The files of each crate.
    crates: Vec<HashSet<Utf8PathBuf>>,
    /// Each file that the compiler has read and the mutator has not, and each that may hold doctests.
    files: HashMap<Utf8PathBuf, Text>,
    comments: Vec<Text>,
}

struct Text {
    text: String,
    words: HashSet<String>,
}

impl<'a> OtherCode<'a> {
    pub fn read(catalog: &'a Catalog, units: &[Unit], directory: &BuildDir) -> Self {
        let root = directory.root();
        let crates: Vec<HashSet<_>> =
            units.iter().map(|unit| unit.files.iter().map(|path| source_path(root, path)).collect()).collect();
        let parsed: HashSet<_> = catalog.files.iter().map(|file| &*file.path).collect();
        let documents = directory.snapshot().entries.keys().filter_map(|path| Utf8Path::from_path(path));
        let paths = crates
            .iter()
            .flatten()
            .map(Utf8PathBuf::as_path)
            .chain(documents.filter(|it| it.extension() == Some("md")));
        let text = |path: &Utf8Path| Some((path.to_owned(), Text::of(std::fs::read_to_string(root.join(path)).ok()?)));
        let files = paths.unique().filter(|path| !parsed.contains(path)).filter_map(text).collect();
        Self { catalog, crates, files, comments: catalog.files.iter().map(comments_of).collect() }
    }

    pub fn may_use(&self, twins: &Twins) -> bool {
        let declared = twins.items.iter().filter(|item| *item.1 == Treatment::Twin);
        declared.map(|item| &self.catalog.outline.items[*item.0]).any(|item| {
            let file = &self.catalog.files[item.file];
            let name = &file.text[item.name.clone()];
            let mut of_its_crates = self.crates.iter().filter(|files| files.contains(&file.path)).flatten();
            name != "_"
                && (of_its_crates.any(|path| {
                    path.extension() != Some("md") && self.files.get(path).is_some_and(|it| it.words.contains(name))
                }) || item.is_public && self.files.values().chain(&self.comments).any(|text| text.may_import(name)))
        })
    }
}

impl Text {
    fn of(text: String) -> Self {
        let words = text.split(|mark: char| !mark.is_alphanumeric() && mark != '_').unique().map(str::to_owned);
        Self { words: words.collect(), text }
    }

    /// Another crate must write a path to the name, or import it. A name before a backtick is prose.
    fn may_import(&self, name: &str) -> bool {
        let pattern = || Regex::new(&format!(r"(::\s*|\.){name}\b[^`]|\buse\b[^;`]*(\b{name}\b|\*)"));
        self.words.contains(name) && pattern().is_ok_and(|pattern| pattern.is_match(&self.text))
    }
}

/// All that lies between the tokens, and each string that may be the text of a `doc` attribute.
fn comments_of(file: &SourceFile) -> Text {
    let (mut comments, mut from) = (String::new(), 0);
    for token in file.tokens_in(&(0..file.text.len())) {
        let is_a_doc = file.text[..token.start].trim_end().ends_with("doc =");
        comments += &file.text[from..if is_a_doc { token.end } else { token.start }];
        from = token.end;
    }
    Text::of(comments + &file.text[from..])
}
