//! Inputs that start from what the project has: its literals, its tests and its controls. No I/O.

mod controls;
mod tests_to_vary;
mod words;

pub use controls::Variant;
pub use tests_to_vary::{StatementKind, VariedTest};
pub use words::Words;
