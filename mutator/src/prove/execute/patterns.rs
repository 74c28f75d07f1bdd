//! Patterns: when one matches, and what it binds.

use syn::visit::Visit;

use super::places::{Content, Place, member_name};
use super::{Machine, Step, Value};
use crate::prove::names::{Item, Meaning, Scalar, Space, Ty, spelled};
use crate::prove::terms::{FALSE, TRUE, Term};

pub(super) struct Binding {
    name: String,
    position: usize,
    is_mutable: bool,
    mode: Mode,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Move,
    Shared,
    Unique,
}

type Bindings = Vec<Binding>;

impl Machine<'_> {
    pub(super) fn bind_value(&mut self, pattern: &syn::Pat, value: Value) -> Step<()> {
        let place = self.temporary(value);
        let (_, bindings) = self.pattern(pattern, &place)?;
        self.bind(bindings)
    }

    pub(super) fn bind(&mut self, bindings: Vec<Binding>) -> Step<()> {
        for Binding { name, position, is_mutable, mode, place } in bindings {
            let value = match mode {
                Mode::Move => self.take(&place)?,
                Mode::Shared => self.borrow(&place),
                Mode::Unique => self.borrow_uniquely(&place)?,
            };
            let ty = value.ty();
            self.declare(name, position, is_mutable, value, ty)?;
        }
        Ok(())
    }

    pub(super) fn pattern(&mut self, pattern: &syn::Pat, place: &Place) -> Step<(Term, Vec<Binding>)> {
        let mut bindings = Vec::new();
        let matches = self.subpattern(pattern, place, Mode::Move, &mut bindings)?;
        Ok((matches, bindings))
    }

    fn subpattern(&mut self, pattern: &syn::Pat, place: &Place, mode: Mode, found: &mut Bindings) -> Step<Term> {
        self.nested(|this| match this.understood(pattern, place, mode, found)? {
            Some(matches) => Ok(matches),
            None => this.unknown_pattern(pattern, place, found),
        })
    }

    fn understood(
        &mut self,
        pattern: &syn::Pat,
        place: &Place,
        mode: Mode,
        found: &mut Bindings,
    ) -> Step<Option<Term>> {
        match pattern {
            syn::Pat::Wild(_) => Ok(Some(TRUE)),
            syn::Pat::Paren(inner) => self.understood(&inner.pat, place, mode, found),
            syn::Pat::Ident(binding) if self.surely_binds(binding) => {
                let mode = match (binding.by_ref, binding.mutability) {
                    (Some(_), Some(_)) => Mode::Unique,
                    (Some(_), None) => Mode::Shared,
                    (None, Some(_)) => Mode::Move,
                    (None, None) => mode,
                };
                let (name, position) = (spelled(&binding.ident), self.at(binding.ident.span()));
                let is_mutable = binding.by_ref.is_none() && binding.mutability.is_some();
                found.push(Binding { name, position, is_mutable, mode, place: place.clone() });
                match &binding.subpat {
                    Some(_) if binding.by_ref.is_some() || is_mutable => Err(super::Stop::GaveUp),
                    Some((_, inner)) => self.subpattern(inner, place, mode, found).map(Some),
                    None => Ok(Some(TRUE)),
                }
            }
            syn::Pat::Or(any) if names_in(pattern).iter().all(|name| self.names_something(name)) => {
                let mut matches = FALSE;
                for case in &any.cases {
                    let case = self.subpattern(case, place, mode, found)?;
                    matches = self.terms.or(matches, case);
                }
                Ok(Some(matches))
            }
            syn::Pat::Reference(inner) => match self.referent(place) {
                Some(target) => self.subpattern(&inner.pat, &target, Mode::Move, found).map(Some),
                None => Ok(None),
            },
            _ => {
                let (mut place, mut mode) = (place.clone(), mode);
                while let Some(target) = self.referent(&place) {
                    let is_shared = mode == Mode::Shared || matches!(self.type_at(&place), Ty::Shared(_));
                    (place, mode) = (target, if is_shared { Mode::Shared } else { Mode::Unique });
                }
                self.structure(pattern, &place, mode, found)
            }
        }
    }

    /// Lowercase names from other crates are taken not to be constants.
    fn surely_binds(&self, binding: &syn::PatIdent) -> bool {
        let name = spelled(&binding.ident);
        binding.by_ref.is_some()
            || binding.mutability.is_some()
            || binding.subpat.is_some()
            || match self.names.resolve_segments(&self.context, std::slice::from_ref(&name), Space::Values) {
                Meaning::Item(id) => matches!(self.names.item(id).1, Item::Function(_)),
                Meaning::Variant(..) | Meaning::Unknown => false,
                _ => !name.starts_with(char::is_uppercase),
            }
    }

    /// The name is surely a constant or a variant, and so binds nothing.
    fn names_something(&self, binding: &syn::PatIdent) -> bool {
        let meaning = self.names.resolve(&self.context, &binding.ident.clone().into(), Space::Values);
        !self.surely_binds(binding) && matches!(meaning, Meaning::Item(_) | Meaning::Variant(..) | Meaning::Std(_))
    }

    fn structure(&mut self, pattern: &syn::Pat, place: &Place, mode: Mode, found: &mut Bindings) -> Step<Option<Term>> {
        let (path, fields) = match pattern {
            syn::Pat::Lit(_) | syn::Pat::Range(_) => return self.scalar_pattern(pattern, place),
            syn::Pat::Ident(it) => (Some(it.ident.clone().into()), Some(Vec::new())),
            syn::Pat::Path(it) if it.qself.is_none() => (Some(it.path.clone()), Some(Vec::new())),
            syn::Pat::Tuple(it) => (None, numbered(&it.elems)),
            syn::Pat::TupleStruct(it) if it.qself.is_none() => (Some(it.path.clone()), numbered(&it.elems)),
            syn::Pat::Struct(it) if it.qself.is_none() => {
                let fields = it.fields.iter().map(|field| (member_name(&field.member), &*field.pat));
                (Some(it.path.clone()), Some(fields.collect()))
            }
            _ => return Ok(None),
        };
        let space = if matches!(pattern, syn::Pat::Struct(_)) { Space::Types } else { Space::Values };
        let meaning = path.as_ref().map(|path| self.names.resolve(&self.context, path, space));
        let Some(fields) = fields else { return Ok(None) };
        let Some((mut matches, parts)) = self.open(meaning.as_ref(), place, &fields) else {
            let constant = path.filter(|_| fields.is_empty()).and_then(|path| self.named_constant(&path));
            return Ok(match (self.peek(place), constant) {
                (Value::Scalar(a, s), Some(Value::Scalar(b, t))) if s == t => Some(self.terms.equal(a, b)),
                _ => None,
            });
        };
        for ((_, pattern), part) in fields.iter().zip(&parts) {
            let inner = self.subpattern(pattern, part, mode, found)?;
            matches = self.terms.and(matches, inner);
        }
        Ok(Some(matches))
    }

    /// When the place holds this constructor, and the places of the named fields.
    fn open(&mut self, meaning: Option<&Meaning>, place: &Place, fields: &[Field]) -> Option<(Term, Vec<Place>)> {
        let names = fields.iter().map(|(name, _)| name.as_str());
        match (meaning, self.peek(place)) {
            (None, Value::Tuple(_)) => {
                Some((TRUE, names.map(|name| self.known_field(place, name)).collect::<Option<_>>()?))
            }
            (Some(Meaning::Item(id)), Value::Opaque(_, Ty::Declared(held))) if *id == held => {
                Some((TRUE, names.map(|name| self.known_field(place, name)).collect::<Option<_>>()?))
            }
            (Some(Meaning::Variant(id, index)), Value::Scalar(tag, Scalar::Enum(held))) if *id == held => {
                Some((self.terms.equals(tag, *index as u128), Vec::new()))
            }
            (Some(Meaning::Variant(id, index)), Value::Opaque(handle, Ty::Declared(held))) if *id == held => {
                let parts = names.map(|name| {
                    let ty = self.names.field(held, Some(*index), name, self.context.scope)?;
                    let key = self.terms.label(name, *index);
                    let inner = self.terms.part(handle, key);
                    let value = self.value_of(inner, &ty);
                    Some(self.content_of(place, key, value))
                });
                let parts = parts.collect::<Option<_>>()?;
                let tag = self.variant_of(handle, held);
                Some((self.terms.equals(tag, *index as u128), parts))
            }
            (Some(Meaning::Std(name)), value) => {
                let (matches, content) = match (&**name, value) {
                    ("option::Option::None", Value::Option(tag, _)) => return Some((self.terms.not(tag), Vec::new())),
                    ("option::Option::Some", Value::Option(tag, some)) => (tag, some),
                    ("result::Result::Ok", Value::Result(tag, ok, _)) => (tag, ok),
                    ("result::Result::Err", Value::Result(tag, _, error)) => (self.terms.not(tag), error),
                    _ => return None,
                };
                let key = self.terms.label(name, 0);
                Some((matches, vec![self.content_of(place, key, (*content).clone())]))
            }
            _ => None,
        }
    }

    /// A field of a variant. It is read with its tag, and reached again only through a reference.
    fn content_of(&mut self, whole: &Place, key: Term, value: Value) -> Place {
        Place { address: self.terms.part(whole.address, key), content: Content::Held(value), ..whole.clone() }
    }

    fn scalar_pattern(&mut self, pattern: &syn::Pat, place: &Place) -> Step<Option<Term>> {
        let Value::Scalar(value, scalar) = self.peek(place) else { return Ok(None) };
        let bound = |this: &mut Self, expr: &syn::Expr| match this.constant_expression(expr, &Ty::Scalar(scalar)) {
            Some(Value::Scalar(term, own)) if own == scalar => Some(term),
            _ => None,
        };
        let range = match pattern {
            syn::Pat::Range(range) => range,
            syn::Pat::Lit(it) => {
                return Ok(bound(self, &syn::Expr::Lit(it.clone())).map(|it| self.terms.equal(value, it)));
            }
            _ => return Ok(None),
        };
        let (mut matches, signed) = (TRUE, scalar.is_signed());
        if let Some(start) = &range.start {
            let Some(start) = bound(self, start) else { return Ok(None) };
            matches = self.terms.at_most(start, value, signed);
        }
        if let Some(end) = &range.end {
            let Some(end) = bound(self, end) else { return Ok(None) };
            let within = match range.limits {
                syn::RangeLimits::HalfOpen(_) => self.terms.less(value, end, signed),
                syn::RangeLimits::Closed(_) => self.terms.at_most(value, end, signed),
            };
            matches = self.terms.and(matches, within);
        }
        Ok(Some(matches))
    }

    /// An event decides whether it matches, and gives a value to each name that it may bind.
    fn unknown_pattern(&mut self, pattern: &syn::Pat, place: &Place, found: &mut Bindings) -> Step<Term> {
        if holds_macro(pattern) {
            return Err(super::Stop::GaveUp);
        }
        let subject = if borrows(pattern) { self.hand_over(place) } else { self.borrow(place) };
        let outcome = self.event("pattern", self.at(first_span(pattern)), vec![subject], &Ty::Unknown)?;
        let outcome = self.seal(&outcome);
        for binding in names_in(pattern) {
            if !self.names_something(binding) {
                let name = spelled(&binding.ident);
                let handle = self.terms.named_part(outcome, &name);
                let (place, is_mutable) =
                    (self.temporary(Value::Opaque(handle, Ty::Unknown)), binding.mutability.is_some());
                let position = self.at(binding.ident.span());
                found.push(Binding { name, position, is_mutable, mode: Mode::Move, place });
            }
        }
        Ok(self.terms.free(outcome, 1))
    }
}

