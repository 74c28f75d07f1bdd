//! Finds code that is seldom tested on purpose: `Debug` output, capacities and logging. Its mutants run like any other,
//! and their survivors are shown last.

use std::ops::Range;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, Stmt};

use super::spelling::spelled;
use super::syntax::{last_name, range_of, span_of};
use crate::config::Rule;
use crate::source::macros;

const SIZING_CALLS: [&str; 6] =
    ["reserve", "reserve_exact", "shrink_to", "shrink_to_fit", "with_capacity", "with_capacity_and_hasher"];
const LOGGING_MACROS: [&str; 7] = ["debug", "error", "event", "info", "log", "trace", "warn"];

pub fn marked_code(tree: &syn::File) -> Vec<(Range<usize>, Rule)> {
    let mut search = Search::default();
    search.visit_file(tree);
    search.marked
}

#[derive(Default)]
struct Search {
    marked: Vec<(Range<usize>, Rule)>,
    /// Each variable that has been the first argument of one of `SIZING_CALLS` so far.
    sizes: Vec<Ident>,
}

impl Search {
    fn size(&mut self, call: &Expr, first_argument: Option<&Expr>) {
        self.marked.push((range_of(call), Rule::Capacity));
        if let Some(Expr::Path(variable)) = first_argument {
            self.sizes.extend(variable.path.get_ident().cloned());
        }
    }

    /// Marks a buffer's fill value if it is zero. Any other value was probably chosen in order to be read.
    fn fill(&mut self, value: &Expr) {
        if matches!(value, Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(fill), .. }) if fill.base10_digits() == "0") {
            self.marked.push((range_of(value), Rule::Capacity));
        }
    }
}

impl Visit<'_> for Search {
    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        match &item.trait_ {
            Some((name, _)) if last_name(name) == "Debug" => self.marked.push((span_of(item), Rule::DebugOutput)),
            _ => visit::visit_item_impl(self, item),
        }
    }

    /// Marks the value of each variable that is used only as a capacity, unless computing that value can fail.
    fn visit_block(&mut self, block: &Block) {
        let earlier = self.sizes.len();
        visit::visit_block(self, block);
        for (at, statement) in block.stmts.iter().enumerate() {
            let Stmt::Local(syn::Local { pat: syn::Pat::Ident(name), init: Some(init), .. }) = statement else {
                continue;
            };
            let is_a_use = |size: &&Ident| **size == name.ident && span_of(size).start > range_of(&init.expr).end;
            let as_a_size = self.sizes[earlier..].iter().filter(is_a_use).count();
            let in_all = || mentions(block.stmts[at + 1..].iter().map(Stmt::to_token_stream).collect(), &name.ident);
            if as_a_size > 0 && as_a_size == in_all() && !can_fail(&init.expr) {
                self.marked.push((range_of(&init.expr), Rule::Capacity));
            }
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        // A buffer's initial value gets overwritten. Only the name tells it from an array of counts that starts at
        // zero.
        let pattern = if let syn::Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        let is_a_buffer = matches!(pattern, syn::Pat::Ident(name) if name.ident.to_string().contains("buf"));
        match local.init.as_ref().map(|init| &*init.expr).filter(|_| is_a_buffer) {
            Some(Expr::Repeat(repeat)) => self.fill(&repeat.expr),
            Some(Expr::Macro(call)) if macros::name(&call.mac) == "vec" => {
                macros::expressions(&call.mac).iter().take(1).for_each(|first| self.fill(first))
            }
            _ => {}
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let sizes = |name: String| SIZING_CALLS.contains(&&*name);
        match expr {
            Expr::MethodCall(call) if sizes(call.method.to_string()) => self.size(expr, call.args.first()),
            Expr::Call(call) if matches!(&*call.func, Expr::Path(it) if sizes(last_name(&it.path))) => {
                self.size(expr, call.args.first())
            }
            // An `if let` is not marked, since its condition may do the real work whose failure is logged.
            Expr::If(branch) if only_logs(expr) && !matches!(*branch.cond, Expr::Let(_)) => {
                self.marked.push((range_of(expr), Rule::Logging))
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.marked.extend(logs(call).then(|| (span_of(call), Rule::Logging)));
    }
}

fn can_fail(value: &Expr) -> bool {
    let code = spelled(value);
    code.contains('?') || code.contains("return")
}

fn mentions(code: TokenStream, name: &Ident) -> usize {
    let in_token = |token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(word) => usize::from(word == *name),
        // A format string may name the variable.
        other => other.to_string().matches(&format!("{{{name}")).count(),
    };
    code.into_iter().map(in_token).sum()
}

fn logs(call: &Macro) -> bool {
    LOGGING_MACROS.contains(&&*macros::name(call))
}

fn only_logs(expr: &Expr) -> bool {
    match expr {
        Expr::Macro(call) => logs(&call.mac),
        Expr::Block(block) => block_only_logs(&block.block),
        Expr::If(branch) => {
            block_only_logs(&branch.then_branch) && branch.else_branch.iter().all(|it| only_logs(&it.1))
        }
        _ => false,
    }
}

fn block_only_logs(block: &Block) -> bool {
    let statement_logs = |statement: &Stmt| match statement {
        Stmt::Macro(call) => logs(&call.mac),
        Stmt::Expr(expr, _) => only_logs(expr),
        _ => false,
    };
    !block.stmts.is_empty() && block.stmts.iter().all(statement_logs)
}
