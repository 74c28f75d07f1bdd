//! Turns inputs into the text of tests and pairs, and turns that text into a patch. No I/O.

mod calls;
mod draft;
mod literal_words;
mod names;
mod pairs;
mod patch;
mod paths;
mod tables;
mod variations;

pub use calls::statements;
pub use draft::{Draft, Place, merged};
pub use literal_words::snake_case;
pub use names::name_of;
pub use pairs::pair;
pub use patch::{Additions, patch};
pub use variations::variation;
