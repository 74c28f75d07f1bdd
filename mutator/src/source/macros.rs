//! The code inside macros whose meaning is known. Any other macro may do anything with its tokens.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Item, Macro, Pat, Token};

pub fn name(call: &Macro) -> String {
    call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The items in each branch of a `cfg_if!`, or in a `cfg_something!` that only puts a condition on them.
pub fn items(call: &Macro) -> Vec<Item> {
    match name(call).as_str() {
        "cfg_if" | "cfg_select" => branches(call).flat_map(items_in).collect(),
        other if other.starts_with("cfg_") => items_in(call.tokens.clone()),
        _ => Vec::new(),
    }
}

fn branches(call: &Macro) -> impl Iterator<Item = TokenStream> {
    call.tokens.clone().into_iter().filter_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    })
}

fn items_in(tokens: TokenStream) -> Vec<Item> {
    syn::parse2::<syn::File>(tokens).map(|file| file.items).unwrap_or_default()
}

/// The statements in each branch of a `cfg_if!` inside a function.
pub fn statements(call: &Macro) -> Vec<Vec<syn::Stmt>> {
    let branches = branches(call).filter(|_| name(call) == "cfg_if");
    branches.filter_map(|tokens| syn::Block::parse_within.parse2(tokens).ok()).collect()
}

/// The file that an `include!` names outright.
pub fn included(call: &Macro) -> Option<String> {
    (name(call) == "include").then(|| call.parse_body::<syn::LitStr>().ok().map(|path| path.value())).flatten()
}

/// The arguments that are evaluated as plain expressions. Assertions and logging are left out: weakening them is noise.
pub fn expressions(call: &Macro) -> Vec<Expr> {
    let parsed = match name(call).as_str() {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write" | "writeln" | "vec"
        | "try" => call.parse_body_with(listed),
        "matches" => call.parse_body_with(subject_and_guard),
        _ => Ok(Vec::new()),
    };
    parsed.unwrap_or_default()
}

fn listed(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut expressions = Vec::new();
    while !input.is_empty() {
        expressions.push(match input.parse()? {
            Expr::Assign(named_argument) => *named_argument.right,
            expression => expression,
        });
        if input.parse::<Option<Token![;]>>()?.is_none() && !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(expressions)
}

fn subject_and_guard(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut expressions = vec![input.parse()?];
    input.parse::<Token![,]>()?;
    Pat::parse_multi_with_leading_vert(input)?;
    if input.parse::<Option<Token![if]>>()?.is_some() {
        expressions.push(input.parse()?);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(expressions)
}
