//! Small questions about syn nodes.

use std::ops::Range;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Stmt};

use crate::source::macros;

/// Returns the byte range of a node. syn converts the whole node to tokens for this, so use it only on small nodes.
pub fn span_of(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

/// Returns the byte range of an expression, without its outer attributes.
pub fn range_of(expr: &Expr) -> Range<usize> {
    start_of(expr)..end_of(expr)
}

fn start_of(expr: &Expr) -> usize {
    match expr {
        Expr::Assign(assign) => start_of(&assign.left),
        Expr::Await(wait) => start_of(&wait.base),
        Expr::Binary(binary) => start_of(&binary.left),
        Expr::Call(call) => start_of(&call.func),
        Expr::Cast(cast) => start_of(&cast.expr),
        Expr::Field(field) => start_of(&field.base),
        Expr::Index(index) => start_of(&index.expr),
        Expr::MethodCall(call) => start_of(&call.receiver),
        Expr::Try(question) => start_of(&question.expr),
        Expr::If(branch) => span_of(&branch.if_token).start,
        Expr::Match(choice) => span_of(&choice.match_token).start,
        Expr::Paren(paren) => paren.paren_token.span.open().byte_range().start,
        Expr::Unary(unary) => span_of(&unary.op).start,
        Expr::Struct(literal) if literal.qself.is_none() => span_of(&literal.path).start,
        other => {
            let is_outer = |attribute: &&Attribute| matches!(attribute.style, syn::AttrStyle::Outer);
            // Each attribute is a `#` and a group.
            let skipped = 2 * attributes_of(other).iter().filter(is_outer).count();
            let first = quote::ToTokens::to_token_stream(other).into_iter().nth(skipped);
            first.map_or(0, |token| token.span().byte_range().start)
        }
    }
}

fn end_of(expr: &Expr) -> usize {
    let brackets = match expr {
        Expr::Assign(assign) => return end_of(&assign.right),
        Expr::Binary(binary) => return end_of(&binary.right),
        Expr::Closure(closure) => return end_of(&closure.body),
        Expr::Unary(unary) => return end_of(&unary.expr),
        Expr::Try(question) => return span_of(&question.question_token).end,
        Expr::If(syn::ExprIf { else_branch: Some((_, other)), .. }) => return end_of(other),
        Expr::If(branch) => branch.then_branch.brace_token.span,
        Expr::Block(block) => block.block.brace_token.span,
        Expr::Call(call) => call.paren_token.span,
        Expr::Match(choice) => choice.brace_token.span,
        Expr::MethodCall(call) => call.paren_token.span,
        Expr::Paren(paren) => paren.paren_token.span,
        other => return span_of(other).end,
    };
    brackets.close().byte_range().end
}

/// Returns the byte range of a statement, including its attributes and its semicolon.
pub fn statement_range(statement: &Stmt) -> Range<usize> {
    match statement {
        Stmt::Expr(expr, semicolon) if statement_attributes(expr).is_empty() => {
            start_of(expr)..semicolon.map_or_else(|| end_of(expr), |semicolon| span_of(&semicolon).end)
        }
        other => span_of(other),
    }
}

/// Returns the range from a block's first statement to its last. This skips inner attributes, since no code may be
/// inserted before them.
pub fn inside_of(block: &Block) -> Range<usize> {
    let close = block.brace_token.span.close().byte_range().start;
    match (block.stmts.first(), block.stmts.last()) {
        (Some(first), Some(last)) => statement_range(first).start..statement_range(last).end,
        _ => close..close,
    }
}

/// Returns the attributes of an expression statement. syn attaches those of `a = b;` to `a`.
pub fn statement_attributes(expr: &Expr) -> &[Attribute] {
    match expr {
        Expr::Assign(syn::ExprAssign { left, attrs, .. })
        | Expr::Binary(syn::ExprBinary { left, attrs, .. })
        | Expr::Cast(syn::ExprCast { expr: left, attrs, .. })
            if attrs.is_empty() =>
        {
            statement_attributes(left)
        }
        other => attributes_of(other),
    }
}

pub fn attributes_of(expr: &Expr) -> &[Attribute] {
    macro_rules! attributes {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    attributes!(
        Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop If Index Let Lit
        Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary Unsafe While
    )
}

/// Returns the precedence of a binary operator, where higher binds tighter, or `None` for an assignment.
pub fn precedence(operator: &str) -> Option<u8> {
    const LEVELS: [&[&str]; 9] = [
        &["||"],
        &["&&"],
        &["==", "!=", "<", "<=", ">", ">="],
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    (0..).zip(LEVELS).find(|(_, level)| level.contains(&operator)).map(|(height, _)| height)
}

pub fn spelling_of(operator: &BinOp) -> String {
    quote::ToTokens::to_token_stream(operator).to_string()
}

/// Returns whether the condition has a `let`, alone or in an `&&` chain.
pub fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => binds(&chain.right) || binds(&chain.left),
        _ => false,
    }
}

/// Returns whether `expr` consists of literals and capitalised names, so that the compiler may know its value.
pub fn looks_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Path(path) => last_name(&path.path).starts_with(char::is_uppercase),
        Expr::Binary(binary) => looks_constant(&binary.right) && looks_constant(&binary.left),
        Expr::Call(call) => looks_constant(&call.func) && call.args.iter().all(looks_constant),
        Expr::Struct(literal) => literal.fields.iter().all(|field| looks_constant(&field.expr)),
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(looks_constant)
        }
        Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Repeat(syn::ExprRepeat { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => looks_constant(expr),
        _ => false,
    }
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// Returns the last name in the path of a type, if the type is a path.
pub fn type_name(ty: &syn::Type) -> Option<String> {
    if let syn::Type::Path(named) = ty { Some(last_name(&named.path)) } else { None }
}

/// Returns the name of the function or the method that the expression calls.
pub fn callee_of(expr: &Expr) -> Option<String> {
    match expr {
        Expr::MethodCall(call) => Some(call.method.to_string()),
        Expr::Call(call) => {
            if let Expr::Path(function) = &*call.func {
                Some(last_name(&function.path))
            } else {
                None
            }
        }
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    Return,
    Panic,
    Break,
    Continue,
}

/// Returns how the expression exits early, if it does so on every path.
pub fn leaving(expr: &Expr) -> Option<Leaving> {
    match expr {
        Expr::Return(_) => Some(Leaving::Return),
        Expr::Break(_) => Some(Leaving::Break),
        Expr::Continue(_) => Some(Leaving::Continue),
        Expr::Macro(call) => macro_leaving(&call.mac),
        Expr::Block(block) => block_leaving(&block.block),
        Expr::If(branch) => block_leaving(&branch.then_branch).and(leaving(&branch.else_branch.as_ref()?.1)),
        Expr::Match(choice) => choice.arms.iter().try_fold(None, |_, arm| leaving(&arm.body).map(Some))?,
        _ => None,
    }
}

pub fn block_leaving(block: &Block) -> Option<Leaving> {
    match block.stmts.last()? {
        Stmt::Expr(expr, _) => leaving(expr),
        Stmt::Macro(statement) => macro_leaving(&statement.mac),
        _ => None,
    }
}

pub fn macro_leaving(call: &syn::Macro) -> Option<Leaving> {
    match macros::name(call).as_str() {
        "panic" | "unreachable" | "todo" | "unimplemented" => Some(Leaving::Panic),
        "bail" => Some(Leaving::Return),
        _ => None,
    }
}

/// The facts about a function's statements that matter when its body is replaced or copied.
#[derive(Default)]
pub struct Exits {
    /// The operand of each `return`.
    pub returned: Vec<Range<usize>>,
    pub has_question_mark: bool,
    pub has_impl: bool,
}

impl Exits {
    pub fn of(block: &Block) -> Self {
        let mut search = ImplSearch(false);
        search.visit_block(block);
        let mut exits = Self { has_impl: search.0, ..Self::default() };
        exits.visit_block(block);
        exits
    }
}

impl<'ast> Visit<'ast> for Exits {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => return,
            Expr::Return(exit) => self.returned.extend(exit.expr.as_deref().map(range_of)),
            Expr::Try(_) => self.has_question_mark = true,
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &'ast syn::Item) {}
}

/// Finds an `impl` at any depth, since one inside a closure or a constant applies to the whole crate too.
struct ImplSearch(bool);

impl Visit<'_> for ImplSearch {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Impl(_) | syn::Item::Mod(_) => self.0 = true,
            _ => visit::visit_item(self, item),
        }
    }
}

