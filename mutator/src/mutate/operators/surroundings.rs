//! Describes the code around a node, and what that code means for a switch at the node.

use std::ops::Range;

use itertools::Itertools;
use syn::{Expr, UnOp};

use super::statements::Locals;
use super::usage::Usage;
use crate::mutate::declarations::Declarations;
use crate::mutate::exact::Context;
use crate::mutate::syntax::{precedence, range_of};
use crate::source::SourceFile;

/// What an operator may know besides its node.
pub struct Surroundings<'a> {
    pub file: &'a SourceFile,
    /// The expressions around the node, outermost first.
    pub parents: &'a [Parent],
    pub locals: &'a Locals,
    pub context: &'a Context,
    pub usage: &'a Usage,
    pub declarations: &'a Declarations,
    /// The type that `Self` stands for.
    pub owner: Option<&'a str>,
    pub mutates_tables: bool,
}

pub struct Parent {
    pub range: Range<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Binary {
        precedence: u8,
        binds: bool,
    },
    /// An `as` cast, which decides the type of a literal under it.
    Cast,
    /// A `-`, a `!` or parentheses. A cast around these still decides the type of a literal inside them.
    Sign,
    /// A `&` before a constant, which is promoted to `'static` only as long as the operand stays constant.
    Promotion,
    /// Indexing, in which a wrong constant can be a compile error.
    Index,
    /// A long array, or any array in a constant: data, not logic.
    Table,
    /// The length of an array, or a generic argument.
    Type,
    /// A condition, a statement or the body of an arm or a closure. Temporaries are dropped at its end.
    Scope,
    /// The last expression of a block, whose temporaries outlive the block's variables or the block itself.
    Tail,
    Block,
    /// A method call, which may borrow its receiver.
    Method,
    /// Anything else that may borrow what is in it, or use only a part of it.
    Place,
    Other,
}

impl Surroundings<'_> {
    pub fn quote(&self, expr: &Expr) -> String {
        self.file.quote(&range_of(expr))
    }

    /// Returns the parents from the nearest outwards, and stops at the enclosing statement or condition.
    pub(super) fn outwards(&self) -> impl Iterator<Item = &Parent> {
        self.parents.iter().rev().take_while(|parent| !matches!(parent.role, Role::Scope | Role::Tail))
    }

    /// Returns whether a temporary made directly in `range` is dropped at its end, as it would be in a switch's arm.
    pub(super) fn ends_temporaries_at(&self, range: &Range<usize>) -> bool {
        self.around(range).find(|parent| parent.role != Role::Sign).is_none_or(|parent| match parent.role {
            Role::Binary { precedence: height, .. } => Some(height) <= precedence("&&"),
            role => role == Role::Scope,
        })
    }

    /// Returns whether `code` may make a temporary that outlives `host`. A switch around `host` would drop it early.
    pub(super) fn outlives(&self, code: &Range<usize>, host: &Range<usize>) -> bool {
        self.has_a_call(code) && !self.ends_temporaries_at(host)
    }

    /// Returns whether any of a call's inputs `outlives` the call, whose range is `host`.
    pub(super) fn has_a_lasting_input<'e>(
        &self,
        inputs: impl IntoIterator<Item = &'e Expr>,
        host: &Range<usize>,
    ) -> bool {
        inputs.into_iter().any(|input| self.outlives(&range_of(input), host))
    }

    /// Returns whether `code` may hold a call, a macro or a struct literal. Only these make a value with a destructor.
    pub(super) fn has_a_call(&self, code: &Range<usize>) -> bool {
        let tokens = self.file.tokens_in(code).iter().map(|token| &self.file.text[token.clone()]);
        tokens.tuple_windows().any(|(before, open)| match open {
            "(" => before.ends_with(|last: char| last.is_alphanumeric() || "_!>)]".contains(last)),
            "[" => before == "!",
            open => open == "{",
        })
    }

    /// Returns whether `kept` is a place that the surrounding code would borrow if `kept` replaced all of `range`. A
    /// switch would copy the value instead.
    pub(super) fn would_borrow(&self, kept: &Expr, range: &Range<usize>) -> bool {
        let is_paren =
            |parent: &&Parent| parent.role == Role::Sign && self.file.text[parent.range.start..].starts_with('(');
        let start = self.around(range).take_while(is_paren).last().map_or(range.start, |paren| paren.range.start);
        is_place(kept)
            && self.around(range).find(|parent| !is_paren(parent)).is_some_and(|parent| match parent.role {
                Role::Method | Role::Index => parent.range.start == start,
                Role::Binary { precedence: height, .. } => Some(height) == precedence("=="),
                role => matches!(role, Role::Place | Role::Promotion | Role::Table),
            })
    }

    /// Returns the parents from the nearest outwards, skipping those that are only subexpressions of `range`.
    fn around(&self, range: &Range<usize>) -> impl Iterator<Item = &Parent> {
        let is_part = |parent: &&Parent| {
            !matches!(parent.role, Role::Scope | Role::Tail | Role::Place)
                && !parent.range.is_empty()
                && range.start <= parent.range.start
                && parent.range.end <= range.end
        };
        self.parents.iter().rev().skip_while(is_part)
    }

    /// Returns the range that must be switched as a whole for a constant in `range` to keep its type and its lifetime.
    pub(super) fn host_of_constant(&self, range: Range<usize>) -> Range<usize> {
        let signs = self.outwards().take_while(|parent| parent.role == Role::Sign).count();
        let cast = self.outwards().nth(signs).filter(|parent| parent.role == Role::Cast);
        let typed_by = cast.or(self.outwards().take(signs).last());
        self.promotion().or(typed_by.map(|parent| parent.range.clone())).unwrap_or(range)
    }

    pub(super) fn promotion(&self) -> Option<Range<usize>> {
        self.outwards().filter(|parent| parent.role == Role::Promotion).last().map(|parent| parent.range.clone())
    }
}

fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(paren) => is_place(&paren.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        other => matches!(other, Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Macro(_)),
    }
}
