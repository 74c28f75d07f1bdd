//! Symbolic values: how they are made, merged, compared and given their types.

use std::rc::Rc;

use super::{Machine, Step};
use crate::prove::names::{Integer, Scalar, Sequence, Ty};
use crate::prove::terms::{FALSE, Op, TRUE, Term, Terms};

pub const LITERAL_BITS: u32 = 128;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No path gives a value here.
    Never,
    Scalar(Term, Scalar),
    /// An integer whose type nothing has told yet, in 128 bits.
    Literal(Term),
    Tuple(Rc<[Value]>),
    /// Whether it is `Some`, and of what.
    Option(Term, Rc<Value>),
    /// Whether it is `Ok`, and the two contents.
    Result(Term, Rc<Value>, Rc<Value>),
    /// An address, and what lies there for as long as the reference lives.
    Shared(Term, Rc<Value>),
    Opaque(Term, Ty),
}

impl Value {
    pub fn unit() -> Value {
        Value::Tuple(Rc::new([]))
    }

    pub fn bool(term: Term) -> Value {
        Value::Scalar(term, Scalar::Bool)
    }

    pub fn ty(&self) -> Ty {
        match self {
            Value::Never => Ty::Unknown,
            Value::Scalar(_, scalar) => Ty::Scalar(*scalar),
            Value::Literal(_) => Ty::Inert,
            Value::Tuple(parts) => Ty::Tuple(parts.iter().map(Value::ty).collect()),
            Value::Option(_, some) => Ty::Option(some.ty().into()),
            Value::Result(_, ok, error) => Ty::Result(ok.ty().into(), error.ty().into()),
            Value::Shared(_, target) => Ty::Shared(target.ty().into()),
            Value::Opaque(_, ty) => ty.clone(),
        }
    }

    /// What it refers to, through any number of shared references.
    pub fn peeled(&self) -> &Value {
        if let Value::Shared(_, target) = self { target.peeled() } else { self }
    }

    pub fn holds_literal(&self) -> bool {
        match self {
            Value::Tuple(parts) => parts.iter().any(Value::holds_literal),
            Value::Option(_, inner) | Value::Shared(_, inner) => inner.holds_literal(),
            Value::Result(_, ok, error) => ok.holds_literal() || error.holds_literal(),
            other => matches!(other, Value::Literal(_)),
        }
    }

    /// Counts its parts, up to `limit`. Tuples of tuples can double in size with each line of code.
    pub fn exceeds(&self, limit: &mut usize) -> bool {
        let Some(left) = limit.checked_sub(1) else { return true };
        *limit = left;
        match self {
            Value::Tuple(parts) => parts.iter().any(|part| part.exceeds(limit)),
            Value::Option(_, inner) | Value::Shared(_, inner) => inner.exceeds(limit),
            Value::Result(_, ok, error) => ok.exceeds(limit) || error.exceeds(limit),
            _ => false,
        }
    }

    /// When the two are known to be the same value.
    pub fn same(&self, other: &Value, terms: &mut Terms) -> Term {
        match (self, other) {
            _ if self == other => TRUE,
            (Value::Scalar(a, s), Value::Scalar(b, t)) if s == t => terms.equal(*a, *b),
            (Value::Literal(a), Value::Literal(b)) => terms.equal(*a, *b),
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => a.iter().zip(&**b).fold(TRUE, |all, (a, b)| {
                let same = a.same(b, terms);
                terms.and(all, same)
            }),
            (Value::Option(p, a), Value::Option(q, b)) => {
                let some = a.same(b, terms);
                same_variant(terms, (*p, *q), some, TRUE)
            }
            (Value::Result(p, a, x), Value::Result(q, b, y)) => {
                let (ok, error) = (a.same(b, terms), x.same(y, terms));
                same_variant(terms, (*p, *q), ok, error)
            }
            (Value::Shared(p, a), Value::Shared(q, b)) => {
                let (address, target) = (terms.same_handle(*p, *q), a.same(b, terms));
                terms.and(address, target)
            }
            (Value::Opaque(a, _), Value::Opaque(b, _)) => terms.same_handle(*a, *b),
            _ => FALSE,
        }
    }
}

pub fn same_variant(terms: &mut Terms, tags: (Term, Term), if_set: Term, if_clear: Term) -> Term {
    let (tag, content) = (terms.equal(tags.0, tags.1), terms.choose(tags.0, if_set, if_clear));
    terms.and(tag, content)
}

