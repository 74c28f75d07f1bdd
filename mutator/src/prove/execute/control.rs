//! Blocks, branches, returns and closures. Both sides of a branch are run, and their states are merged.

use syn::visit::Visit;

use super::trace::{Guard, Source, range_of};
use super::variables::{Depth, Home};
use super::{Machine, State, Step, Stop, Value};
use crate::prove::names::{Ty, spelled};
use crate::prove::patch::words;
use crate::prove::terms::{FALSE, TRUE, Term};

/// The function or closure that a `return` leaves.
#[derive(Default)]
pub(super) struct Frame {
    pub position: usize,
    pub returns: Ty,
    pub depth: Depth,
}

impl Machine<'_> {
    pub(super) fn block(&mut self, block: &syn::Block, wanted: &Ty) -> Step<Value> {
        let (depth, outer) = (self.scope_depth(), self.temporaries.take());
        let value = self.statements(block, wanted)?;
        // The edition decides whether the last expression's temporaries die here or with the enclosing statement.
        self.drop_pending_temporaries()?;
        self.temporaries = self.temporaries.or(outer);
        self.close_scope(depth)?;
        Ok(value)
    }

    pub(super) fn drop_pending_temporaries(&mut self) -> Step<()> {
        self.temporaries.map_or(Ok(()), |position| self.drops("early temporaries", position))
    }

    pub(super) fn statements(&mut self, block: &syn::Block, wanted: &Ty) -> Step<Value> {
        let (replaced, new) = self.patch.and_then(|patch| patch.statements_for(block)).unwrap_or((0..0, &[]));
        self.has_run_patch |= !replaced.is_empty();
        let (before, after) = (&block.stmts[..replaced.start], &block.stmts[replaced.end..]);
        let all = before.iter().chain(new).chain(after);
        let count = before.len() + new.len() + after.len();
        for (index, statement) in all.enumerate() {
            let wanted = (index + 1 == count).then_some(wanted);
            self.watch_statement(statement);
            let value = match (before.len()..before.len() + new.len()).contains(&index) {
                true => self.patched(|this| this.statement(statement, wanted))?,
                false => self.statement(statement, wanted)?,
            };
            if let Some(value) = value {
                return Ok(value);
            }
        }
        Ok(if self.state.path == FALSE { Value::Never } else { Value::unit() })
    }

    /// `wanted` is given for the last statement of a block, which may be its value.
    fn statement(&mut self, statement: &syn::Stmt, wanted: Option<&Ty>) -> Step<Option<Value>> {
        match (statement, wanted) {
            (syn::Stmt::Expr(expr, None), Some(wanted)) => return self.expr(expr, wanted).map(Some),
            (syn::Stmt::Macro(it), Some(_)) if it.semi_token.is_none() => return self.macro_call(&it.mac).map(Some),
            (syn::Stmt::Expr(expr, _), _) => drop(self.with_temporaries(|this| this.expr(expr, &Ty::Unknown))?),
            (syn::Stmt::Local(local), _) => self.with_temporaries(|this| this.let_statement(local))?,
            (syn::Stmt::Macro(it), _) => self.with_temporaries(|this| this.macro_statement(&it.mac))?,
            (syn::Stmt::Item(_), _) => {}
        }
        Ok(None)
    }

    /// `source` gives the text of the test, for the sentence of a proof.
    pub(super) fn branch(
        &mut self,
        test: Term,
        source: impl FnOnce() -> Option<Source>,
        yes: impl FnOnce(&mut Self) -> Step<Value>,
        no: impl FnOnce(&mut Self) -> Step<Value>,
    ) -> Step<Value> {
        let source = if self.trace.is_some() && !self.in_patch { source() } else { None };
        let before = self.state.clone();
        self.assume(test, true, source.clone());
        let yes = yes(self)?;
        let taken = std::mem::replace(&mut self.state, before);
        self.assume(test, false, source);
        let no = no(self)?;
        Ok(self.join(test, taken, &yes, &no))
    }

    pub(super) fn assume(&mut self, test: Term, holds: bool, source: Option<Source>) {
        let term = if holds { test } else { self.terms.not(test) };
        self.state.path = self.terms.and(self.state.path, term);
        self.state.guards.extend(source.map(|source| Guard { term, holds, source }));
    }

    /// Merges another path into the current one. `test` holds on the other path and fails on this one.
    pub(super) fn join(&mut self, test: Term, mut other: State, others: &Value, ours: &Value) -> Value {
        let test = match (other.path, self.state.path) {
            (FALSE, _) => FALSE,
            (_, FALSE) => TRUE,
            _ => test,
        };
        for (index, theirs) in other.slots.iter().enumerate() {
            match self.state.slots.get(index) {
                Some(slot) if slot == theirs => {}
                Some(slot) => self.state.slots[index] = self.merge(test, theirs, &slot.clone()),
                None => self.state.slots.push(theirs.clone()),
            }
        }
        match (other.path, self.state.path) {
            (FALSE, _) => {}
            (_, FALSE) => std::mem::swap(&mut self.state.guards, &mut other.guards),
            _ => self.state.guards.retain(|guard| other.guards.contains(guard)),
        }
        self.state.world = self.terms.choose(test, other.world, self.state.world);
        self.state.path = self.terms.or(other.path, self.state.path);
        self.merge(test, others, ours)
    }

    /// The temporaries of a `let` in a condition outlive the test. Those of any other condition do not.
    pub(super) fn condition(&mut self, expr: &syn::Expr) -> Step<Term> {
        let test = |this: &mut Self| {
            let value = this.expr(expr, &Ty::BOOL)?;
            match this.coerce(value, &Ty::BOOL)? {
                Value::Scalar(term, _) => Ok(term),
                _ => Ok(FALSE),
            }
        };
        if holds_let(expr) { test(self) } else { self.with_temporaries(test) }
    }

    pub(super) fn let_condition(&mut self, expr: &syn::ExprLet) -> Step<Value> {
        let place = self.place(&expr.expr)?;
        let (matches, bindings) = self.pattern(&expr.pat, &place)?;
        self.branch(matches, || None, |this| this.bind(bindings).map(|()| Value::Never), |_| Ok(Value::Never))?;
        Ok(Value::bool(matches))
    }

    pub(super) fn if_else(&mut self, expr: &syn::ExprIf, wanted: &Ty) -> Step<Value> {
        let (depth, position) = (self.scope_depth(), self.at(expr.if_token.span));
        let test = self.condition(&expr.cond)?;
        let test = self.align("test", position, test);
        let then = |this: &mut Self| {
            let value = this.with_temporaries(|this| this.block(&expr.then_branch, wanted))?;
            this.close_scope(depth).map(|()| value)
        };
        let otherwise = |this: &mut Self| {
            this.forget_since(depth);
            if holds_let(&expr.cond) {
                this.drop_pending_temporaries()?;
            }
            match &expr.else_branch {
                Some((_, otherwise)) => this.with_temporaries(|this| this.expr(otherwise, wanted)),
                None => Ok(Value::unit()),
            }
        };
        let value = self.branch(test, || Some(Source::test(&expr.cond)), then, otherwise)?;
        Ok(self.align_value(position, value))
    }

    pub(super) fn match_arms(&mut self, expr: &syn::ExprMatch, wanted: &Ty) -> Step<Value> {
        let (place, mut arms) = (self.place(&expr.expr)?, Vec::new());
        for arm in &expr.arms {
            let depth = self.scope_depth();
            let test = self.arm_test(&arm.pat, &place)?;
            let source = (self.trace.is_some() && !self.in_patch).then(|| Source::pattern(&arm.pat));
            let rest = self.state.clone();
            self.assume(test, true, source.clone());
            let value = self.with_temporaries(|this| this.expr(&arm.body, wanted))?;
            self.close_scope(depth)?;
            arms.push((test, std::mem::replace(&mut self.state, rest), value));
            self.forget_since(depth);
            self.assume(test, false, source);
        }
        self.panic_if(TRUE, "cannot happen");
        let merge = |rest, (test, state, value)| self.join(test, state, &value, &rest);
        Ok(arms.into_iter().rev().fold(Value::Never, merge))
    }

    /// When an arm is taken. Its bindings are left in scope.
    pub(super) fn arm_test(&mut self, pattern: &syn::Pat, place: &super::places::Place) -> Step<Term> {
        let (pattern, guard) = match pattern {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(guarded)),
            pattern => (pattern, None),
        };
        let (matches, bindings) = self.pattern(pattern, place)?;
        let check = |this: &mut Self| {
            this.bind(bindings)?;
            let Some(guarded) = guard else { return Ok(Value::bool(TRUE)) };
            let slots = this.state.slots.clone();
            let test = this.condition(&guarded.guard)?;
            // With `|` in the pattern a guard can run more than once.
            if slots != this.state.slots {
                return Err(Stop::GaveUp);
            }
            Ok(Value::bool(this.align("test", this.at(guarded.if_token.span), test)))
        };
        match self.branch(matches, || Some(Source::pattern(pattern)), check, |_| Ok(Value::bool(FALSE)))? {
            Value::Scalar(test, _) => Ok(test),
            _ => Err(Stop::GaveUp),
        }
    }

    pub(super) fn leave(&mut self, value: Value) -> Step<()> {
        let value = self.coerce(value, &self.frame.returns.clone())?;
        let label = self.terms.label("return", self.frame.position);
        self.end_if(TRUE, label, value);
        Ok(())
    }

    /// `value?`
    pub(super) fn propagate(&mut self, expr: &syn::ExprTry) -> Step<Value> {
        let (value, position) = (self.expr(&expr.expr, &Ty::Unknown)?, self.at(expr.question_token.span));
        let (goes_on, content) = match &value {
            Value::Option(tag, content) | Value::Result(tag, content, _) => (*tag, (**content).clone()),
            _ => {
                let outcome = self.event("try", position, vec![value.clone()], &Ty::Option(Ty::Unknown.into()))?;
                let Value::Option(tag, content) = outcome else { return Err(Stop::GaveUp) };
                (tag, (*content).clone())
            }
        };
        let give_back = |this: &mut Self| {
            let residual = match (&value, this.frame.returns.clone()) {
                (Value::Option(..), Ty::Option(_)) => Value::Option(FALSE, Value::Never.into()),
                (_, returns) => {
                    this.with_temporaries(|this| this.event("residual", position, vec![value], &returns))?
                }
            };
            this.leave(residual).map(|()| Value::Never)
        };
        self.branch(goes_on, || None, |_| Ok(content), give_back)
    }

    /// A closure or an `async` block. Its body is checked on a side path, as a function that anyone may call.
    pub(super) fn deferred(
        &mut self,
        expr: &syn::Expr,
        position: usize,
        returns: Ty,
        body: impl FnOnce(&mut Self, Term) -> Step<Value>,
    ) -> Step<Value> {
        let captures = self.captures(expr);
        let closure = self.event("closure", position, captures, &Ty::Unknown)?;
        let (handle, depth) = (self.seal(&closure), self.scope_depth());
        let (is_inside, outside) = (self.terms.tagged("inside", handle), self.state.clone());
        let test = self.terms.free(is_inside, 1);
        self.assume(test, true, None);
        self.state.world = is_inside;
        let frame = std::mem::replace(&mut self.frame, Frame { position, returns, depth });
        let (targets, temporaries) = (std::mem::take(&mut self.targets), self.temporaries.take());
        let value = body(self, is_inside)?;
        self.leave(value)?;
        self.forget_since(depth);
        (self.frame, self.targets, self.temporaries, self.state) = (frame, targets, temporaries, outside);
        self.assume(test, false, None);
        Ok(closure)
    }

    /// Each mention of a variable that is more than bits, since even one in dead code decides what is captured.
    fn captures(&mut self, expr: &syn::Expr) -> Vec<Value> {
        let mut mentions = Mentions::default();
        mentions.visit_expr(expr);
        if let Some(patch) = self
            .patch
            .filter(|patch| !self.in_patch && !patch.removed_names.is_empty() && patch.lies_within(&range_of(expr)))
        {
            mentions.0.retain(|name| !patch.removed_names.contains(&name.as_str()));
        }
        let is_bits = |local: &super::variables::Local| {
            matches!(local.ty, Ty::Scalar(_) | Ty::Pending(_)) && !matches!(local.home, Home::Memory)
        };
        let outer =
            |name: &String| self.locals.iter().rfind(|local| local.name == *name).filter(|local| !is_bits(local));
        let positions: Vec<usize> = mentions.0.iter().filter_map(outer).map(|local| local.position).collect();
        positions.into_iter().map(|position| Value::Opaque(self.terms.number(position), Ty::Inert)).collect()
    }
}

#[derive(Default)]
struct Mentions(Vec<String>);

impl Visit<'_> for Mentions {
    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        self.0.extend(path.path.get_ident().map(spelled));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.extend(words(&call.tokens.to_string()).map(str::to_owned));
    }
}

pub fn holds_let(condition: &syn::Expr) -> bool {
    match condition {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(it) if matches!(it.op, syn::BinOp::And(_)) => holds_let(&it.right) || holds_let(&it.left),
        _ => false,
    }
}
