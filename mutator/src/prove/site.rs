//! The node that an edit changes, found again for a sentence about it.

use std::ops::Range;

use syn::visit::{self, Visit};

use super::execute::{macro_arguments, range_of};
use super::patch::{Change, Patch};
use crate::source::Edit;

const MAX_QUOTE: usize = 60;

pub struct Site {
    pub range: Range<usize>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The operator of a binary expression.
    Operator,
    /// An `or` or `unwrap_or` call as a whole.
    Fallback,
    Expression,
    Assignment,
    Statement,
    Arm,
    Body,
}

impl Site {
    pub fn of(patch: &Patch, text: &str) -> Site {
        let edit = &patch.edit.range;
        let old = &text[edit.clone()];
        let range = edit.start + (old.len() - old.trim_start().len())..edit.start + old.trim_end().len();
        let mut finder = Finder {
            edit: range.clone(),
            is_deletion: patch.edit.replacement.trim().is_empty(),
            site: Site { range, kind: Kind::Body },
        };
        match &patch.change {
            Change::Expression { old, .. } => finder.visit_expr(old),
            Change::Statements { block, replaced, .. } => {
                block.stmts[replaced.clone()].iter().for_each(|statement| finder.visit_stmt(statement));
            }
        }
        finder.site
    }
}

struct Finder {
    edit: Range<usize>,
    is_deletion: bool,
    site: Site,
}

impl Finder {
    /// Takes the node as the site if it holds the edit. Inner nodes come later, so the innermost wins.
    fn offer(&mut self, range: Range<usize>, kind: Kind) -> bool {
        let holds_edit = range.start <= self.edit.start && self.edit.end <= range.end;
        if holds_edit {
            self.site = Site { range, kind };
        }
        holds_edit
    }
}

impl Visit<'_> for Finder {
    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        let range = range_of(statement);
        let kind = match statement {
            syn::Stmt::Expr(syn::Expr::Assign(_) | syn::Expr::Binary(_), _) => Kind::Assignment,
            _ => Kind::Statement,
        };
        if self.offer(range.clone(), kind) && !(self.is_deletion && range == self.edit) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expr: &syn::Expr) {
        let range = range_of(expr);
        let kind = match expr {
            syn::Expr::Binary(it) if range_of(&it.op) == self.edit => Kind::Operator,
            syn::Expr::MethodCall(it) if range == self.edit && (it.method == "or" || it.method == "unwrap_or") => {
                Kind::Fallback
            }
            _ => Kind::Expression,
        };
        if self.offer(range, kind) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let range = range_of(arm);
        match self.is_deletion && range.start == self.edit.start {
            true => self.site = Site { range: range_of(&arm.pat), kind: Kind::Arm },
            false => visit::visit_arm(self, arm),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        for argument in macro_arguments(&name, call).unwrap_or_default() {
            match &argument {
                syn::Expr::Match(made_up) if name == "matches" => visit::visit_expr_match(self, made_up),
                written => self.visit_expr(written),
            }
        }
    }
}

/// Code on one line and in backticks, cut short if it is long.
pub fn quoted(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".");
    match line.char_indices().nth(MAX_QUOTE) {
        Some((cut, _)) => format!("`{}…`", &line[..cut]),
        None => format!("`{line}`"),
    }
}

/// The text of a node with the edit made.
pub fn edited(text: &str, node: &Range<usize>, edit: &Edit) -> String {
    let (before, after) = (text.get(node.start..edit.range.start), text.get(edit.range.end..node.end));
    [before.unwrap_or_default(), &edit.replacement, after.unwrap_or_default()].concat()
}