/// Returns the identifier, if the expression is a single identifier.
pub fn name_of(expr: &Expr) -> Option<String> {
    if let Expr::Path(path) = expr { path.path.get_ident().map(ToString::to_string) } else { None }
}

/// Returns whether the return type contains an `impl Trait`, whose real type the function's body decides.
pub fn is_opaque(output: &syn::ReturnType) -> bool {
    ImplTraits::of(output) > 0
}

/// Returns `T` if the return type is `impl Iterator<Item = T>`, with no bound that the runtime's `Either` lacks.
pub fn item_of_a_plain_iterator(output: &syn::ReturnType) -> Option<&syn::Type> {
    const ITERATORS: [&str; 4] = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator", "FusedIterator"];
    const OTHERS: [&str; 5] = ["Clone", "Debug", "Send", "Sync", "Unpin"];
    let syn::ReturnType::Type(_, ty) = output else { return None };
    let syn::Type::ImplTrait(opaque) = &**ty else { return None };
    let traits = opaque.bounds.iter().filter_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound) => bound.path.segments.last(),
        _ => None,
    });
    let is_among = |names: &[&str], name: &syn::Ident| names.iter().any(|known| name == known);
    let is_plain = ImplTraits::of(output) == 1
        && traits.clone().all(|it| is_among(&ITERATORS, &it.ident) || is_among(&OTHERS, &it.ident));
    traits.into_iter().find_map(item_type).filter(|_| is_plain)
}

