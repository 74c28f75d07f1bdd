//! From the snapshot to executables, and how Cargo would start each.

mod cargo;
mod copy;
mod diagnostics;
mod directory;
mod doctests;
mod emit;
mod layout;
mod outside;
mod runtime;
mod seed;
pub mod shims;
mod switched;
mod unit;
mod work;

pub use cargo::{BLESSING_VARIABLES, BuildFailure, Built, Cargo, Target};
pub use copy::Overlay;
pub use directory::BuildDir;
pub use doctests::Doctests;
pub use emit::Emitter;
pub use layout::{cargo_flag, channel_file};
pub use outside::OutsideFiles;
pub use switched::{Switched, build_switched};
pub use work::{WorkDir, WorkLock};
