//! A woven copy stands on one line, and a diff can move the code that it keeps. `line!` and `Location::caller` see both.

use std::collections::HashSet;
use std::ops::Range;

use index_vec::IndexVec;
use itertools::Itertools;

use super::plan::{Plan, Route};
use crate::ids::{FileId, MutantId};
use crate::mutate::{Catalog, Item, Shape};
use crate::source::SourceFile;

impl Plan {
    /// Whether the mutant's woven text stands on fewer lines than its diff, and holds a call that could tell.
    pub fn moves_lines(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        self.routes[mutant] == Route::Twinned || self.moved_code(catalog, mutant).is_some()
    }

    /// Gives a plain build to each mutant whose switch and diff put a call that asks for its line on different lines.
    pub fn rebuild_line_readers(&mut self, catalog: &Catalog) {
        let readers: HashSet<_> = catalog.files.iter().flat_map(|file| line_readers(file)).collect();
        let calls: IndexVec<FileId, _> = catalog.files.iter().map(|file| calls_to(&readers, file)).collect();
        let has_a_call = |item: &Item| calls[item.file].iter().any(|call| item.range.contains(call));
        self.withdraw_twins(catalog, |twins| twins.items.keys().any(|&item| has_a_call(&catalog.outline.items[item])));
        for (id, mutant) in catalog.mutants.iter_enumerated() {
            let (text, edit) = (&catalog.files[mutant.file].text, &mutant.edit);
            let joins_lines = text[edit.range.clone()].contains('\n') && edit.replacement.contains('(');
            let kept = (joins_lines && self.routes[id].is_switched()).then_some(&edit.range);
            let mut moved = self.moved_code(catalog, id).into_iter().chain(kept);
            if moved.any(|code| calls[mutant.file].iter().any(|call| code.contains(call))) {
                self.routes[id] = Route::Rebuild;
            }
        }
    }

    fn moved_code<'a>(&self, catalog: &'a Catalog, id: MutantId) -> Option<&'a Range<usize>> {
        let (mutant, is_copied) = (&catalog.mutants[id], self.routes[id] == Route::Copied);
        let code = match self.routes[id] {
            Route::Copied => &catalog.bodies[catalog.body_of(mutant)].inside,
            Route::Inline if *catalog.shape_of(mutant) == Shape::Expression => &catalog.probes[mutant.site].range,
            _ => return None,
        };
        let text = &catalog.files[mutant.file].text[code.clone()];
        (text.contains('\n') && text.contains('(') && (is_copied || mutant.edit.range != *code)).then_some(code)
    }
}

/// Where the file names one of the readers, or asks for its line itself.
fn calls_to(readers: &HashSet<&str>, file: &SourceFile) -> Vec<usize> {
    let whole = 0..file.text.len();
    let (ranges, tokens) = (file.tokens_in(&whole), tokens_of(file, &whole));
    let is_call = |pair: &[&str]| readers.contains(pair[0]) || asks_for_its_line(pair);
    tokens.windows(2).positions(is_call).map(|at| ranges[at].start).collect()
}

/// The `#[track_caller]` functions and the macros of a file that ask for a line.
fn line_readers(file: &SourceFile) -> Vec<&str> {
    let tokens = tokens_of(file, &(0..file.text.len()));
    let starts = tokens.iter().positions(|token| ["track_caller", "macro_rules"].contains(token));
    let reader = |start: usize| {
        let item = up_to_the_end_of_a_block(&tokens[start..]);
        let name = start + item.iter().position(|token| ["fn", "!"].contains(token))? + 1;
        tokens.get(name).copied().filter(|_| asks_for_its_line(item))
    };
    starts.filter_map(reader).collect()
}

fn up_to_the_end_of_a_block<'a>(tokens: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        *token == "}" && depth <= 0
    };
    &tokens[..tokens.iter().position(closes).unwrap_or(tokens.len())]
}

fn asks_for_its_line(tokens: &[&str]) -> bool {
    tokens.iter().tuple_windows().any(|pair| matches!(pair, (&"line", &"!") | (&"caller", &"(")))
}

fn tokens_of<'a>(file: &'a SourceFile, range: &Range<usize>) -> Vec<&'a str> {
    file.tokens_in(range).iter().map(|token| &file.text[token.clone()]).collect()
}
