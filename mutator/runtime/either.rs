//! A type that holds either of two iterators, so that a function that returns `impl Iterator` can be switched.

use core::fmt;

#[derive(Clone)]
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

/// Returns its argument, and compiles only if that yields items of type `T`.
#[inline(always)]
pub fn yielding<T, I: Iterator<Item = T>>(items: I) -> I {
    items
}

macro_rules! of_either {
    ($either:expr, $inner:pat => $result:expr) => {
        match $either {
            Either::Left($inner) => $result,
            Either::Right($inner) => $result,
        }
    };
}

/// Besides `next`, this forwards the methods that iterators most often override.
impl<L: Iterator, R: Iterator<Item = L::Item>> Iterator for Either<L, R> {
    type Item = L::Item;

    fn next(&mut self) -> Option<L::Item> {
        of_either!(self, inner => inner.next())
    }

    fn nth(&mut self, skipped: usize) -> Option<L::Item> {
        of_either!(self, inner => inner.nth(skipped))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        of_either!(self, inner => inner.size_hint())
    }

    fn count(self) -> usize {
        of_either!(self, inner => inner.count())
    }

    fn last(self) -> Option<L::Item> {
        of_either!(self, inner => inner.last())
    }

    fn fold<B, F: FnMut(B, L::Item) -> B>(self, first: B, step: F) -> B {
        of_either!(self, inner => inner.fold(first, step))
    }
}

impl<L: DoubleEndedIterator, R: DoubleEndedIterator<Item = L::Item>> DoubleEndedIterator for Either<L, R> {
    fn next_back(&mut self) -> Option<L::Item> {
        of_either!(self, inner => inner.next_back())
    }

    fn nth_back(&mut self, skipped: usize) -> Option<L::Item> {
        of_either!(self, inner => inner.nth_back(skipped))
    }
}

impl<L: ExactSizeIterator, R: ExactSizeIterator<Item = L::Item>> ExactSizeIterator for Either<L, R> {
    fn len(&self) -> usize {
        of_either!(self, inner => inner.len())
    }
}

impl<L: core::iter::FusedIterator, R: core::iter::FusedIterator<Item = L::Item>> core::iter::FusedIterator
    for Either<L, R>
{
}

impl<L: fmt::Debug, R: fmt::Debug> fmt::Debug for Either<L, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        of_either!(self, inner => inner.fmt(formatter))
    }
}
