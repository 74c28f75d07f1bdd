//! Finds common pieces of code whose survivors all have one cause, so that a report can join and rank them.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit, Stmt};

use super::model::Idiom;
use super::spelling::spelled;
use super::syntax::{callee_of, range_of};

/// A function that processes empty input would most likely return one of these values even without a shortcut.
const RESULTS_OF_NOTHING: [&str; 9] =
    ["0", "false", "true", "None", "Ok(())", "Ok(0)", "String::new()", "Vec::new()", "vec![]"];

pub fn idioms_in(tree: &syn::File) -> Vec<(Range<usize>, Idiom)> {
    let mut search = Search(Vec::new());
    search.visit_file(tree);
    search.0
}

struct Search(Vec<(Range<usize>, Idiom)>);

impl Visit<'_> for Search {
    fn visit_block(&mut self, block: &syn::Block) {
        if let [Stmt::Expr(first @ Expr::If(branch), _), rest @ ..] = &block.stmts[..]
            && skips_a_set_value(branch, rest)
        {
            self.0.push((range_of(first), Idiom::Shortcut));
        }
        visit::visit_block(self, block);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(_) if is_a_number(expr) => self.0.push((range_of(expr), Idiom::Quantity(range_of(expr)))),
            Expr::If(branch) if is_a_shortcut(branch) => self.0.push((range_of(expr), Idiom::Shortcut)),
            _ => visit::visit_expr(self, expr),
        }
    }
}

fn is_a_number(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_)),
        Expr::Paren(paren) => is_a_number(&paren.expr),
        Expr::Binary(node) => is_a_number(&node.right) && is_a_number(&node.left),
        _ => false,
    }
}

fn is_a_shortcut(branch: &syn::ExprIf) -> bool {
    callee_of(&branch.cond).is_some_and(|callee| callee == "is_empty") && returns_nothing(branch)
}

/// Returns whether `branch` leaves if two values are equal, and one of the `later` statements assigns one to the other.
fn skips_a_set_value(branch: &syn::ExprIf, later: &[Stmt]) -> bool {
    let Expr::Binary(syn::ExprBinary { op: BinOp::Eq(_), left, right, .. }) = &*branch.cond else { return false };
    let sides = |one: &Expr, other: &Expr| BTreeSet::from([spelled(one), spelled(other)]);
    let sets_it = |statement: &Stmt| match statement {
        Stmt::Expr(Expr::Assign(it), _) => sides(&it.left, &it.right) == sides(left, right),
        _ => false,
    };
    returns_nothing(branch) && later.iter().any(sets_it)
}

fn returns_nothing(branch: &syn::ExprIf) -> bool {
    let [Stmt::Expr(Expr::Return(exit), _)] = &branch.then_branch.stmts[..] else { return false };
    // A variable is the input itself, or a result that is still empty.
    let is_a_variable = |code: &str| code.chars().all(|mark| mark.is_lowercase() || mark == '_');
    let value = exit.expr.as_ref().map(spelled);
    branch.else_branch.is_none() && value.is_none_or(|it| RESULTS_OF_NOTHING.contains(&&*it) || is_a_variable(&it))
}

#[test]
fn an_exit_is_a_shortcut_only_for_empty_input_or_a_value_that_is_already_set() {
    for (body, count) in [
        ("if a.is_empty() { return 0; }", 1),
        ("if a.is_empty() { return found; }", 1),
        ("if a.is_empty() { return Err(e); }", 0),
        ("if a == self.b { return; } g(); self.b = a;", 1),
        ("if a == self.b { return; } self.c = a;", 0),
    ] {
        assert_eq!(idioms_in(&syn::parse_file(&format!("fn f() {{ {body} }}")).unwrap()).len(), count, "{body}");
    }
}
