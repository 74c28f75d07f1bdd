//! The checks that stand between "both runs ended alike" and a proof. They cover what a run does not look at.

use quote::ToTokens;
use syn::visit::{self, Visit};

use super::attributes::is_harmless;
use super::execute::{Notes, macro_arguments};
use super::names::{Body, Code, Names, ScopeId};
use super::patch::{Change, Patch};

/// No attribute in the body removes or rewrites a part of it.
pub fn runs_as_written(names: &Names, body: &Body) -> bool {
    let mut survey = Survey::new(names, body);
    match body.code {
        Code::Function(signature, block) => {
            survey.visit_signature(signature);
            survey.visit_block(block);
        }
        Code::Constant(_, value) => survey.visit_expr(value),
    }
    !body.may_be_rewritten && !survey.has_active_attribute
}

/// The edit may remove types, patterns and unknown macros along with their code, and may not alter one.
pub fn alters_only_what_is_run(names: &Names, body: &Body, patch: &Patch) -> bool {
    let (mut before, mut after) = (Survey::new(names, body), Survey::new(names, body));
    match &patch.change {
        Change::Expression { old, new } => {
            before.visit_expr(old);
            after.visit_expr(new);
        }
        Change::Statements { block, replaced, new } => {
            block.stmts[replaced.clone()].iter().for_each(|statement| before.visit_stmt(statement));
            new.iter().for_each(|statement| after.visit_stmt(statement));
        }
    }
    let mut remaining = before.unread.iter();
    before.items == after.items
        && !after.has_active_attribute
        && after.unread.iter().all(|piece| remaining.any(|old| old == piece))
}

/// The removed code may be all that keeps a literal from falling back to `i32` or `f64`.
pub fn may_change_inference(notes: &Notes, patch: &Patch, text: &str) -> bool {
    // `x = x.or(y)` and `x = y` tie the same two types together.
    let assigned = text[..patch.edit.range.start].trim_end().strip_suffix('=').map(str::trim_end);
    let is_still_tied = |name: &str| {
        let before_name = assigned.and_then(|left| left.strip_suffix(name)).map(str::trim_end);
        before_name.is_some_and(|rest| rest.ends_with([';', '{', '}', '>']))
            && text[patch.edit.range.clone()]
                .strip_prefix(name)
                .is_some_and(|rest| rest.trim_start().starts_with(".or("))
    };
    let is_loose = |name: &&str| notes.loosely_typed.contains(*name) && !is_still_tied(name);
    notes.has_untyped_literal && patch.removed_names.iter().any(is_loose)
}

struct Survey<'a> {
    names: &'a Names<'a>,
    scope: ScopeId,
    unread: Vec<String>,
    items: Vec<String>,
    has_active_attribute: bool,
}

impl<'a> Survey<'a> {
    fn new(names: &'a Names<'a>, body: &Body) -> Self {
        Survey { names, scope: body.scope, unread: Vec::new(), items: Vec::new(), has_active_attribute: false }
    }

    fn skip(&mut self, node: &impl ToTokens) {
        self.unread.push(node.to_token_stream().to_string());
    }
}

impl Visit<'_> for Survey<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.has_active_attribute |= !is_harmless(attribute);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.items.push(item.to_token_stream().to_string());
    }

    fn visit_type(&mut self, ty: &syn::Type) {
        self.skip(ty);
    }

    fn visit_angle_bracketed_generic_arguments(&mut self, arguments: &syn::AngleBracketedGenericArguments) {
        self.skip(arguments);
    }

    fn visit_expr_const(&mut self, block: &syn::ExprConst) {
        self.skip(block);
    }

    fn visit_expr_repeat(&mut self, repeat: &syn::ExprRepeat) {
        self.skip(&repeat.len);
        visit::visit_expr_repeat(self, repeat);
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        if !matches!(pattern, syn::Pat::Guard(_)) {
            self.skip(pattern);
        }
        visit::visit_pat(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match self.names.std_macro(self.scope, &call.path).and_then(|name| macro_arguments(&name, call)) {
            Some(arguments) => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            None => self.skip(call),
        }
    }
}
