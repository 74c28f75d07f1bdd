//! From the snapshot to executables, and how Cargo would start each.

mod built;
mod cargo;
mod compile;
mod copy;
mod diagnostics;
mod directory;
mod doctest_report;
mod doctests;
mod emit;
mod layout;
mod leftovers;
mod nextest;
mod outside;
mod outside_uses;
mod randomness;
mod reference;
mod runtime;
mod seed;
pub mod shims;
mod switched;
mod unit;
mod work;

pub use built::{BuildFailure, Built, NextestTests, Target};
pub use cargo::{BLESSING_VARIABLES, Cargo};
pub use copy::Overlay;
pub use diagnostics::{errors_in, outermost_call};
pub use directory::{BuildDir, empty_folder};
pub use doctest_report::{CompileOnly, Doctests};
pub use emit::Emitter;
pub use layout::{cargo_flag, channel_file};
pub use nextest::NotRecorded;
pub use outside::OutsideFiles;
pub use switched::{Switched, build_switched};
pub use unit::Unit;
pub use work::{WorkDir, WorkLock};