impl Machine<'_> {
    pub(super) fn bits(&mut self, scalar: Scalar) -> u32 {
        match scalar {
            Scalar::Bool => 1,
            Scalar::Char => 32,
            Scalar::Enum(id) => self.names.variant_count(id).max(1).ilog2() + 1,
            Scalar::Integer(Integer { bits: Some(bits), .. }) => bits,
            Scalar::Integer(_) => {
                self.notes.uses_pointer_width = true;
                self.subject.pointer_bits
            }
        }
    }

    pub(super) fn constant(&mut self, value: u128, scalar: Scalar) -> Value {
        let bits = self.bits(scalar);
        Value::Scalar(self.terms.constant(value, bits), scalar)
    }

    /// Any value of a type: the one that `handle` names.
    pub(super) fn value_of(&mut self, handle: Term, ty: &Ty) -> Value {
        let mut part = |name: &str, ty: &Ty| {
            let handle = self.terms.named_part(handle, name);
            self.value_of(handle, ty)
        };
        match ty {
            Ty::Scalar(Scalar::Enum(id)) => Value::Scalar(self.variant_of(handle, *id), Scalar::Enum(*id)),
            Ty::Scalar(scalar) => {
                let bits = self.bits(*scalar);
                Value::Scalar(self.terms.free(handle, bits), *scalar)
            }
            Ty::Tuple(types) => {
                Value::Tuple(types.iter().enumerate().map(|(n, ty)| part(&n.to_string(), ty)).collect())
            }
            Ty::Option(some) => {
                let some = part("Some", some).into();
                Value::Option(self.terms.free(handle, 1), some)
            }
            Ty::Result(ok, error) => {
                let (ok, error) = (part("Ok", ok).into(), part("Err", error).into());
                Value::Result(self.terms.free(handle, 1), ok, error)
            }
            Ty::Shared(target) => Value::Shared(handle, part("*", target).into()),
            _ => Value::Opaque(handle, ty.clone()),
        }
    }

    /// The index of the variant that an enum holds.
    pub(super) fn variant_of(&mut self, handle: Term, id: usize) -> Term {
        let bits = self.bits(Scalar::Enum(id));
        let last = self.terms.constant(self.names.variant_count(id).saturating_sub(1) as u128, bits);
        let index = self.terms.free(handle, bits);
        let in_range = self.terms.binary(Op::Below, index, last);
        self.terms.choose(in_range, index, last)
    }

    /// A handle for a value whose structure we are about to forget.
    pub(super) fn seal(&mut self, value: &Value) -> Term {
        let (shape, first, parts): (_, _, Vec<&Value>) = match value {
            Value::Opaque(handle, _) => return *handle,
            Value::Never => ("never", FALSE, vec![]),
            Value::Scalar(term, _) | Value::Literal(term) => ("bits", *term, vec![]),
            Value::Tuple(parts) => ("tuple", FALSE, parts.iter().collect()),
            Value::Option(tag, some) => ("option", *tag, vec![some]),
            Value::Result(tag, ok, error) => ("result", *tag, vec![ok, error]),
            Value::Shared(address, target) => ("shared", *address, vec![target]),
        };
        self.notes.has_untyped_literal |= matches!(value, Value::Literal(_));
        let start = self.terms.tagged(shape, first);
        parts.into_iter().fold(start, |so_far, part| {
            let part = self.seal(part);
            self.terms.pair(so_far, part)
        })
    }

    /// `yes` if `test`, else `no`.
    pub(super) fn merge(&mut self, test: Term, yes: &Value, no: &Value) -> Value {
        match (yes, no) {
            (only, Value::Never) | (Value::Never, only) => only.clone(),
            _ if yes == no => yes.clone(),
            (Value::Scalar(a, s), Value::Scalar(b, t)) if s == t => Value::Scalar(self.terms.choose(test, *a, *b), *s),
            (Value::Literal(a), Value::Literal(b)) => Value::Literal(self.terms.choose(test, *a, *b)),
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                Value::Tuple(a.iter().zip(&**b).map(|(a, b)| self.merge(test, a, b)).collect())
            }
            (Value::Option(p, a), Value::Option(q, b)) => {
                Value::Option(self.terms.choose(test, *p, *q), self.merge(test, a, b).into())
            }
            (Value::Result(p, a, x), Value::Result(q, b, y)) => {
                let tag = self.terms.choose(test, *p, *q);
                Value::Result(tag, self.merge(test, a, b).into(), self.merge(test, x, y).into())
            }
            // One side may have been coerced through `Deref` to the other's type.
            (Value::Shared(p, a), Value::Shared(q, b)) if a.ty() == b.ty() => {
                Value::Shared(self.terms.choose(test, *p, *q), self.merge(test, a, b).into())
            }
            (Value::Opaque(a, s), Value::Opaque(b, t)) if s == t => {
                Value::Opaque(self.terms.choose(test, *a, *b), s.clone())
            }
            _ => self.merge_unlike(test, yes, no),
        }
    }

    /// Both sides have one type in the end, so the better known side gives it to the other.
    fn merge_unlike(&mut self, test: Term, yes: &Value, no: &Value) -> Value {
        if let Some(yes) = self.refine(yes, &no.ty()).filter(|typed| typed.ty() == no.ty()) {
            return self.merge(test, &yes, no);
        }
        if let Some(no) = self.refine(no, &yes.ty()).filter(|typed| typed.ty() == yes.ty()) {
            return self.merge(test, yes, &no);
        }
        let (yes, no) = (self.seal(yes), self.seal(no));
        Value::Opaque(self.terms.choose(test, yes, no), Ty::Unknown)
    }

    /// The same value, now that its type is known to be `ty`. Nothing if there is nothing to learn.
    pub(super) fn refine(&mut self, value: &Value, ty: &Ty) -> Option<Value> {
        match (value, ty) {
            (Value::Literal(term), Ty::Scalar(scalar @ Scalar::Integer(_))) => {
                let bits = self.bits(*scalar);
                Some(Value::Scalar(self.terms.resize(*term, true, bits), *scalar))
            }
            (Value::Literal(_), Ty::Pending(_)) => Some(Value::Opaque(self.seal(value), ty.clone())),
            (Value::Opaque(handle, Ty::Pending(variable)), Ty::Scalar(scalar @ Scalar::Integer(_))) => {
                self.facts.types.insert(*variable, *scalar);
                Some(self.value_of(*handle, ty))
            }
            (Value::Scalar(_, scalar @ Scalar::Integer(_)), Ty::Pending(variable)) => {
                self.facts.types.insert(*variable, *scalar);
                None
            }
            (_, Ty::Unknown | Ty::Inert | Ty::Shared(_) | Ty::Unique(_)) => None,
            (Value::Opaque(handle, Ty::Unknown), _) | (Value::Opaque(handle, Ty::Inert), Ty::Scalar(_)) => {
                Some(self.value_of(*handle, ty))
            }
            _ => None,
        }
    }

    /// A value as it arrives where a `ty` is needed. A reference may change its target on the way, through `Deref`.
    pub(super) fn coerce(&mut self, value: Value, ty: &Ty) -> Step<Value> {
        if let Some(refined) = self.refine(&value, ty) {
            return Ok(refined);
        }
        let inner = |this: &mut Self, value: &Value, ty: &Ty| this.coerce(value.clone(), ty).map(Rc::new);
        Ok(match (&value, ty) {
            (Value::Never, _) => value,
            (Value::Tuple(parts), Ty::Tuple(types)) if parts.len() == types.len() => {
                let parts = parts.iter().zip(&**types).map(|(part, ty)| self.coerce(part.clone(), ty));
                Value::Tuple(parts.collect::<Step<_>>()?)
            }
            (Value::Option(tag, some), Ty::Option(ty)) => Value::Option(*tag, inner(self, some, ty)?),
            (Value::Result(tag, ok, error), Ty::Result(a, b)) => {
                Value::Result(*tag, inner(self, ok, a)?, inner(self, error, b)?)
            }
            (Value::Scalar(..) | Value::Literal(_), Ty::Unknown | Ty::Inert) => value,
            (Value::Opaque(_, own), Ty::Unknown | Ty::Inert) if !own.is_reference() => value,
            _ if value.ty() == *ty => value,
            _ if ty.is_reference() => {
                let label = self.terms.word("coerce");
                let target = self.step(label, value)?;
                self.value_of(target, ty)
            }
            _ => {
                let handle = self.seal(&value);
                self.value_of(handle, ty)
            }
        })
    }

    /// When a value may have a destructor, so that it matters where it goes.
    pub(super) fn owns(&mut self, value: &Value) -> Term {
        match value {
            Value::Never | Value::Scalar(..) | Value::Literal(_) | Value::Shared(..) => FALSE,
            Value::Tuple(parts) => parts.iter().fold(FALSE, |any, part| {
                let owns = self.owns(part);
                self.terms.or(any, owns)
            }),
            Value::Option(tag, some) => {
                let owns = self.owns(some);
                self.terms.and(*tag, owns)
            }
            Value::Result(tag, ok, error) => {
                let (ok, error) = (self.owns(ok), self.owns(error));
                self.terms.choose(*tag, ok, error)
            }
            Value::Opaque(_, ty) => self.terms.constant(self.may_drop(ty).into(), 1),
        }
    }

    pub(super) fn may_drop(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Inert | Ty::Pending(_) | Ty::Scalar(_) | Ty::Shared(_) | Ty::Unique(_) => false,
            Ty::Tuple(parts) => parts.iter().any(|part| self.may_drop(part)),
            Ty::Option(inner) | Ty::Sequence(Sequence::Array(_), inner) => self.may_drop(inner),
            Ty::Result(ok, error) => self.may_drop(ok) || self.may_drop(error),
            Ty::Declared(id) => !self.names.derives(*id, "Copy"),
            Ty::Unknown | Ty::Sequence(..) => true,
        }
    }
}
