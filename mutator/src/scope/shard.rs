//! Deals mutants out to shards, the same way on every machine. No I/O.

use std::collections::HashMap;
use std::str::FromStr;

use crate::mutate::Mutant;

/// `--shard K/N`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
}

impl FromStr for Share {
    type Err = String;

    /// Some CI systems count from 0 and some from 1, so 0 and N name the same shard.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(number, count)| (number.parse::<usize>(), count.parse::<usize>())) {
            Some((Ok(number), Ok(count))) if count > 0 && number <= count => {
                Ok(Self { number: if number == 0 { count } else { number }, count })
            }
            _ => Err("expected K/N with K from 1 to N, such as 2/4".to_owned()),
        }
    }
}

impl Share {
    /// The positions of this shard's own among `all`. Mutants of one node stay together, since one may stand for another.
    pub fn deal<'a>(self, all: impl Iterator<Item = &'a Mutant>) -> Vec<usize> {
        let mut nodes = HashMap::new();
        let mut is_ours = |mutant: &'a Mutant| {
            let next = nodes.len();
            *nodes.entry((mutant.file, &mutant.node)).or_insert(next) % self.count + 1 == self.number
        };
        all.enumerate().filter(|(_, mutant)| is_ours(mutant)).map(|(position, _)| position).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_counts_from_zero_or_one() {
        let number = |text: &str| text.parse::<Share>().map(|share| share.number).ok();
        assert_eq!(["1/3", "3/3", "0/3"].map(number), [Some(1), Some(3), Some(3)]);
        assert_eq!(["4/3", "0/0", "2", "-1/2", "a/b"].map(number), [None; 5]);
    }
}
