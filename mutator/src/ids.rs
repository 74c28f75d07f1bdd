//! The numbers by which one run knows its things. Each has a type of its own, so that none can index another's table.

use index_vec::define_index_type;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        define_index_type! {
            $(#[$doc])*
            pub struct $name = u32;
            DEFAULT = Self::from_raw_unchecked(0);
            DISPLAY_FORMAT = "{}";
        }
    )*};
}

ids! {
    /// A source file that was parsed.
    FileId,
    /// A function, or a constant expression.
    BodyId,
    /// An outermost constant, function or import.
    ItemId,
    /// A place in the code, as the runtime knows it.
    ProbeId,
    /// The `cfg` attributes under which some code is built.
    ConditionId,
    /// A claim about a type that a switch rests on, and that the compiler checks.
    PremiseId,
    /// A mutant, within one run. Reports know it by its `stored_id`.
    MutantId,
    /// A test or a control of the baseline.
    TestId,
}
