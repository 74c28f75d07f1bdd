//! The operators: each rewrites one syn node. One module holds one family.

mod arms;
mod binary;
mod conditions;
mod fields;
mod literals;
mod methods;
mod statements;
mod unary;
mod values;

use std::collections::HashSet;
use std::ops::Range;

use syn::Expr;

pub use arms::{deleted_arm, forced_guard};
pub use conditions::forced_condition;
pub use statements::{Locals, deleted_statement};
pub use values::replaced_body;

use super::cases::{Case, Difference};
use super::model::{Operator, Reading, Shape, Viability};
use super::syntax::range_of;
use crate::source::{Edit, SourceFile};

/// Every change to this one expression.
pub fn changes_to(expr: &Expr, around: &Surroundings) -> Vec<Change> {
    match expr {
        Expr::Binary(node) => {
            [binary::swapped(expr, node, around), conditions::dropped_side(expr, node, around)].concat()
        }
        Expr::Unary(node) => unary::deleted(expr, node, around),
        Expr::Struct(node) => fields::deleted(expr, node),
        Expr::Lit(node) => literals::moved_by_one(node, around),
        Expr::MethodCall(node) => methods::replaced(expr, node, around),
        _ => Vec::new(),
    }
}

/// What an operator may know besides its node.
pub struct Surroundings<'a> {
    pub file: &'a SourceFile,
    /// The expressions around the node, outermost first.
    pub parents: &'a [Parent],
    pub locals: &'a Locals,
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
    /// `as`, which decides the type of a literal under it.
    Cast,
    /// A sign or parentheses, through which `as` still does so.
    Sign,
    /// `&` before a constant, which lives for ever only while it stays a constant.
    Promotion,
    /// Indexing, in which a wrong constant can be a compile error.
    Index,
    /// A long array, or any array in a constant: data, not logic.
    Table,
    /// The length of an array, or a generic argument.
    Type,
    /// The start of a condition, a statement or a closure, at whose end temporaries die.
    Scope,
    Other,
}

impl Surroundings<'_> {
    pub fn quote(&self, expr: &Expr) -> String {
        self.file.quote(&range_of(expr))
    }

    /// From the nearest parent to the start of the statement.
    fn outwards(&self) -> impl Iterator<Item = &Parent> {
        self.parents.iter().rev().take_while(|parent| parent.role != Role::Scope)
    }

    /// What must be switched as a whole for a constant in `range` to keep its type and its lifetime.
    fn host_of_constant(&self, range: Range<usize>) -> Range<usize> {
        let signs = self.outwards().take_while(|parent| parent.role == Role::Sign).count();
        let cast = self.outwards().nth(signs).filter(|parent| parent.role == Role::Cast);
        let typed_by = cast.or(self.outwards().take(signs).last());
        self.promotion().or(typed_by.map(|parent| parent.range.clone())).unwrap_or(range)
    }

    fn promotion(&self) -> Option<Range<usize>> {
        self.outwards().filter(|parent| parent.role == Role::Promotion).last().map(|parent| parent.range.clone())
    }
}

/// A mutant before it has a place in the catalog.
#[derive(Clone)]
pub struct Change {
    pub operator: Operator,
    /// The name, between its place and its function.
    pub description: String,
    pub edit: Edit,
    pub node: Range<usize>,
    /// What is switched, and how.
    pub host: Range<usize>,
    pub shape: Shape,
    pub observed: Option<(Reading, Vec<Range<usize>>)>,
    pub difference: Difference,
    pub viability: Viability,
}

impl Change {
    /// A change inside `node`, which is switched by a copy and whose value is observed.
    fn new(operator: Operator, description: String, node: Range<usize>, edit: Edit) -> Self {
        Self {
            operator,
            description,
            edit,
            host: node.clone(),
            shape: Shape::Expression,
            observed: Some((Reading::Value, vec![node.clone()])),
            node,
            difference: Difference::Always,
            viability: Viability::Follows,
        }
    }

    fn differing_when(self, case: Case) -> Self {
        Self { difference: Difference::When(case), ..self }
    }

    fn hosted_by(self, host: Range<usize>) -> Self {
        Self { observed: Some((Reading::Value, vec![host.clone()])), host, ..self }
    }

    fn doubtful_if(self, doubt: bool) -> Self {
        if doubt { Self { viability: Viability::Doubtful, ..self } } else { self }
    }
}

fn replace(range: Range<usize>, replacement: impl Into<String>) -> Edit {
    Edit { range, replacement: replacement.into() }
}

/// The variables that an expression or a pattern mentions, and some other words.
fn words_in(file: &SourceFile, range: &Range<usize>) -> HashSet<String> {
    let words = file.tokens_in(range).iter().map(|token| &file.text[token.clone()]);
    words
        .filter(|word| word.starts_with(|first: char| first.is_lowercase() || first == '_'))
        .map(str::to_owned)
        .collect()
}
