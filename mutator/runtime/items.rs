//! One type for a function's real iterator and for a mutant's, so that `impl Iterator` can be switched.

use core::fmt;

pub enum Items<I: Iterator> {
    Real(I),
    Fixed(Option<I::Item>),
}

impl<I: Iterator> Iterator for Items<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        match self {
            Self::Real(real) => real.next(),
            Self::Fixed(item) => item.take(),
        }
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        match self {
            Self::Real(real) => real.nth(skipped),
            Self::Fixed(item) => item.take().filter(|_| skipped == 0),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Real(real) => real.size_hint(),
            Self::Fixed(item) => item.iter().size_hint(),
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Items<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        match self {
            Self::Real(real) => real.next_back(),
            Self::Fixed(item) => item.take(),
        }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Items<I> {}

impl<I: core::iter::FusedIterator> core::iter::FusedIterator for Items<I> {}

impl<I: Iterator + Clone> Clone for Items<I>
where
    I::Item: Clone,
{
    fn clone(&self) -> Self {
        match self {
            Self::Real(real) => Self::Real(real.clone()),
            Self::Fixed(item) => Self::Fixed(item.clone()),
        }
    }
}

impl<I: Iterator + fmt::Debug> fmt::Debug for Items<I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(real) => real.fmt(formatter),
            Self::Fixed(_) => formatter.write_str("Fixed"),
        }
    }
}
