//! From rustdoc's JSON to the calls that a library offers. It proposes freely, and the compiler refuses what does not
//! fit. No I/O.

mod arguments;
mod calls;
mod generics;
mod index;
mod traits;
mod types;

pub use calls::calls_of;
