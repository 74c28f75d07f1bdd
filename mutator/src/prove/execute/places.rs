//! Place expressions: variables, fields, elements and what references point to.

use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Scalar, Sequence, Ty, spelled};
use crate::prove::terms::{Op, Term};

#[derive(Clone)]
pub(super) struct Place {
    pub address: Term,
    pub content: Content,
    /// The mutable variable, not exposed so far, of which this is the whole or a part.
    pub variable: Option<usize>,
    /// Where it is written. A temporary has no position, and its value is not moved out of anywhere.
    pub position: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Content {
    Held(Value),
    Slot(usize),
    Memory(Ty),
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => spelled(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Machine<'_> {
    pub(super) fn place(&mut self, expr: &syn::Expr) -> Step<Place> {
        if let Some(replacement) = self.patch.and_then(|patch| patch.expression_for(expr)) {
            return self.patched(|this| this.place(replacement));
        }
        match self.as_place(expr)? {
            Some(place) => Ok(place),
            None => self.expr(expr, &Ty::Unknown).map(|value| self.temporary(value)),
        }
    }

    pub(super) fn as_place(&mut self, expr: &syn::Expr) -> Step<Option<Place>> {
        let place = match expr {
            syn::Expr::Path(path) => {
                let position = path.path.get_ident().map(|name| self.at(name.span()));
                return Ok(self.local_named(path).zip(position).map(|(index, at)| self.place_of_local(index, at)));
            }
            syn::Expr::Paren(inner) => return self.nested(|this| this.as_place(&inner.expr)),
            syn::Expr::Field(field) => {
                let base = self.nested(|this| this.place(&field.base))?;
                self.field(base, &member_name(&field.member), self.at(field.dot_token.span))?
            }
            syn::Expr::Index(index) => self.nested(|this| this.element(index))?,
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(star), expr, .. }) => {
                let (base, position) = (self.nested(|this| this.place(expr))?, self.at(star.span));
                match self.referent(&base) {
                    Some(target) => Place { position: Some(position), ..target },
                    None => self.unknown_projection("deref", position, base, None)?,
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(place))
    }

    pub(super) fn temporary(&mut self, value: Value) -> Place {
        Place { address: self.terms.word("temporary"), content: Content::Held(value), variable: None, position: None }
    }

    /// What a place holds now.
    pub(super) fn peek(&mut self, place: &Place) -> Value {
        match &place.content {
            Content::Held(value) => value.clone(),
            Content::Slot(slot) => self.state.slots[*slot].clone(),
            Content::Memory(ty) => self.load(place.address, ty),
        }
    }

    pub(super) fn type_at(&self, place: &Place) -> Ty {
        match &place.content {
            Content::Held(value) => value.ty(),
            Content::Slot(slot) => self.state.slots[*slot].ty(),
            Content::Memory(ty) => ty.clone(),
        }
    }

    /// Copies or moves the value out. A move is an event, since it decides when a destructor runs.
    pub(super) fn take(&mut self, place: &Place) -> Step<Value> {
        let value = self.peek(place);
        if let Some(position) = place.position {
            let owns = self.owns(&value);
            self.event_if(owns, "move", position, vec![Value::Opaque(place.address, Ty::Inert)])?;
        }
        Ok(value)
    }

    pub(super) fn borrow(&mut self, place: &Place) -> Value {
        Value::Shared(place.address, self.peek(place).into())
    }

    pub(super) fn borrow_uniquely(&mut self, place: &Place) -> Step<Value> {
        self.expose(place.variable);
        let ty = Ty::Unique(self.type_at(place).into());
        match (&place.content, place.variable) {
            // A temporary's value must be on record before anything reads it through the reference.
            (Content::Held(value), _) => {
                let label = self.terms.word("lend");
                let handle = self.step(label, Value::Shared(place.address, value.clone().into()))?;
                Ok(Value::Opaque(handle, ty))
            }
            _ => Ok(Value::Opaque(self.terms.tagged("&mut", place.address), ty)),
        }
    }

    /// A place as an argument of an event that may read, move or change it.
    pub(super) fn hand_over(&mut self, place: &Place) -> Value {
        self.expose(place.variable);
        match place.content {
            Content::Memory(_) => Value::Opaque(place.address, Ty::Inert),
            _ => self.borrow(place),
        }
    }

    /// The place that a known reference points to.
    pub(super) fn referent(&mut self, place: &Place) -> Option<Place> {
        if matches!(&place.content, Content::Memory(ty) if !ty.is_reference()) {
            return None;
        }
        let (address, content) = match self.peek(place) {
            Value::Shared(address, target) => (address, Content::Held((*target).clone())),
            Value::Opaque(handle, Ty::Unique(ty)) => (self.terms.tagged("*", handle), Content::Memory((*ty).clone())),
            _ => return None,
        };
        Some(Place { address, content, variable: None, position: place.position })
    }

    pub(super) fn through_references(&mut self, mut place: Place) -> Place {
        while let Some(target) = self.referent(&place) {
            place = target;
        }
        place
    }

    fn field(&mut self, base: Place, name: &str, position: usize) -> Step<Place> {
        let base = self.through_references(base);
        match self.known_field(&base, name) {
            Some(field) => Ok(Place { position: Some(position), ..field }),
            None => self.unknown_projection("field", position, base, None),
        }
    }

    pub(super) fn known_field(&mut self, base: &Place, name: &str) -> Option<Place> {
        let ty = match self.type_at(base) {
            Ty::Tuple(types) => types.get(name.parse::<usize>().ok()?)?.clone(),
            Ty::Declared(id) => self.names.field(id, None, name, self.context.scope)?,
            _ => return None,
        };
        let key = self.terms.word(name);
        if !matches!(base.content, Content::Memory(_))
            && let Value::Tuple(parts) = self.peek(base)
        {
            let content = Content::Held(parts.get(name.parse::<usize>().ok()?)?.clone());
            return Some(Place { address: self.terms.part(base.address, key), content, ..base.clone() });
        }
        Some(self.part_of(base, key, ty))
    }

    pub(super) fn part_of(&mut self, base: &Place, key: Term, ty: Ty) -> Place {
        let content = match base.content {
            Content::Memory(_) => Content::Memory(ty),
            _ => {
                let whole = self.peek(base);
                let whole = self.seal(&whole);
                let handle = self.terms.part(whole, key);
                let given = self.fields.get(&handle).filter(|value| value.ty() == ty).cloned();
                Content::Held(given.unwrap_or_else(|| self.value_of(handle, &ty)))
            }
        };
        Place { address: self.terms.part(base.address, key), content, ..base.clone() }
    }

    /// Notes the plain fields of a struct that was just built. Its handle stands for that value and no later one.
    pub(super) fn remember_fields(&mut self, object: &Value, fields: Vec<(String, Value)>) {
        let &Value::Opaque(handle, Ty::Declared(_)) = object else { return };
        for (name, value) in fields.into_iter().filter(|(_, value)| matches!(value, Value::Scalar(..))) {
            self.fields.insert(self.terms.named_part(handle, &name), value);
        }
    }

    pub(super) fn length(&mut self, sequence: &Place, kind: Sequence) -> Value {
        if let Sequence::Array(Some(length)) = kind {
            return self.constant(length.into(), Scalar::USIZE);
        }
        let key = self.terms.word("len");
        let length = self.part_of(sequence, key, Ty::Scalar(Scalar::USIZE));
        self.peek(&length)
    }

    fn element(&mut self, expr: &syn::ExprIndex) -> Step<Place> {
        let base = self.place(&expr.expr)?;
        let base = self.through_references(base);
        let slots = self.state.slots.clone();
        let index = self.expr(&expr.index, &Ty::Unknown)?;
        if slots != self.state.slots {
            return Err(Stop::GaveUp);
        }
        let position = self.at(expr.bracket_token.span.open());
        let Ty::Sequence(kind @ (Sequence::Slice | Sequence::Array(_) | Sequence::Vec), ty) = self.type_at(&base)
        else {
            return self.unknown_projection("index", position, base, Some(index));
        };
        let index = match index {
            Value::Literal(_) | Value::Opaque(_, Ty::Pending(_)) => self.coerce(index, &Ty::Scalar(Scalar::USIZE))?,
            other => other,
        };
        let (Value::Scalar(offset, Scalar::USIZE), Value::Scalar(length, _)) = (&index, self.length(&base, kind))
        else {
            return self.unknown_projection("index", position, base, Some(index));
        };
        let (inside, label) = (self.terms.binary(Op::Below, *offset, length), self.terms.word("out of bounds"));
        let outside = self.terms.not(inside);
        self.end_if(outside, label, Value::Tuple([index.clone(), Value::Scalar(length, Scalar::USIZE)].into()));
        let key = self.terms.tagged("element", *offset);
        Ok(Place { position: Some(position), ..self.part_of(&base, key, (*ty).clone()) })
    }

    /// A step that may run a `Deref` or an `Index` of anyone's, and may lead anywhere.
    fn unknown_projection(&mut self, kind: &str, position: usize, base: Place, index: Option<Value>) -> Step<Place> {
        let arguments = [self.hand_over(&base)].into_iter().chain(index).collect();
        let target = self.event(kind, position, arguments, &Ty::Unknown)?;
        let address = self.seal(&target);
        Ok(Place { address, content: Content::Memory(Ty::Unknown), variable: None, position: Some(position) })
    }

    pub(super) fn write(&mut self, place: &Place, position: usize, value: Value) -> Step<()> {
        match (&place.content, place.variable) {
            (Content::Slot(slot), Some(variable)) => self.assign_slot(variable, *slot, position, value),
            (Content::Memory(ty), _) => {
                let value = self.coerce(value, ty)?;
                self.overwrite(position, place.address, ty, value)
            }
            _ => {
                let target = self.hand_over(place);
                self.event("write", position, vec![target, value], &Ty::Unknown).map(drop)
            }
        }
    }
}
