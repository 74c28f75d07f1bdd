//! Walks inside a body: offers each node to the operators, and notes every branch on the way to it.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt};

use super::cases::Case;
use super::endless::mark_endless;
use super::exact::Typing;
use super::model::{Arm, ArmForm, Call, ProbeKind};
use super::operators::{
    Loop, Parent, Role, Use, changes_to, deleted_arm, deleted_statement, forced_condition, forced_guard, narrowed_arm,
};
use super::syntax::*;
use super::walker::Walker;
use crate::source::SkipReason;
use crate::source::attributes::Exemptions;

/// An array or a macro call with more items than this counts as a table of data.
pub const LONGEST_LIST: usize = 8;

impl Walker<'_> {
    /// Walks a block. `may_fall_through` says that the block still compiles if it neither has a value nor exits early.
    pub fn block(&mut self, statements: &[Stmt], may_fall_through: bool) {
        self.in_new_scope(|walker| walker.statements_of_block(statements, may_fall_through));
    }

    fn statements_of_block(&mut self, statements: &[Stmt], may_fall_through: bool) {
        let outer_block = self.scope().block;
        let mut leaver: Option<Range<usize>> = None;
        let is_inside_an_expression = matches!(&self.scope().parents[..], [.., outer, Parent { role: Role::Block, .. }] if outer.role != Role::Scope);
        let declares = statements.iter().any(|statement| matches!(statement, Stmt::Local(_) | Stmt::Macro(_)));
        for (at, statement) in statements.iter().enumerate() {
            let is_tail = at + 1 == statements.len() && matches!(statement, Stmt::Expr(_, None));
            let role = if is_tail && (declares || is_inside_an_expression) { Role::Tail } else { Role::Scope };
            if let (Stmt::Expr(unused, _), false) = (statement, is_tail) {
                self.scope().context.expect_type(unused);
                self.scope().usage.note(unused, Use::Statement);
            }
            let range = statement_range(statement);
            if let Some(leaver) = leaver.take().filter(|_| !self.scope().in_constant) {
                self.scope().block = self.add_probe(leaver, ProbeKind::After { next: range.start });
            }
            let exits = self.scope().exits;
            self.statement(range.clone(), |walker| {
                walker.inside(range.clone(), role, |walker| walker.one_statement(statement, may_fall_through));
            });
            leaver = (self.scope().exits > exits).then_some(range);
        }
        self.scope().block = outer_block;
    }

    fn one_statement(&mut self, statement: &Stmt, may_fall_through: bool) {
        let attributes = match statement {
            Stmt::Item(item) => {
                self.scope().context.defines_a_macro |= matches!(item, syn::Item::Macro(_));
                return self.visit_item(item);
            }
            Stmt::Local(local) => &local.attrs[..],
            Stmt::Macro(call) => &call.attrs,
            Stmt::Expr(expr, _) => statement_attributes(expr),
        };
        self.under(attributes, |walker| {
            let skipped = if let Stmt::Expr(expr, _) = statement { walker.in_a_skipped_call(expr) } else { None };
            walker.with_exemptions(skipped.unwrap_or(walker.exemptions.clone()), |walker| {
                walker.offer(|around| deleted_statement(statement, may_fall_through, around))
            });
            match statement {
                Stmt::Local(local) => walker.local(local),
                Stmt::Macro(call) => {
                    walker.macro_call(&call.mac);
                    walker.declare_for_macro(&call.mac);
                }
                Stmt::Expr(expr, _) => walker.expression(expr),
                Stmt::Item(_) => {}
            }
        });
    }

    fn local(&mut self, local: &syn::Local) {
        let file = self.file;
        self.scope().locals.declare(local, file);
        self.visit_pat(&local.pat);
        let Some(init) = &local.init else { return self.declare(&local.pat, Typing::Inferred) };
        let (pattern, is_typed) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Typing::of_declared(&typed.ty) == Typing::FIXED),
            pattern => (pattern, false),
        };
        if let Pat::Type(typed) = &local.pat
            && is_typed
        {
            self.scope().usage.note(&init.expr, Use::Declared(typed.ty.clone()));
            self.scope().context.expect_type(&init.expr);
        }
        match pattern {
            Pat::Ident(syn::PatIdent { by_ref: None, .. }) => self.expression(&init.expr),
            _ => self.inside(range_of(&init.expr), Role::Place, |walker| walker.expression(&init.expr)),
        }
        let typing = if is_typed { Typing::FIXED } else { self.typing_of(&init.expr) };
        if let Some((_, otherwise)) = &init.diverge {
            let decider = span_of(&local.pat).start..range_of(&init.expr).end;
            let [matches, fails] = Case::matches(&range_of(&init.expr), &span_of(&local.pat));
            let cases = [fails, matches];
            self.arm_with(Some(span_of(&local.let_token).start), decider, cases, otherwise);
        }
        self.declare(&local.pat, typing);
    }

    pub fn expression(&mut self, expr: &Expr) {
        let attributes = attributes_of(expr);
        self.under(attributes, |walker| {
            let mut exemptions = None;
            if !attributes.is_empty()
                && matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Match(_) | Expr::Struct(_))
            {
                exemptions = Some(walker.exemptions.under_item(attributes));
            }
            match walker.in_a_skipped_call(expr).or(exemptions) {
                Some(exemptions) => walker.with_exemptions(exemptions, |walker| walker.bare_expression(expr)),
                None => walker.bare_expression(expr),
            }
        });
    }

    fn in_a_skipped_call(&self, expr: &Expr) -> Option<Exemptions> {
        let name = called_name(expr).filter(|name| self.options.skipped_calls.contains(name))?;
        Some(Exemptions { skipped: Some(SkipReason::InCallTo(name)), ..self.exemptions.clone() })
    }

    fn bare_expression(&mut self, expr: &Expr) {
        self.scope().usage.note_parts(expr);
        self.offer(|around| changes_to(expr, around));
        let range = range_of(expr);
        let role = role_of(expr, self.scope().in_constant);
        if role == Role::Table {
            self.note_table(range.clone());
        }
        self.inside(range.clone(), role, |walker| match expr {
            Expr::If(branch) => walker.branch(range, branch),
            Expr::Match(choice) => walker.choice(range, choice),
            Expr::While(turns) => walker.in_new_scope(|walker| {
                let keyword = span_of(&turns.while_token).start;
                // Forcing the condition to true makes nearly every loop a runaway, which is slow and reveals no gap.
                walker.condition(keyword, &turns.cond, &[false]);
                let first = walker.catalog.mutants.len();
                let kind = if binds(&turns.cond) { Loop::OverItems } else { Loop::While };
                walker.loop_body((kind, keyword), range_of(&turns.cond), cases_of(&turns.cond), &turns.body);
                let body = walker.scope().body;
                if !walker.catalog.bodies[body].is_function || walker.catalog.bodies[body].const_token.is_some() {
                    mark_endless(turns, walker.file, &mut walker.catalog.mutants.raw[first..]);
                }
            }),
            Expr::Let(test) => {
                visit::visit_expr(walker, expr);
                let typing = walker.typing_of(&test.expr);
                walker.declare(&test.pat, typing);
            }
            Expr::Async(block) => walker.capturing(range.start, |walker| walker.visit_block(&block.block)),
            Expr::ForLoop(turns) => walker.in_new_scope(|walker| {
                walker.expression(&turns.expr);
                let typing = walker.typing_of(&turns.expr);
                walker.declare(&turns.pat, typing);
                let cases = Case::both_ways(|holds| Case::HasItem(range_of(&turns.expr), holds));
                walker.loop_body(
                    (Loop::OverItems, span_of(&turns.for_token).start),
                    range_of(&turns.expr),
                    cases,
                    &turns.body,
                );
            }),
            Expr::Loop(turns) => {
                let keyword = span_of(&turns.loop_token);
                let cases = Case::both_ways(Case::LoopIsEntered);
                walker.loop_body((Loop::Other, keyword.start), keyword, cases, &turns.body);
            }
            Expr::Binary(node) if matches!(node.op, BinOp::And(_) | BinOp::Or(_)) => walker.short_circuit(node),
            Expr::Closure(closure) => walker.capturing(range.start, |walker| {
                let typing = walker.scope().context.closure_inputs.remove(&range.start).unwrap_or(Typing::Inferred);
                closure.inputs.iter().for_each(|input| walker.declare(input, typing.clone()));
                closure.inputs.iter().for_each(|input| walker.visit_pat(input));
                let header = span_of(&closure.inputs_begin).start..span_of(&closure.inputs_end).end;
                let cases = Case::both_ways(Case::ClosureIsCalled);
                let exits = walker.scope().exits;
                walker.arm_with(None, header, cases, &closure.body);
                walker.scope().exits = exits;
            }),
            Expr::Try(question) => {
                walker.expression(&question.expr);
                walker.scope().exits += 1;
                if !walker.scope().in_constant {
                    walker.add_probe(range_of(&question.expr), ProbeKind::Try);
                }
            }
            Expr::Repeat(repeat) => {
                walker.expression(&repeat.expr);
                walker.at_compile_time(Role::Type, |walker| walker.expression(&repeat.len));
            }
            Expr::Const(block) => {
                walker.catalog.has_generic_constants |= walker.is_generic;
                walker.at_compile_time(Role::Other, |walker| walker.visit_block(&block.block))
            }
            other => {
                walker.note_call(other);
                walker.note_closure_arguments(other);
                let context = &mut walker.scope().context;
                if let (Expr::Return(syn::ExprReturn { expr: Some(value), .. }), true) =
                    (other, context.has_a_return_type())
                {
                    context.expect_type(value);
                }
                walker.scope().exits +=
                    usize::from(matches!(other, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_)));
                visit::visit_expr(walker, other);
            }
        });
    }

    fn branch(&mut self, whole: Range<usize>, branch: &syn::ExprIf) {
        let (keyword, decider) = (whole.start, range_of(&branch.cond));
        let [holds, fails] = cases_of(&branch.cond);
        let then = arm(Some(keyword), decider.clone(), [holds.clone(), fails.clone()], ArmForm::Block);
        let then = Arm { leaves: block_leaving(&branch.then_branch), ..then };
        let may_fall_through = ends_without_else(branch);
        self.in_new_scope(|walker| {
            walker.condition(keyword, &branch.cond, &[true, false]);
            walker.arm(inside_of(&branch.then_branch), then, |walker| {
                walker.block(&branch.then_branch.stmts, may_fall_through)
            });
        });
        match &branch.else_branch {
            None => self.arm(whole, arm(Some(keyword), decider, [fails, holds], ArmForm::MissingElse), |_| {}),
            Some((word, other)) => self.statement(span_of(word).start..whole.end, |walker| {
                walker.arm_with(Some(keyword), decider, [fails, holds], other);
            }),
        }
    }

    fn choice(&mut self, whole: Range<usize>, choice: &syn::ExprMatch) {
        self.expression(&choice.expr);
        let (decider, typing) = (range_of(&choice.expr), self.typing_of(&choice.expr));
        for branch in &choice.arms {
            let head = span_of(&branch.pat);
            let walk = |walker: &mut Self| {
                walker.offer(|around| deleted_arm(&whole, choice, branch, &typing, around));
                walker.offer(|_| narrowed_arm(&whole, choice, branch));
                walker.declare(&branch.pat, typing.clone());
                if let Pat::Guard(guarded) = &branch.pat {
                    walker.inside(range_of(&guarded.guard), Role::Scope, |walker| {
                        walker.offer(|around| forced_guard(&guarded.guard, around));
                        let cases = Case::matches(&decider, &span_of(&guarded.pat));
                        let guard = arm(Some(whole.start), decider.clone(), cases, ArmForm::Operand);
                        walker.arm(range_of(&guarded.guard), guard, |walker| walker.expression(&guarded.guard));
                    });
                }
                let cases = match catches_all(&branch.pat) {
                    true => Case::both_ways(|holds| Case::MatchesEarlierArm(decider.clone(), !holds)),
                    false => Case::matches(&decider, &head),
                };
                walker.arm_with(Some(whole.start), decider.clone(), cases, &branch.body);
            };
            self.statement(head.start..range_of(&branch.body).end, |walker| {
                walker.in_new_scope(|walker| walker.under(&branch.attrs, walk))
            });
        }
    }

    fn condition(&mut self, keyword: usize, condition: &Expr, forced: &[bool]) {
        let outer = self.scope().keyword.replace(keyword);
        self.inside(range_of(condition), Role::Scope, |walker| {
            walker.offer(|around| forced_condition(condition, forced, around));
            walker.expression(condition);
        });
        self.scope().keyword = outer;
    }

    fn short_circuit(&mut self, node: &syn::ExprBinary) {
        self.expression(&node.left);
        let mut cases = cases_of(&node.left);
        if matches!(node.op, BinOp::Or(_)) {
            cases.reverse();
        }
        let right = arm(self.scope().keyword, range_of(&node.left), cases, ArmForm::Operand);
        self.arm(range_of(&node.right), right, |walker| walker.expression(&node.right));
    }

    fn loop_body(&mut self, (kind, keyword): (Loop, usize), decider: Range<usize>, cases: [Case; 2], body: &Block) {
        let turn = arm(Some(keyword), decider, cases, ArmForm::LoopBody);
        self.scope().context.expect_type_of_block(body);
        self.scope().loops += 1;
        let outer = std::mem::replace(&mut self.scope().usage.innermost_loop, kind);
        self.arm(inside_of(body), turn, |walker| walker.block(&body.stmts, true));
        self.scope().usage.innermost_loop = outer;
        self.scope().loops -= 1;
    }

    /// Walks an arm whose content is one expression, which may be a block.
    pub fn arm_with(&mut self, keyword: Option<usize>, decider: Range<usize>, cases: [Case; 2], content: &Expr) {
        let (range, form) = match content {
            Expr::Block(block) if block.label.is_none() => (inside_of(&block.block), ArmForm::Block),
            other => (range_of(other), ArmForm::Expression),
        };
        let arm = Arm { leaves: leaving(content).filter(|_| keyword.is_some()), ..arm(keyword, decider, cases, form) };
        self.arm(range, arm, |walker| {
            let whole = range_of(content);
            walker.statement(whole.clone(), |walker| {
                walker.inside(whole, Role::Scope, |walker| walker.expression(content))
            });
        });
    }

    pub fn arm(&mut self, range: Range<usize>, arm: Arm, walk: impl FnOnce(&mut Self)) {
        let outer_block = self.scope().block;
        if !self.scope().in_constant {
            self.scope().block = self.add_probe(range, ProbeKind::Arm(arm));
        }
        walk(self);
        self.scope().block = outer_block;
    }

    fn note_call(&mut self, expr: &Expr) {
        let (name, owner, range) = match expr {
            Expr::MethodCall(call) => (call.method.to_string(), None, span_of(&call.method)),
            Expr::Call(syn::ExprCall { func, .. }) => match &**func {
                Expr::Path(function) => {
                    let owner = function.path.segments.iter().rev().nth(1).map(|segment| segment.ident.to_string());
                    (last_name(&function.path), owner, range_of(func))
                }
                _ => return,
            },
            _ => return,
        };
        let (block, in_constant) = (self.scope().block, self.scope().in_constant);
        self.catalog.calls.push(Call { name, owner, block, range, in_constant });
    }

    pub fn inside(&mut self, range: Range<usize>, role: Role, walk: impl FnOnce(&mut Self)) {
        self.scope().parents.push(Parent { range, role });
        walk(self);
        self.scope().parents.pop();
    }

    pub fn at_compile_time(&mut self, role: Role, walk: impl FnOnce(&mut Self)) {
        let Some(scope) = &mut self.scope else { return walk(self) };
        let outside = std::mem::replace(&mut scope.in_constant, true);
        self.inside(0..0, role, walk);
        self.scope().in_constant = outside;
    }
}