type Field<'p> = (String, &'p syn::Pat);

/// The fields of a tuple by number. After a `..` their numbers would depend on the type.
fn numbered(elements: &syn::punctuated::Punctuated<syn::Pat, syn::Token![,]>) -> Option<Vec<Field<'_>>> {
    let count = elements.iter().take_while(|element| !matches!(element, syn::Pat::Rest(_))).count();
    let fields = elements.iter().take(count).enumerate().map(|(index, element)| (index.to_string(), element));
    (count + 1 >= elements.len()).then(|| fields.collect())
}

fn first_span(pattern: &syn::Pat) -> proc_macro2::Span {
    let first_of = |path: &syn::Path| path.segments.first().map(|first| first.ident.span());
    let quick = match pattern {
        syn::Pat::Ident(it) => Some(it.ident.span()),
        syn::Pat::Path(it) => first_of(&it.path),
        syn::Pat::TupleStruct(it) => first_of(&it.path),
        syn::Pat::Struct(it) => first_of(&it.path),
        syn::Pat::Tuple(it) => Some(it.paren_token.span.open()),
        syn::Pat::Lit(it) => Some(it.lit.span()),
        _ => None,
    };
    quick.unwrap_or_else(|| syn::spanned::Spanned::span(pattern))
}

#[derive(Default)]
struct Survey<'p> {
    names: Vec<&'p syn::PatIdent>,
    holds_macro: bool,
}

impl<'p> Visit<'p> for Survey<'p> {
    fn visit_pat_ident(&mut self, binding: &'p syn::PatIdent) {
        self.names.push(binding);
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_macro(&mut self, _: &'p syn::Macro) {
        self.holds_macro = true;
    }
}

fn survey(pattern: &syn::Pat) -> Survey<'_> {
    let mut survey = Survey::default();
    survey.visit_pat(pattern);
    survey
}

fn names_in(pattern: &syn::Pat) -> Vec<&syn::PatIdent> {
    survey(pattern).names
}

fn holds_macro(pattern: &syn::Pat) -> bool {
    survey(pattern).holds_macro
}

/// The pattern holds a `ref mut`.
pub(super) fn borrows(pattern: &syn::Pat) -> bool {
    names_in(pattern).iter().any(|binding| binding.by_ref.is_some() && binding.mutability.is_some())
}
