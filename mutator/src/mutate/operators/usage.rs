//! How the code around an expression uses it. Some operators need that to tell whether an edit would compile, and
//! whether anyone would test for it.

use std::collections::HashMap;
use std::ops::Range;

use syn::{BinOp, Expr, Type};

use crate::mutate::syntax::{callee_of, range_of};

/// The arguments of these calls are messages that appear only in a panic or an error report.
const CALLS_WITH_A_MESSAGE: [&str; 9] =
    ["about", "context", "expect", "expect_err", "help", "value_name", "with_context", "wrap_err", "wrap_err_with"];

#[derive(Clone, Default, PartialEq)]
pub enum Use {
    /// The expression is a statement, so nothing uses its value.
    Statement,
    /// The expression is a whole function body or a whole condition, which another operator already replaces.
    Whole,
    /// The expression is the receiver of the method with this name.
    Receiver(String),
    /// The expression is an argument of the function or method with this name.
    Argument(String),
    Index,
    /// A `for` loop iterates over the expression.
    Iterated,
    Compared,
    /// The expression initialises a field or is the right side of an assignment.
    Stored,
    /// The expression initialises a `let` with this declared type.
    Declared(Box<Type>),
    FormatString,
    #[default]
    Other,
}

/// The kind of the innermost loop, which decides whether an unlabelled `break` or `continue` may be swapped.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Loop {
    /// A `for` or a `while let` loop, which advances to the next item by itself.
    OverItems,
    While,
    /// A `loop`, whose type depends on its `break`s, or no loop at all.
    #[default]
    Other,
}

#[derive(Default)]
pub struct Usage {
    uses: HashMap<Range<usize>, Use>,
    /// The range of the most recent argument to one of `CALLS_WITH_A_MESSAGE`.
    message: Range<usize>,
    /// The range of the most recent argument to `Err`.
    error: Range<usize>,
    /// For each function name, the start of each statement so far that is only a call of it and a `?`.
    tries: HashMap<String, Vec<usize>>,
    pub innermost_loop: Loop,
    /// The function takes a `Formatter`, as the `fmt` of a formatting trait does.
    pub is_formatting: bool,
}

impl Usage {
    pub fn of(&self, expr: &Expr) -> Use {
        self.uses.get(&range_of(expr)).cloned().unwrap_or_default()
    }

    pub fn is_in_a_message(&self, expr: &Expr) -> bool {
        self.message.contains(&range_of(expr).start)
    }

    pub fn is_in_an_error(&self, expr: &Expr) -> bool {
        self.error.contains(&range_of(expr).start)
    }

    /// Counts the earlier statements of this function that are only a `?` on a call of the same function as `node`.
    pub fn earlier_tries(&self, node: &syn::ExprTry) -> usize {
        let starts = callee_of(&node.expr).and_then(|callee| self.tries.get(&callee));
        starts.map_or(0, |starts| starts.partition_point(|&start| start < range_of(&node.expr).start))
    }

    pub fn note(&mut self, expr: &Expr, how: Use) {
        if let (Expr::Try(node), Use::Statement) = (expr, &how) {
            let callee = callee_of(&node.expr).unwrap_or_default();
            self.tries.entry(callee).or_default().push(range_of(&node.expr).start);
        }
        match expr {
            Expr::Paren(paren) => self.note(&paren.expr, how),
            Expr::Call(_) | Expr::Lit(_) | Expr::MethodCall(_) | Expr::Path(_) | Expr::Range(_) | Expr::Try(_) => {
                self.uses.insert(range_of(expr), how);
            }
            _ => {}
        }
    }

    /// Notes how this expression uses each of its parts.
    pub fn note_parts(&mut self, expr: &Expr) {
        match self.of(expr) {
            Use::Argument(callee) if CALLS_WITH_A_MESSAGE.contains(&&*callee) => self.message = range_of(expr),
            Use::Argument(callee) if callee == "Err" => self.error = range_of(expr),
            _ => {}
        }
        let callee = || callee_of(expr).unwrap_or_default();
        match expr {
            Expr::MethodCall(call) => {
                self.note(&call.receiver, Use::Receiver(callee()));
                call.args.iter().for_each(|it| drop(self.uses.insert(range_of(it), Use::Argument(callee()))));
            }
            Expr::Call(call) => call.args.iter().for_each(|argument| self.note(argument, Use::Argument(callee()))),
            Expr::Index(index) => self.note(&index.index, Use::Index),
            Expr::ForLoop(turns) => self.note(&turns.expr, Use::Iterated),
            Expr::If(syn::ExprIf { cond, .. }) | Expr::While(syn::ExprWhile { cond, .. }) => {
                self.note(cond, Use::Whole)
            }
            Expr::Binary(node) if matches!(node.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                [&node.left, &node.right].into_iter().for_each(|side| self.note(side, Use::Compared))
            }
            Expr::Assign(node) => self.note(&node.right, Use::Stored),
            Expr::Struct(literal) => literal.fields.iter().for_each(|field| self.note(&field.expr, Use::Stored)),
            _ => {}
        }
    }
}