pub fn arm(keyword: Option<usize>, decider: Range<usize>, [taken_when, passed_when]: [Case; 2], form: ArmForm) -> Arm {
    Arm { keyword, decider, taken_when, passed_when, leaves: None, form }
}

/// Returns the case in which a condition holds, then the one in which it does not.
fn cases_of(condition: &Expr) -> [Case; 2] {
    match condition {
        Expr::Let(test) => Case::matches(&range_of(&test.expr), &span_of(&test.pat)),
        other => Case::both_ways(|value| Case::Is(range_of(other), value)),
    }
}

fn role_of(expr: &Expr, in_constant: bool) -> Role {
    match expr {
        Expr::Binary(node) => match precedence(&spelling_of(&node.op)) {
            Some(precedence) => Role::Binary { precedence, binds: binds(expr) },
            None => Role::Other,
        },
        Expr::Cast(_) => Role::Cast,
        Expr::Paren(_) | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_) | syn::UnOp::Not(_), .. }) => Role::Sign,
        Expr::Reference(to) if to.mutability.is_none() && looks_constant(&to.expr) => Role::Promotion,
        Expr::Index(_) => Role::Index,
        Expr::Array(array) if in_constant || array.elems.len() > LONGEST_LIST => Role::Table,
        Expr::MethodCall(_) => Role::Method,
        Expr::Field(_) | Expr::Reference(_) | Expr::RawAddr(_) | Expr::Match(_) | Expr::Let(_) => Role::Place,
        Expr::Block(_) | Expr::Unsafe(_) => Role::Block,
        _ => Role::Other,
    }
}

fn ends_without_else(branch: &syn::ExprIf) -> bool {
    branch.else_branch.as_ref().is_none_or(|(_, other)| matches!(&**other, Expr::If(next) if ends_without_else(next)))
}

fn called_name(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => called_name(expr),
        other => callee_of(other),
    }
}
