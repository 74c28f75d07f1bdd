//! Step 4: from a copy of the workspace to executables, and how Cargo would start each.

mod cargo;
mod diagnostics;
mod doctests;
mod lane;
mod rounds;
mod runtime;
mod seed;
pub mod stand_ins;
mod tree;
mod unit;

pub use cargo::{Built, Failure, Request, Target, Targets};
pub use diagnostics::is_of_a_lint;
pub use doctests::{Doctest, Doctests};
pub use lane::{Lane, Workshop};
pub use rounds::{Switched, build_switched};
pub use tree::Overlay;
pub use unit::Unit;
