//! A limit counts only when it is hit twice. So that this costs little, the first try gets less time.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    Short,
    Full,
}

impl Patience {
    /// The part of an allowance that this try gets.
    pub fn share_of(self, allowance: Duration) -> Duration {
        match self {
            Self::Short => allowance / 5,
            Self::Full => allowance,
        }
    }
}
