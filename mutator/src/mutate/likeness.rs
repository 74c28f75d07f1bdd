//! What a mutant can be known by once its file or its function has another name, and so its id has changed.

use std::collections::HashSet;
use std::ops::Range;

use index_vec::IndexVec;
use itertools::Itertools;

use super::model::{Catalog, Operator};
use crate::ids::BodyId;
use crate::source::SourceFile;

/// Gives each mutant three hashes, joined by `-`: of the edit, of its function's code with the place in it, and of its
/// function's name.
pub fn add_likenesses(catalog: &mut Catalog) {
    let Catalog { files, bodies, probes, mutants, .. } = catalog;
    let functions: HashSet<_> = bodies.iter().filter(|body| body.is_function).map(|body| &*body.name).collect();
    let words = |file, range: &Range<usize>| words(&files[file], range, &functions);
    let hash = |text: &str| blake3::hash(text.as_bytes()).to_hex()[..6].to_owned();
    let of_bodies: IndexVec<BodyId, _> = bodies.iter().map(|body| words(body.file, &body.inside)).collect();
    let hashes: IndexVec<BodyId, _> =
        of_bodies.iter().map(|it| hash(&it.iter().map(|word| word.1).join(" "))).collect();
    for mutant in mutants {
        let body = probes[mutant.site].body;
        let before = |offset: usize| of_bodies[body].partition_point(|word| word.0 < offset);
        let (start, node) = (before(mutant.edit.range.start), before(mutant.node.start)..before(mutant.node.end));
        // A long chain of operators must not be hashed once for each of them.
        let near = node.start.max(start.saturating_sub(16))..node.end.min(start + 16);
        let code = of_bodies[body].get(near).filter(|_| mutant.operator != Operator::Body).unwrap_or_default();
        let replacement: String = mutant.edit.replacement.split_whitespace().collect();
        let edit = format!("{} {replacement} {}", mutant.operator.name(), code.iter().map(|word| word.1).join(" "));
        let place = format!("{} {start} {}", hashes[body], before(mutant.edit.range.end));
        mutant.likeness = [&edit, &place, &bodies[body].full_name].map(|text| hash(text)).join("-");
    }
}

/// Each token with its start, but for the paths and the names of functions, and for what rustfmt adds or takes away.
fn words<'a>(file: &'a SourceFile, range: &Range<usize>, functions: &HashSet<&str>) -> Vec<(usize, &'a str)> {
    let word = |token: &Range<usize>| {
        let (text, rest) = (&file.text[token.clone()], &file.text[token.end..]);
        let is_kept = ![",", ";", "{", "}", ":"].contains(&text) && !rest.starts_with("::");
        is_kept.then(|| (token.start, if functions.contains(text) { "fn" } else { text }))
    };
    file.tokens_in(range).iter().filter_map(word).collect()
}
