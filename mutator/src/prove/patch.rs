//! A mutant as syntax: the smallest piece of a function that holds the edit, parsed again with the edit made.
//!
//! Parsing the text anew is what makes an operator of another precedence regroup its expression.

use std::ops::Range;

use syn::parse::Parser;
use syn::visit::{self, Visit};

use super::execute::{holds_let, range_of};
use super::names::{Body, Code};
use super::site::edited;
use crate::source::Edit;

/// Positions from here on stand for text that the original does not have.
pub const NEW_TEXT: usize = usize::MAX / 2;

/// The pieces of a body that can be parsed by themselves.
pub struct Outline<'a> {
    pieces: Vec<(Range<usize>, Piece<'a>)>,
}

enum Piece<'a> {
    /// What lies between a block's braces, and where each statement is.
    Block(&'a syn::Block, Vec<Range<usize>>),
    /// A condition, the body of an arm or the value of a constant.
    Expression(&'a syn::Expr),
}

pub struct Patch<'a> {
    pub change: Change<'a>,
    pub edit: &'a Edit,
    /// Where the piece starts in the file.
    start: usize,
    /// For each byte of the replacement, where it stood before, if the replacement is a part of what it replaces.
    kept: Option<Vec<usize>>,
    /// The words that the edit takes away.
    pub removed_names: Vec<&'a str>,
}

pub enum Change<'a> {
    Statements { block: &'a syn::Block, replaced: Range<usize>, new: Vec<syn::Stmt> },
    Expression { old: &'a syn::Expr, new: Box<syn::Expr> },
}

impl<'a> Outline<'a> {
    pub fn of(body: &Body<'a>) -> Self {
        let mut outline = Outline { pieces: Vec::new() };
        match body.code {
            Code::Function(_, block) => outline.visit_block(block),
            Code::Constant(_, value) => {
                outline.add(value);
                outline.visit_expr(value);
            }
        }
        outline
    }

    fn add(&mut self, expr: &'a syn::Expr) {
        self.pieces.push((range_of(expr), Piece::Expression(expr)));
    }

    pub fn patch(&self, text: &'a str, edit: &'a Edit) -> Option<Patch<'a>> {
        let holds_edit = |range: &Range<usize>| range.start <= edit.range.start && edit.range.end <= range.end;
        let (range, piece) =
            self.pieces.iter().filter(|(range, _)| holds_edit(range)).min_by_key(|(range, _)| range.len())?;
        let new_text = |range: &Range<usize>| {
            let (before, after) = (text.get(range.start..edit.range.start)?, text.get(edit.range.end..range.end)?);
            let new = [before, &edit.replacement, after].concat();
            // A comment that the edit opens would run on past the piece.
            let comments = |text: &str| text.matches("//").count() + text.matches("/*").count();
            (comments(&new) <= comments(text.get(range.clone())?)).then_some(new)
        };
        let (start, change) = match piece {
            Piece::Expression(old) => {
                let new: syn::Expr = syn::parse_str(&new_text(range)?).ok()?;
                let parses_alike = holds_let(old) == holds_let(&new) && !starts_with_block(&new);
                (range.start, parses_alike.then(|| Change::Expression { old, new: new.into() })?)
            }
            Piece::Block(block, statements) => {
                let first = statements.partition_point(|range| range.end <= edit.range.start);
                let replaced = first..statements.partition_point(|range| range.start < edit.range.end).max(first);
                let hull = |hull: Range<usize>, next: &Range<usize>| hull.start.min(next.start)..hull.end.max(next.end);
                let range = statements[replaced.clone()].iter().fold(edit.range.clone(), hull);
                let new = syn::Block::parse_within.parse_str(&new_text(&range)?).ok()?;
                let runs_on = replaced.end < statements.len() && !new.last().is_none_or(is_complete);
                (range.start, (!runs_on).then_some(Change::Statements { block, replaced, new })?)
            }
        };
        let old = text.get(edit.range.clone())?;
        let (kept, removed_names) = (kept_part(old, edit), removed_words(old, &edit.replacement));
        Some(Patch { change, edit, start, kept, removed_names })
    }
}

