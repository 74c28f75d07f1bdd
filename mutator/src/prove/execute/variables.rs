//! Local variables: where each one lives, and the statements that declare them.

use super::places::{Content, Place};
use super::trace::Source;
use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Context, Ty, spelled};
use crate::prove::terms::{FALSE, TRUE, Term};

const MAX_VALUE_PARTS: usize = 200;

pub(super) struct Local {
    pub name: String,
    pub position: usize,
    pub ty: Ty,
    pub home: Home,
    /// Something may be dropped when it goes out of scope.
    pub drops: bool,
}

pub(super) enum Home {
    Fixed(Value),
    Slot(usize),
    Memory,
}

/// How many variables were in scope at some point.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    pub locals: usize,
    pub slots: usize,
}

impl Machine<'_> {
    pub(super) fn scope_depth(&self) -> Depth {
        Depth { locals: self.locals.len(), slots: self.state.slots.len() }
    }

    /// Takes the variables declared since `depth` out of scope, and runs their destructors.
    pub(super) fn close_scope(&mut self, depth: Depth) -> Step<()> {
        if let Some(local) = self.locals[depth.locals..].iter().find(|local| local.drops) {
            self.drops("scope", local.position)?;
        }
        self.forget_since(depth);
        Ok(())
    }

    pub(super) fn forget_since(&mut self, depth: Depth) {
        self.locals.truncate(depth.locals);
        self.state.slots.truncate(depth.slots);
    }

    pub(super) fn parameter(&mut self, outside: &Context, index: usize, input: &syn::FnArg) -> Step<()> {
        let handle = self.terms.label("parameter", index);
        match input {
            syn::FnArg::Typed(typed) => {
                let value = self.value_of(handle, &self.names.ty(outside, &typed.ty));
                self.bind_value(&typed.pat, value)
            }
            syn::FnArg::Receiver(receiver) => {
                let this = outside.this().clone();
                let ty = match &receiver.kind {
                    syn::ReceiverKind::Value => this,
                    syn::ReceiverKind::Reference(_, _, None) => Ty::Shared(this.into()),
                    syn::ReceiverKind::Reference(..) => Ty::Unique(this.into()),
                    syn::ReceiverKind::Typed(_, ty) => self.names.ty(outside, ty),
                    _ => Ty::Unknown,
                };
                let (value, position) = (self.value_of(handle, &ty), self.at(receiver.self_token.span));
                self.declare("self".into(), position, receiver.mutability.is_some(), value, ty)
            }
        }
    }

    pub(super) fn declare(&mut self, name: String, position: usize, mutable: bool, value: Value, ty: Ty) -> Step<()> {
        if self.names.declares_in_body(self.context.scope, &name) || value.exceeds(&mut { MAX_VALUE_PARTS }) {
            return Err(Stop::GaveUp);
        }
        self.notes.has_untyped_literal |= value.holds_literal();
        if value.holds_literal() || !ty.is_settled() {
            self.notes.loosely_typed.insert(name.clone());
        }
        let (value, ty) = match (value, self.facts.hinted.get(&position).cloned()) {
            (value @ Value::Literal(_), _) if mutable => (value, self.integer_type_of(position)),
            (Value::Opaque(handle, Ty::Unknown), Some(hinted)) => (self.value_of(handle, &hinted), hinted),
            (value, _) => (value, ty),
        };
        let value = self.refine(&value, &ty).unwrap_or(value);
        let drops = if mutable { self.may_drop(&ty) } else { self.owns(&value) != FALSE };
        let home = if !mutable {
            Home::Fixed(value)
        } else if self.facts.exposed.contains(&position) {
            let address = self.address_of_local(position);
            self.store(position, address, value)?;
            Home::Memory
        } else {
            self.state.slots.push(value);
            Home::Slot(self.state.slots.len() - 1)
        };
        self.locals.push(Local { name, position, ty, home, drops });
        Ok(())
    }

    pub(super) fn integer_type_of(&self, position: usize) -> Ty {
        self.facts.types.get(&position).map_or(Ty::Pending(position), |&scalar| Ty::Scalar(scalar))
    }

    fn address_of_local(&mut self, position: usize) -> Term {
        let (frame, variable) = (self.terms.word("locals"), self.terms.number(position));
        self.terms.part(frame, variable)
    }

    pub(super) fn local_named(&self, path: &syn::ExprPath) -> Option<usize> {
        let name = spelled(path.path.get_ident().filter(|_| path.qself.is_none() && !self.in_constant)?);
        self.locals.iter().rposition(|local| local.name == name)
    }

    pub(super) fn place_of_local(&mut self, index: usize, position: usize) -> Place {
        let address = self.address_of_local(self.locals[index].position);
        let (content, variable) = match &self.locals[index].home {
            Home::Fixed(value) => (Content::Held(value.clone()), None),
            Home::Slot(slot) => (Content::Slot(*slot), Some(index)),
            Home::Memory => (Content::Memory(self.locals[index].ty.clone()), None),
        };
        Place { address, content, variable, position: Some(position) }
    }

    /// Something other than a plain assignment may change this variable.
    pub(super) fn expose(&mut self, variable: Option<usize>) {
        self.facts.exposed.extend(variable.map(|index| self.locals[index].position));
    }

    pub(super) fn assign_slot(&mut self, index: usize, slot: usize, position: usize, value: Value) -> Step<()> {
        let (variable, ty) = (self.locals[index].position, self.locals[index].ty.clone());
        if index < self.frame.depth.locals {
            self.expose(Some(index));
        }
        let loops = self.targets.iter().filter(|target| target.is_loop && index < target.depth.locals);
        self.facts.carried.extend(loops.map(|target| (target.position, variable)));
        let value = self.coerce(value, &ty)?;
        if value.exceeds(&mut { MAX_VALUE_PARTS }) {
            return Err(Stop::GaveUp);
        }
        self.notes.has_untyped_literal |= value.holds_literal();
        let old = std::mem::replace(&mut self.state.slots[slot], value.clone());
        let (old_owns, new_owns) = (self.owns(&old), self.owns(&value));
        let matters = self.terms.or(old_owns, new_owns);
        self.event_if(matters, "assign", position, vec![value])
    }

    pub(super) fn let_statement(&mut self, local: &syn::Local) -> Step<()> {
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.names.ty(&self.context, &typed.ty))),
            pattern => (pattern, None),
        };
        let first = self.locals.len();
        let Some(init) = &local.init else { return self.declare_unset(pattern, ty) };
        let place = self.initial_place(pattern, &init.expr, ty.as_ref())?;
        let makes_temporaries = self.temporaries.is_some();
        let (matches, bindings) = self.pattern(pattern, &place)?;
        if let Some((_, otherwise)) = &init.diverge {
            let refuse = |this: &mut Self| {
                this.drop_pending_temporaries()?;
                this.expr(otherwise, &Ty::Unknown)?;
                this.panic_if(TRUE, "cannot happen");
                Ok(Value::Never)
            };
            self.branch(matches, || Some(Source::pattern(pattern)), |_| Ok(Value::Never), refuse)?;
        }
        self.bind(bindings)?;
        for local in &mut self.locals[first..] {
            // The temporaries of `let x = &f();` live as long as `x`.
            local.drops |= makes_temporaries && !matches!(local.ty, Ty::Scalar(_));
            if let (Some(ty), syn::Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. })) = (&ty, pattern)
                && !matches!(ty, Ty::Unknown)
            {
                local.ty = ty.clone();
            }
        }
        Ok(())
    }

    fn initial_place(&mut self, pattern: &syn::Pat, init: &syn::Expr, ty: Option<&Ty>) -> Step<Place> {
        let Some(ty) = ty else { return self.place(init) };
        match pattern {
            syn::Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. }) | syn::Pat::Wild(_) => {}
            _ if super::patterns::borrows(pattern) => return Err(Stop::GaveUp),
            _ => {}
        }
        let value = self.expr(init, ty)?;
        let value = self.coerce(value, ty)?;
        Ok(self.temporary(value))
    }

    fn declare_unset(&mut self, pattern: &syn::Pat, ty: Option<Ty>) -> Step<()> {
        let syn::Pat::Ident(binding) = pattern else { return Err(Stop::GaveUp) };
        let (name, position) = (spelled(&binding.ident), self.at(binding.ident.span()));
        self.declare(name, position, true, Value::Never, ty.unwrap_or_default())
    }
}
