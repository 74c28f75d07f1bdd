//! Asks the compiler which traits a type implements, by autoref specialisation. Of two traits with the same method, the
//! compiler picks the one that needs no extra `&` if its bound holds, and otherwise the fallback `Lacks`. This works
//! only where the concrete type is known, so the calls are in macros.

use std::fmt::Debug;
use std::marker::PhantomData;

use crate::literal::Literal;

pub struct Of<T>(PhantomData<T>);

impl<T> Clone for Of<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Of<T> {}

pub fn type_of<T>(_: &T) -> Of<T> {
    Of(PhantomData)
}

pub fn result_of<A, R>(_: &impl Fn(A) -> R) -> Of<R> {
    Of(PhantomData)
}

pub fn parts_of<R, T, E>(_: fn(R) -> Parts<T, E>) -> (Of<T>, Of<E>) {
    (Of(PhantomData), Of(PhantomData))
}

/// The ways to show a value of type `T`, and whether `T` is `Copy`.
pub struct Kind<T> {
    /// Returns the texts of `Literal::comparable` and `Literal::exact`, in that order.
    pub literal: Option<fn(&T) -> [String; 2]>,
    pub debug: Option<fn(&T) -> &dyn Debug>,
    pub is_copy: bool,
}

/// The return value of a call, taken out of its `Option` or `Result` if it has one.
pub enum Parts<T, E> {
    Plain(T),
    Some(T),
    None,
    Ok(T),
    Err(E),
}

#[macro_export]
macro_rules! kind {
    ($of:expr) => {{
        use $crate::{HasDebug, HasLiteral, IsCopy, Lacks};
        $crate::Kind { literal: (&$of).literal(), debug: (&$of).debug(), is_copy: (&$of).is_copy() }
    }};
}

#[macro_export]
macro_rules! call {
    ($body:expr) => {{
        use $crate::{HasParts, Lacks};
        let body = $body;
        let split = (&$crate::result_of(&body)).split();
        let (value, error) = $crate::parts_of(split);
        $crate::Call::new(body, split, $crate::kind!(value), $crate::kind!(error))
    }};
}

pub trait Lacks<T> {
    fn literal(&self) -> Option<fn(&T) -> [String; 2]> {
        None
    }

    fn debug(&self) -> Option<fn(&T) -> &dyn Debug> {
        None
    }

    fn is_copy(&self) -> bool {
        false
    }

    fn split(&self) -> fn(T) -> Parts<T, ()> {
        Parts::Plain
    }
}

impl<T> Lacks<T> for &Of<T> {}

pub trait HasLiteral<T: Literal> {
    fn literal(&self) -> Option<fn(&T) -> [String; 2]> {
        Some(|value| [value.comparable(), value.exact()])
    }
}

impl<T: Literal> HasLiteral<T> for Of<T> {}

pub trait HasDebug<T: Debug> {
    fn debug(&self) -> Option<fn(&T) -> &dyn Debug> {
        Some(|value| value)
    }
}

impl<T: Debug> HasDebug<T> for Of<T> {}

pub trait IsCopy {
    fn is_copy(&self) -> bool {
        true
    }
}

impl<T: Copy> IsCopy for Of<T> {}

pub trait HasParts<R, T, E> {
    fn split(&self) -> fn(R) -> Parts<T, E>;
}

impl<T> HasParts<Option<T>, T, ()> for Of<Option<T>> {
    fn split(&self) -> fn(Option<T>) -> Parts<T, ()> {
        |option| option.map_or(Parts::None, Parts::Some)
    }
}

impl<T, E> HasParts<Result<T, E>, T, E> for Of<Result<T, E>> {
    fn split(&self) -> fn(Result<T, E>) -> Parts<T, E> {
        |result| result.map_or_else(Parts::Err, Parts::Ok)
    }
}
