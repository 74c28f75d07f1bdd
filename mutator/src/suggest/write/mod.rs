//! Turns inputs into the text of tests and pairs, and turns that text into a patch. No I/O.

mod calls;
mod draft;
mod literal_words;
mod names;
mod outcomes;
mod pairs;
mod patch;
mod paths;
mod plot;
mod tables;
mod variation_names;
mod variations;

pub use calls::statements;
pub use draft::{Draft, Place, merged};
pub use literal_words::snake_case;
pub use names::name_of;
pub use pairs::pair;
pub use patch::{Additions, patch};
pub use variation_names::name_of_a_variation;
pub use variations::{Variation, variation};