impl<'a> Visit<'a> for Outline<'a> {
    fn visit_item(&mut self, _: &'a syn::Item) {}

    fn visit_block(&mut self, block: &'a syn::Block) {
        let braces = block.brace_token.span;
        let inside = braces.open().byte_range().end..braces.close().byte_range().start;
        self.pieces.push((inside, Piece::Block(block, block.stmts.iter().map(range_of).collect())));
        visit::visit_block(self, block);
    }

    fn visit_expr(&mut self, expr: &'a syn::Expr) {
        if let syn::Expr::If(syn::ExprIf { cond, .. }) | syn::Expr::While(syn::ExprWhile { cond, .. }) = expr {
            self.add(cond);
        }
        visit::visit_expr(self, expr);
    }

    fn visit_arm(&mut self, arm: &'a syn::Arm) {
        if let syn::Pat::Guard(guarded) = &arm.pat {
            self.add(&guarded.guard);
        }
        if !is_block_like(&arm.body) {
            self.add(&arm.body);
        }
        visit::visit_arm(self, arm);
    }
}

impl Patch<'_> {
    pub fn expression_for(&self, expr: &syn::Expr) -> Option<&syn::Expr> {
        match &self.change {
            Change::Expression { old, new } if std::ptr::eq(*old, expr) => Some(new),
            _ => None,
        }
    }

    pub fn statements_for(&self, original: &syn::Block) -> Option<(Range<usize>, &[syn::Stmt])> {
        match &self.change {
            Change::Statements { block, replaced, new } if std::ptr::eq(*block, original) => {
                Some((replaced.clone(), new))
            }
            _ => None,
        }
    }

    /// Where a byte of the piece stands in the original file.
    pub fn origin(&self, offset: usize) -> usize {
        let Some(within) = (self.start + offset).checked_sub(self.edit.range.start) else { return self.start + offset };
        match (within.checked_sub(self.edit.replacement.len()), &self.kept) {
            (Some(beyond), _) => self.edit.range.end + beyond,
            (None, Some(kept)) => kept[within],
            (None, None) => NEW_TEXT + within,
        }
    }

    /// Where a node that holds the edit lies in the piece.
    pub fn image(&self, text: &str, node: &Range<usize>) -> Option<Range<usize>> {
        let new = edited(text, node, self.edit);
        let start = node.start.checked_sub(self.start)?;
        Some(start + new.len() - new.trim_start().len()..start + new.trim_end().len())
    }

    pub fn lies_within(&self, range: &Range<usize>) -> bool {
        range.start <= self.edit.range.start && self.edit.range.end <= range.end
    }
}

/// Finds the replacement within the old text, white space and added parentheses aside.
fn kept_part(old: &str, edit: &Edit) -> Option<Vec<usize>> {
    let solid = |text: &str| -> (Vec<usize>, Vec<u8>) {
        text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace()).unzip()
    };
    let ((old_offsets, old_bytes), (new_offsets, new_bytes)) = (solid(old), solid(&edit.replacement));
    let is_word = |offset: Option<usize>| {
        offset.and_then(|at| old.as_bytes().get(at)).is_some_and(|&byte| is_in_word(byte.into()))
    };
    let find = |margin: usize| {
        let wanted = new_bytes.get(margin..new_bytes.len().checked_sub(margin)?).filter(|wanted| !wanted.is_empty())?;
        let is_whole = |at: usize| {
            !is_word(old_offsets[at].checked_sub(1)) && !is_word(Some(old_offsets[at + wanted.len() - 1] + 1))
        };
        let at =
            old_bytes.windows(wanted.len()).enumerate().position(|(at, window)| window == wanted && is_whole(at))?;
        let mut kept = vec![NEW_TEXT; edit.replacement.len()];
        for index in 0..wanted.len() {
            kept[new_offsets[margin + index]] = edit.range.start + old_offsets[at + index];
        }
        Some(kept)
    };
    find(0).or_else(|| (new_bytes.starts_with(b"(") && new_bytes.ends_with(b")")).then(|| find(1))?)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || !letter.is_ascii()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}

fn removed_words<'t>(old: &'t str, new: &str) -> Vec<&'t str> {
    let mut removed: Vec<&str> = words(old).collect();
    for word in words(new) {
        if let Some(index) = removed.iter().rposition(|old| *old == word) {
            removed.remove(index);
        }
    }
    removed
}

fn is_block_like(expr: &syn::Expr) -> bool {
    use syn::Expr::*;
    matches!(expr, Block(_) | If(_) | Match(_) | Loop(_) | While(_) | ForLoop(_) | Unsafe(_) | Const(_) | TryBlock(_))
}

/// As the body of an arm, `{ a } - b` would end at the brace.
fn starts_with_block(expr: &syn::Expr) -> bool {
    matches!(expr, syn::Expr::Binary(it) if is_block_like(&it.left) || starts_with_block(&it.left))
}

/// The statement cannot run on into the next one.
fn is_complete(statement: &syn::Stmt) -> bool {
    !matches!(statement, syn::Stmt::Expr(expr, None) if !is_block_like(expr))
}
