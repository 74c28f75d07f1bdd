//! Sends each kind of expression to the code that models it.

use super::places::member_name;
use super::value::LITERAL_BITS;
use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Meaning, Scalar, Sequence, Space, Ty};

impl Machine<'_> {
    /// `wanted` is the type that the context demands, where that is certain.
    pub(super) fn expr(&mut self, expr: &syn::Expr, wanted: &Ty) -> Step<Value> {
        if let Some(replacement) = self.patch.and_then(|patch| patch.expression_for(expr)) {
            return self.patched(|this| this.expr(replacement, wanted));
        }
        self.nested(|this| match this.trace {
            Some(_) if !this.in_constant => this.watched(expr, |this| this.evaluate(expr, wanted)),
            _ => this.evaluate(expr, wanted),
        })
    }

    pub(super) fn each<'e>(&mut self, exprs: impl IntoIterator<Item = &'e syn::Expr>) -> Step<Vec<Value>> {
        exprs.into_iter().map(|expr| self.expr(expr, &Ty::Unknown)).collect()
    }

    fn evaluate(&mut self, expr: &syn::Expr, wanted: &Ty) -> Step<Value> {
        use syn::Expr;
        if let Expr::Paren(inner) = expr {
            return self.expr(&inner.expr, wanted);
        }
        if let Some(place) = self.as_place(expr)? {
            return self.take(&place);
        }
        match expr {
            Expr::Lit(it) => self.literal(&it.lit, wanted),
            Expr::Path(it) => self.path(it),
            Expr::Unary(it) => self.unary(it, wanted),
            Expr::Binary(it) => self.binary(it, wanted),
            Expr::Cast(it) => self.cast(it),
            Expr::Assign(it) => self.assign(it),
            Expr::Call(it) => self.call(it, wanted),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::If(it) => self.if_else(it, wanted),
            Expr::Let(it) => self.let_condition(it),
            Expr::Match(it) => self.match_arms(it, wanted),
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => self.labelled_block(label, block, wanted),
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block, wanted)
            }
            Expr::Loop(it) => self.plain_loop(it),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Break(it) => {
                let value = self.value_or_unit(it.expr.as_deref(), &Ty::Unknown)?;
                self.break_to(self.target(it.label.as_ref())?, self.at(it.break_token.span), value)
            }
            Expr::Continue(it) => {
                self.continue_at(self.target(it.label.as_ref())?);
                Ok(Value::Never)
            }
            Expr::Return(it) => {
                let value = self.value_or_unit(it.expr.as_deref(), &self.frame.returns.clone())?;
                self.leave(value).map(|()| Value::Never)
            }
            Expr::Try(it) => self.propagate(it),
            Expr::Closure(it) => self.closure(expr, it),
            Expr::Async(it) => {
                let body = |this: &mut Self, _| this.statements(&it.block, &Ty::Unknown);
                self.deferred(expr, self.at(it.async_token.span), Ty::Unknown, body)
            }
            Expr::Reference(it) => {
                let place = self.place(&it.expr)?;
                self.expose(place.variable.filter(|_| self.subject.body.may_use_pointers));
                if it.mutability.is_some() { self.borrow_uniquely(&place) } else { Ok(self.borrow(&place)) }
            }
            Expr::Tuple(it) => {
                let wanted_at = |index| if let Ty::Tuple(types) = wanted { types.get(index) } else { None };
                let parts = it.elems.iter().enumerate();
                let parts = parts.map(|(index, part)| self.expr(part, wanted_at(index).unwrap_or(&Ty::Unknown)));
                Ok(Value::Tuple(parts.collect::<Step<_>>()?))
            }
            other => self.construction(other),
        }
    }

    /// Expressions of which we know only that they evaluate their parts in order.
    fn construction(&mut self, expr: &syn::Expr) -> Step<Value> {
        use syn::Expr;
        let (kind, span, parts) = match expr {
            Expr::Struct(it) => return self.struct_literal(it),
            Expr::Array(it) => {
                let elements = self.each(&it.elems)?;
                let element = elements.iter().map(Value::ty).find(|ty| matches!(ty, Ty::Scalar(_))).unwrap_or_default();
                let ty = Ty::Sequence(Sequence::Array(Some(elements.len() as u64)), element.into());
                return self.event("array", self.at(it.bracket_token.span.open()), elements, &ty);
            }
            Expr::Repeat(it) => ("repeat", it.bracket_token.span.open(), self.each([&*it.expr])?),
            Expr::Await(it) => ("await", it.await_token.span, self.each([&*it.base])?),
            Expr::Const(it) => ("const", it.const_token.span, Vec::new()),
            Expr::Range(it) => {
                let ends = vec![
                    self.value_or_unit(it.start.as_deref(), &Ty::Unknown)?,
                    self.value_or_unit(it.end.as_deref(), &Ty::Unknown)?,
                ];
                match it.limits {
                    syn::RangeLimits::HalfOpen(dots) => ("..", dots.spans[0], ends),
                    syn::RangeLimits::Closed(dots) => ("..=", dots.spans[0], ends),
                }
            }
            Expr::RawAddr(it) => {
                let place = self.place(&it.expr)?;
                ("raw", it.and_token.span, vec![self.hand_over(&place)])
            }
            _ => return Err(Stop::GaveUp),
        };
        self.event(kind, self.at(span), parts, &Ty::Unknown)
    }

    fn struct_literal(&mut self, expr: &syn::ExprStruct) -> Step<Value> {
        let mut parts = Vec::new();
        for field in &expr.fields {
            parts.push(Value::Opaque(self.terms.word(&member_name(&field.member)), Ty::Inert));
            parts.push(self.expr(&field.expr, &Ty::Unknown)?);
        }
        parts.extend(self.each(expr.rest.as_deref())?);
        let ty = match self.names.resolve(&self.context, &expr.path, Space::Types) {
            Meaning::Item(id) | Meaning::Variant(id, _) if expr.qself.is_none() => self.names.declared(id),
            _ => Ty::Unknown,
        };
        let names = expr.fields.iter().map(|field| member_name(&field.member));
        let fields = names.zip(parts.iter().skip(1).step_by(2).cloned()).collect();
        let object = self.event("struct", self.at(expr.brace_token.span.open()), parts, &ty)?;
        self.remember_fields(&object, fields);
        Ok(object)
    }

    fn value_or_unit(&mut self, expr: Option<&syn::Expr>, wanted: &Ty) -> Step<Value> {
        expr.map_or(Ok(Value::unit()), |expr| self.expr(expr, wanted))
    }

    fn closure(&mut self, expr: &syn::Expr, closure: &syn::ExprClosure) -> Step<Value> {
        let returns = match &closure.output {
            syn::ReturnType::Type(_, ty) => self.names.ty(&self.context, ty),
            syn::ReturnType::Default => Ty::Unknown,
        };
        self.deferred(expr, self.at(closure.inputs_begin.span), returns.clone(), |this, call| {
            for (index, input) in closure.inputs.iter().enumerate() {
                let (pattern, ty) = match input {
                    syn::Pat::Type(typed) => (&*typed.pat, this.names.ty(&this.context, &typed.ty)),
                    pattern => (pattern, Ty::Unknown),
                };
                let handle = this.terms.named_part(call, &index.to_string());
                let value = this.value_of(handle, &ty);
                this.bind_value(pattern, value)?;
            }
            this.expr(&closure.body, &returns)
        })
    }

    fn literal(&mut self, literal: &syn::Lit, wanted: &Ty) -> Step<Value> {
        Ok(match literal {
            syn::Lit::Bool(it) => self.constant(it.value.into(), Scalar::Bool),
            syn::Lit::Char(it) => self.constant(it.value().into(), Scalar::Char),
            syn::Lit::Byte(it) => self.constant(it.value().into(), Scalar::U8),
            syn::Lit::Int(it) if !it.suffix().starts_with('f') => {
                let signed = it.base10_parse::<i128>().map(|value| value as u128);
                let value = it.base10_parse::<u128>().or(signed).map_err(|_| Stop::GaveUp)?;
                match (Scalar::named(it.suffix()), wanted) {
                    (Some(scalar), _) | (None, &Ty::Scalar(scalar @ Scalar::Integer(_))) => {
                        self.constant(value, scalar)
                    }
                    _ => Value::Literal(self.terms.constant(value, LITERAL_BITS)),
                }
            }
            other => {
                self.notes.has_untyped_literal |= matches!(other, syn::Lit::Float(it) if it.suffix().is_empty());
                let text = self.terms.word(&quote::ToTokens::to_token_stream(other).to_string());
                let handle = self.terms.tagged("literal", text);
                match other {
                    syn::Lit::Str(_) => {
                        self.value_of(handle, &Ty::Shared(Ty::Sequence(Sequence::Str, Ty::Inert.into()).into()))
                    }
                    _ => Value::Opaque(handle, Ty::Inert),
                }
            }
        })
    }

    fn assign(&mut self, expr: &syn::ExprAssign) -> Step<Value> {
        let wanted = match &*expr.left {
            syn::Expr::Path(path) if let Some(index) = self.local_named(path) => self.locals[index].ty.clone(),
            _ => Ty::Unknown,
        };
        let value = self.expr(&expr.right, &wanted)?;
        self.assign_to(&expr.left, self.at(expr.eq_token.span), value)?;
        Ok(Value::unit())
    }

    fn assign_to(&mut self, target: &syn::Expr, position: usize, value: Value) -> Step<()> {
        match (target, &value) {
            (syn::Expr::Infer(_), _) => Ok(()),
            (syn::Expr::Paren(inner), _) => self.assign_to(&inner.expr, position, value),
            (syn::Expr::Tuple(targets), _) => {
                let shape = Ty::Tuple(vec![Ty::Unknown; targets.elems.len()].into());
                let Value::Tuple(parts) = self.refine(&value, &shape).unwrap_or(value) else {
                    return Err(Stop::GaveUp);
                };
                let mut pairs = targets.elems.iter().zip(&*parts);
                pairs.try_for_each(|(target, part)| self.assign_to(target, position, part.clone()))
            }
            (syn::Expr::Path(_) | syn::Expr::Field(_) | syn::Expr::Index(_) | syn::Expr::Unary(_), _) => {
                let place = self.place(target)?;
                self.write(&place, position, value)
            }
            _ => Err(Stop::GaveUp),
        }
    }
}
