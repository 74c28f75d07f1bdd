//! From syntax trees to a catalog of mutants, with the branches that lead to each. No I/O.

mod bindings;
mod cases;
mod endless;
mod exact;
mod flow;
mod identity;
mod items;
mod likeness;
mod macro_calls;
mod model;
mod operators;
mod outline;
mod planted;
mod rules;
mod spelling;
mod syntax;
#[cfg(test)]
pub mod tests;
mod walker;

pub use cases::{Case, Difference, Effect, Relation};
pub use model::*;
pub use outline::{Item, ItemKind, Mention};
pub use planted::{BLATANT_ID, NULL_ID, plant};

use crate::config::MutateOptions;
use crate::source::Parsed;

pub fn mutate(files: Vec<Parsed>, options: &MutateOptions) -> Catalog {
    let mut catalog = Catalog::default();
    for Parsed { file, tree, exemptions } in files {
        walker::Walker::new(&mut catalog, &file, exemptions, options).walk(&tree);
        catalog.outline.add_items(catalog.files.next_idx(), &file, &tree);
        catalog.files.push(file);
    }
    catalog.outline.find_mentions(&catalog.files);
    likeness::add_likenesses(&mut catalog);
    catalog
}
