//! Macro calls. A few standard ones are understood. Any other may read, assign and shadow variables, and may jump.

use std::rc::Rc;

use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;

use super::trace::Source;
use super::variables::{Home, Local};
use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Sequence, Ty, identifiers, spelled};
use crate::prove::terms::{TRUE, Term};

/// The arguments of a standard macro as expressions. Those of `matches!` become the `match` that it stands for.
pub fn arguments(name: &str, call: &syn::Macro) -> Option<Vec<syn::Expr>> {
    match name {
        "matches" => call.parse_body_with(parse_matches).ok().map(|expr| vec![expr]),
        "vec" if let Ok(repeat) = parse_repeat.parse2(call.tokens.clone()) => Some(repeat),
        "vec" | "format" | "print" | "println" | "eprint" | "eprintln" | "write" | "writeln" | "panic"
        | "unreachable" | "todo" | "unimplemented" | "assert" | "assert_eq" | "assert_ne" | "debug_assert"
        | "debug_assert_eq" | "debug_assert_ne" => {
            let all = call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated).ok()?;
            Some(all.into_iter().collect())
        }
        _ => None,
    }
}

fn parse_repeat(input: ParseStream) -> syn::Result<Vec<syn::Expr>> {
    let (element, _, count) = (input.parse()?, input.parse::<syn::Token![;]>()?, input.parse()?);
    Ok(vec![element, count])
}