/// Returns `T` for a bound such as `Iterator<Item = T>`.
pub fn item_type(bound: &syn::PathSegment) -> Option<&syn::Type> {
    let syn::PathArguments::AngleBracketed(bracketed) = &bound.arguments else { return None };
    match bracketed.args.first()? {
        syn::GenericArgument::AssocType(item) if item.ident == "Item" => Some(&item.ty),
        _ => None,
    }
}

struct ImplTraits(usize);

impl ImplTraits {
    fn of(output: &syn::ReturnType) -> usize {
        let mut count = Self(0);
        count.visit_return_type(output);
        count.0
    }
}

impl Visit<'_> for ImplTraits {
    fn visit_type_impl_trait(&mut self, ty: &syn::TypeImplTrait) {
        self.0 += 1;
        visit::visit_type_impl_trait(self, ty);
    }
}

pub fn is_pub(visibility: &syn::Visibility) -> bool {
    matches!(visibility, syn::Visibility::Public(_))
}

/// Returns whether the pattern is `_` or a plain variable. A name in upper case is taken for a constant or a variant.
pub fn catches_all(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Ident(it) => it.subpat.is_none() && !it.ident.to_string().starts_with(char::is_uppercase),
        other => matches!(other, syn::Pat::Wild(_)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impl_is_found_at_any_depth_and_an_exit_only_outside_closures_and_items() {
        let exits = |code| Exits::of(&syn::parse_str(code).unwrap());
        for code in ["{ impl A {} }", "{ const _: () = { impl A {} }; }", "{ || { impl A {} }; }"] {
            assert!(exits(code).has_impl, "{code}");
        }
        let nested = exits("{ fn inner() { return 1; } || a?; }");
        assert!(!nested.has_impl && !nested.has_question_mark && nested.returned.is_empty());
    }
}
