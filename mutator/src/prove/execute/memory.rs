//! Memory that others can change: behind `&mut`, or in a variable that was lent out.
//!
//! What an address holds depends on the last event. Only a plain store lets us look further back.

use super::{Machine, Step, Value};
use crate::prove::names::Ty;
use crate::prove::terms::{Node, Term};

/// A longer run of stores is not looked through.
const MAX_LOADS: usize = 4_000;

#[derive(Clone)]
pub(super) struct Store {
    before: Term,
    address: Term,
    value: Value,
}

impl Machine<'_> {
    pub(super) fn load(&mut self, address: Term, ty: &Ty) -> Value {
        self.load_in(self.state.world, address, ty)
    }

    fn load_in(&mut self, world: Term, address: Term, ty: &Ty) -> Value {
        if let Some((_, value)) = self.loads.get(&(world, address)).filter(|(known, _)| known == ty) {
            return value.clone();
        }
        let has_budget = self.loads.len() < MAX_LOADS;
        let store = self.reference.unwrap_or(&self.record).stores.get(&world).filter(|_| has_budget).cloned();
        let value = match (self.terms.node(world), store) {
            (Node::Choose(test, yes, no), _) if has_budget => {
                let (yes, no) = (self.load_in(yes, address, ty), self.load_in(no, address, ty));
                self.merge(test, &yes, &no)
            }
            (_, Some(store)) if store.address == address => store.value,
            (_, Some(store)) if self.are_apart(store.address, address) => self.load_in(store.before, address, ty),
            _ => {
                let moment = self.terms.tagged("load", world);
                let handle = self.terms.pair(moment, address);
                self.value_of(handle, ty)
            }
        };
        self.loads.insert((world, address), (ty.clone(), value.clone()));
        value
    }

    /// Writes over a value. To write the bits that are already there is to do nothing.
    pub(super) fn overwrite(&mut self, position: usize, address: Term, ty: &Ty, value: Value) -> Step<()> {
        let old = self.load(address, ty);
        if self.may_drop(ty) {
            let address = Value::Opaque(address, Ty::Inert);
            return self.event("replace", position, vec![address, value], &Ty::Unknown).map(drop);
        }
        let unchanged = old.same(&value, self.terms);
        let changes = self.terms.not(unchanged);
        self.only_if(changes, |this| this.store(position, address, value))
    }

    pub(super) fn store(&mut self, position: usize, address: Term, value: Value) -> Step<()> {
        let (before, label) = (self.state.world, self.terms.label("store", position));
        let after = self.step(label, Value::Tuple([Value::Opaque(address, Ty::Inert), value.clone()].into()))?;
        self.record.stores.insert(after, Store { before, address, value });
        Ok(())
    }

    /// Two addresses that part at differently named fields of one object, or at two variables, cannot overlap.
    fn are_apart(&self, a: Term, b: Term) -> bool {
        let ((root_a, a), (root_b, b)) = (self.route(a), self.route(b));
        let is_name = |&term: &Term| matches!(self.terms.node(term), Node::Word(_) | Node::Number(_));
        root_a == root_b && a.iter().zip(&b).any(|(a, b)| a != b && is_name(a) && is_name(b))
    }

    fn route(&self, mut address: Term) -> (Term, Vec<Term>) {
        let mut parts = Vec::new();
        while let Node::Part(whole, name) = self.terms.node(address) {
            parts.push(name);
            address = whole;
        }
        parts.reverse();
        (address, parts)
    }
}