fn parse_matches(input: ParseStream) -> syn::Result<syn::Expr> {
    let (subject, _): (syn::Expr, syn::Token![,]) = (input.parse()?, input.parse()?);
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<syn::Token![if]>>()?.map(|token| input.parse::<syn::Expr>().map(|it| (token, it)));
    let guard = guard.transpose()?.map(|(token, guard)| quote::quote!(#token #guard));
    input.parse::<Option<syn::Token![,]>>()?;
    syn::parse2(quote::quote!(match #subject { #pattern #guard => true }))
}

impl Machine<'_> {
    pub(super) fn macro_statement(&mut self, call: &syn::Macro) -> Step<()> {
        if self.std_macro(call)?.is_some() {
            return Ok(());
        }
        self.unknown_macro(call)?;
        // It may have declared any name that it was given, and hidden ones that live to the end of the block.
        let given = identifiers(call.tokens.clone()).into_iter().filter(|name| name != "self");
        let given = given.map(|name| (spelled(&name), name.span()));
        for (name, span) in given.chain([(String::new(), call.bang_token.span)]) {
            self.locals.push(Local { name, position: self.at(span), ty: Ty::Unknown, home: Home::Memory, drops: true });
        }
        Ok(())
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Step<Value> {
        match self.std_macro(call)? {
            Some(value) => Ok(value),
            None => Ok(Value::Opaque(self.unknown_macro(call)?, Ty::Unknown)),
        }
    }

    fn unknown_macro(&mut self, call: &syn::Macro) -> Step<Term> {
        let position = self.at(call.bang_token.span);
        self.steps += self.locals.len();
        let mut seen = Vec::new();
        for index in 0..self.locals.len() {
            let place = self.place_of_local(index, position);
            seen.push(self.hand_over(&place));
        }
        let outcome = self.event("macro", position, seen, &Ty::Unknown)?;
        let outcome = self.seal(&outcome);
        for target in 0..self.targets.len() {
            for jump in ["break", "continue"] {
                let key = self.terms.label(jump, target);
                let handle = self.terms.part(outcome, key);
                let test = self.terms.free(handle, 1);
                let leap = |this: &mut Self| match jump {
                    "break" => this.break_to(target, position, Value::Opaque(handle, Ty::Unknown)),
                    _ => {
                        this.continue_at(target);
                        Ok(Value::Never)
                    }
                };
                self.branch(test, || None, leap, |_| Ok(Value::Never))?;
            }
        }
        Ok(outcome)
    }

    fn std_macro(&mut self, call: &syn::Macro) -> Step<Option<Value>> {
        let Some(name) = self.names.std_macro(self.context.scope, &call.path) else { return Ok(None) };
        if name == "cfg" {
            return Ok(Some(Value::bool(self.terms.flag(&format!("cfg({})", call.tokens)))));
        }
        let position = self.at(call.bang_token.span);
        let Some(arguments) = self.parsed_arguments(&name, call, position) else { return Ok(None) };
        let value = match (name.as_str(), &*arguments) {
            ("matches", [syn::Expr::Match(expr)]) => self.matches(expr)?,
            ("vec", elements) => {
                let elements = self.each(elements)?;
                self.event("vec", position, elements, &Ty::Sequence(Sequence::Vec, Ty::Unknown.into()))?
            }
            ("write" | "writeln", [sink, rest @ ..]) => {
                let sink = self.place(sink)?;
                let sink = self.hand_over(&sink);
                self.format(&name, position, vec![sink], rest)?
            }
            ("panic" | "unreachable" | "todo" | "unimplemented", message) => {
                self.fail(&name, position, vec![], message)?
            }
            (_, arguments) if let Some(kind) = name.strip_prefix("debug_") => {
                let enabled = self.terms.flag("debug assertions");
                self.branch(enabled, || None, |this| this.assertion(kind, call, arguments), |_| Ok(Value::unit()))?
            }
            (_, arguments) if name.starts_with("assert") => self.assertion(&name, call, arguments)?,
            (_, arguments) => self.format(&name, position, vec![], arguments)?,
        };
        Ok(Some(value))
    }

    fn parsed_arguments(&mut self, name: &str, call: &syn::Macro, position: usize) -> Option<Rc<[syn::Expr]>> {
        if self.in_patch || self.reference.is_some_and(|record| !record.macro_arguments.contains_key(&position)) {
            return arguments(name, call).map(Rc::from);
        }
        match self.reference {
            Some(record) => record.macro_arguments[&position].clone(),
            None => {
                let parsed = self.record.macro_arguments.entry(position);
                parsed.or_insert_with(|| arguments(name, call).map(Rc::from)).clone()
            }
        }
    }

    fn matches(&mut self, expr: &syn::ExprMatch) -> Step<Value> {
        let (place, depth) = (self.place(&expr.expr)?, self.scope_depth());
        let test = self.arm_test(&expr.arms.first().ok_or(Stop::GaveUp)?.pat, &place)?;
        self.close_scope(depth)?;
        Ok(Value::bool(test))
    }

    fn assertion(&mut self, kind: &str, call: &syn::Macro, arguments: &[syn::Expr]) -> Step<Value> {
        let position = self.at(call.bang_token.span);
        let (passes, shown, message, source) = match (kind, arguments) {
            ("assert", [condition, message @ ..]) => {
                // Without a message of its own, the panic quotes the condition.
                let quoted =
                    message.is_empty().then(|| Value::Opaque(self.terms.word(&call.tokens.to_string()), Ty::Inert));
                (self.condition(condition)?, quoted.into_iter().collect(), message, Some(condition))
            }
            (_, [left, right, message @ ..]) => {
                let sides = vec![self.borrowed(left)?, self.borrowed(right)?];
                let symbol = if kind == "assert_eq" { "==" } else { "!=" };
                let Value::Scalar(passes, _) = self.comparison(symbol, position, sides[0].clone(), sides[1].clone())?
                else {
                    return Err(Stop::GaveUp);
                };
                (passes, sides, message, None)
            }
            _ => return Err(Stop::GaveUp),
        };
        let source = || Some(source.map_or_else(|| Source::test(call), Source::test));
        let fail = |this: &mut Self| this.with_temporaries(|this| this.fail(kind, position, shown, message));
        self.branch(passes, source, |_| Ok(Value::unit()), fail)
    }

    fn fail(&mut self, kind: &str, position: usize, shown: Vec<Value>, message: &[syn::Expr]) -> Step<Value> {
        self.format(kind, position, shown, message)?;
        self.panic_if(TRUE, "panic");
        Ok(Value::Never)
    }

    fn borrowed(&mut self, expr: &syn::Expr) -> Step<Value> {
        let place = self.place(expr)?;
        Ok(self.borrow(&place))
    }

    /// Formatting borrows its arguments, and the variables that its string names.
    fn format(&mut self, kind: &str, position: usize, mut values: Vec<Value>, arguments: &[syn::Expr]) -> Step<Value> {
        for argument in arguments {
            let value = if let syn::Expr::Assign(named) = argument { &named.right } else { argument };
            values.push(self.borrowed(value)?);
        }
        if let Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(template), .. })) = arguments.first() {
            let template = template.value();
            for index in 0..self.locals.len() {
                if template.contains('{') && template.contains(&self.locals[index].name) {
                    let is_in_memory = matches!(self.locals[index].home, Home::Memory);
                    let place = self.place_of_local(index, position);
                    values.extend((!is_in_memory).then(|| self.borrow(&place)));
                }
            }
        }
        self.event(kind, position, values, &Ty::Unknown)
    }
}
