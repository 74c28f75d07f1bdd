//! Which tests a change may have weakened or removed. In doubt it says that a test has changed, which costs only time.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use camino::Utf8Path;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::diff::Touched;
use crate::mutate::Catalog;
use crate::source::SourceFile;

/// A file that is no Rust may be a test's data if it lies in one of these, and settings decide which tests run.
const BEARS_ON_TESTS: [&str; 10] = [
    ".cargo",
    ".config",
    "Cargo.toml",
    "fixtures",
    "mutants.toml",
    "snapshots",
    "src",
    "test_data",
    "testdata",
    "tests",
];

#[derive(Default)]
pub struct ChangedTests {
    are_all: bool,
    are_doctests: bool,
    are_controls: bool,
    /// Of functions and modules.
    names: HashSet<String>,
}

impl ChangedTests {
    /// `controls` is their folder, from the workspace root.
    pub fn find(touched: &Touched, catalog: &Catalog, root: &Utf8Path, controls: Option<&Utf8Path>) -> Self {
        let mut changed = Self { names: touched.deleted_names.iter().cloned().collect(), ..Self::default() };
        changed.are_doctests = !touched.deleted_names.is_empty();
        for path in touched.paths().chain(&touched.deleted_files) {
            match path.extension() {
                _ if controls.is_some_and(|folder| path.starts_with(folder)) => changed.are_controls = true,
                Some("md") => changed.are_doctests = true,
                Some("rs") => changed.add_source(touched, catalog, root, path),
                _ => changed.are_all |= path.iter().any(|part| BEARS_ON_TESTS.contains(&part)),
            }
        }
        changed
    }

    /// `killer` is the name of a test as a report gives it.
    pub fn include(&self, killer: &str) -> bool {
        match killer.strip_suffix(')').and_then(|name| name.rsplit_once(" (")) {
            _ if self.are_all => true,
            Some((_, place)) if place.starts_with("line ") => self.are_doctests,
            Some((path, _)) if !path.contains(' ') => path.split("::").any(|it| self.names.contains(it)),
            // A control, or a whole suite.
            _ => self.are_controls || !self.names.is_empty(),
        }
    }

    fn add_source(&mut self, touched: &Touched, catalog: &Catalog, root: &Utf8Path, path: &Utf8Path) {
        let text = std::fs::read_to_string(root.join(path)).unwrap_or_default();
        let mut tests = Tests::default();
        match SourceFile::parse(path.to_owned(), &text) {
            Ok((_, tree)) if !text.is_empty() => tests.visit_file(&tree),
            _ => return self.are_all = true,
        }
        let is_product = catalog.files.iter().any(|file| file.path == path);
        for (line, code) in (1..).zip(text.lines().map(str::trim)).filter(|it| touched.has(path, it.0..=it.0)) {
            match tests.functions.iter().find(|test| test.0.contains(&line)) {
                Some((_, name)) => drop(self.names.insert(name.clone())),
                None if code.is_empty() => {}
                None if code.starts_with("//") => self.are_doctests = true,
                None if is_product && !tests.support.iter().any(|lines| lines.contains(&line)) => {
                    // A deleted comment marks only the lines around it.
                    self.are_doctests |= text.contains("```") || code.contains("fn ")
                }
                // Any test may use this.
                None => self.are_all = true,
            }
        }
    }
}

#[derive(Default)]
struct Tests {
    functions: Vec<(RangeInclusive<usize>, String)>,
    /// Other code that is only for tests.
    support: Vec<RangeInclusive<usize>>,
}

impl Visit<'_> for Tests {
    fn visit_item(&mut self, item: &syn::Item) {
        let lines = || item.span().start().line..=item.span().end().line;
        let is_a_test =
            |it: &syn::Attribute| it.path().segments.last().is_some_and(|name| name.ident.to_string().contains("test"));
        let is_for_tests =
            |it: &syn::Attribute| it.meta.require_list().is_ok_and(|list| list.tokens.to_string().contains("test"));
        match item {
            syn::Item::Fn(function) if function.attrs.iter().any(is_a_test) => {
                self.functions.push((lines(), function.sig.ident.to_string()))
            }
            syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Impl(syn::ItemImpl { attrs, .. })
            | syn::Item::Mod(syn::ItemMod { attrs, .. })
            | syn::Item::Const(syn::ItemConst { attrs, .. })
                if attrs.iter().any(is_for_tests) =>
            {
                self.support.push(lines())
            }
            syn::Item::Macro(_) => self.support.push(lines()),
            _ => {}
        }
        visit::visit_item(self, item);
    }
}
