//! Step 2: from syntax trees to a catalog of mutants, with the branches that lead to each. No I/O.

mod flow;
mod identity;
mod items;
mod model;
mod operators;
mod planted;
mod spelling;
mod syntax;
#[cfg(test)]
pub mod tests;
mod walker;

pub use model::*;
pub use planted::{BLATANT_ID, NULL_ID, PLANTED, plant};

use crate::discover::Parsed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum OperatorSet {
    /// Every operator
    #[default]
    All,
    /// Exactly the mutants of cargo-mutants 27.1
    CargoMutants,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub operators: OperatorSet,
    /// Functions and methods whose calls are left alone, arguments and all.
    pub skipped_calls: Vec<String>,
    /// Expressions that a function with a `Result` may return in `Err`.
    pub error_values: Vec<String>,
}

pub fn mutate(files: Vec<Parsed>, options: &Options) -> Catalog {
    let mut catalog = Catalog::default();
    for Parsed { file, tree, standing } in files {
        walker::Walker::new(&mut catalog, &file, standing, options).walk(&tree);
        catalog.files.push(file);
    }
    catalog
}
