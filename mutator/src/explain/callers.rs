//! Finds the exported function through which a test can reach a private one. Calls are matched by name, and this module
//! does no I/O.

use std::collections::{HashMap, HashSet, VecDeque};

use itertools::Itertools;

use crate::baseline::Baseline;
use crate::ids::{BodyId, TestId};
use crate::mutate::{Call, Catalog};

/// The search stops at this many functions, because a longer one would most likely end in an unrelated function.
const MOST_VISITED: usize = 200;

pub struct Callers<'a> {
    catalog: &'a Catalog,
    baseline: &'a Baseline,
    calls: HashMap<&'a str, Vec<&'a Call>>,
    namesakes: HashMap<&'a str, usize>,
}

impl<'a> Callers<'a> {
    pub fn new(catalog: &'a Catalog, baseline: &'a Baseline) -> Self {
        let calls = catalog.calls.iter().into_group_map_by(|call| call.name.as_str());
        Self { catalog, baseline, calls, namesakes: catalog.bodies.iter().counts_by(|body| body.name.as_str()) }
    }

    /// Returns the calls that can refer only to this function.
    pub fn certain_calls(&self, callee: BodyId) -> impl Iterator<Item = &'a Call> {
        self.possible_calls(callee).filter(move |call| self.is_certain(call, callee))
    }

    /// Returns the nearest exported function that leads to `body`, which may be `body` itself.
    pub fn exported(&self, body: BodyId) -> Option<BodyId> {
        let (mut queue, mut seen) = (VecDeque::from([body]), HashSet::from([body]));
        while let Some(callee) = queue.pop_front().filter(|_| seen.len() < MOST_VISITED) {
            if self.catalog.bodies[callee].interface.is_exported {
                return Some(callee);
            }
            let entering = self.baseline.reaching(self.catalog.bodies[callee].entry).collect();
            let only_caller = self.only_unreached_caller(callee);
            let is_meant = |call: &&Call| {
                self.is_certain(call, callee)
                    || self.runs_only_in(call, &entering)
                    || only_caller == Some(self.catalog.probes[call.block].body)
            };
            let callers = self.possible_calls(callee).filter(is_meant).map(|call| self.catalog.probes[call.block].body);
            // Prefer the caller that most tests reach, because a new test can most easily call it too.
            let by_use =
                |&caller: &BodyId| std::cmp::Reverse(self.baseline.reaching(self.catalog.bodies[caller].entry).count());
            queue.extend(callers.filter(|&caller| seen.insert(caller)).sorted_by_key(by_use));
        }
        None
    }

    /// If no test enters the function, no test has made the call that means it. Returns the caller if all such calls
    /// are in one other function.
    fn only_unreached_caller(&self, callee: BodyId) -> Option<BodyId> {
        if self.baseline.is_reached(self.catalog.bodies[callee].entry) {
            return None;
        }
        let unreached = self.possible_calls(callee).filter(|call| !self.baseline.is_reached(call.block));
        let callers = unreached.map(|call| self.catalog.probes[call.block].body).filter(|&caller| caller != callee);
        callers.unique().exactly_one().ok()
    }

    fn possible_calls(&self, callee: BodyId) -> impl Iterator<Item = &'a Call> {
        let callee = &self.catalog.bodies[callee];
        let calls = self.calls.get(callee.name.as_str()).into_iter().flatten().copied();
        calls.filter(move |call| callee.may_belong_to(call.owner.as_deref()))
    }

    fn is_certain(&self, call: &Call, callee: BodyId) -> bool {
        call.owner.as_deref().is_some_and(|owner| owner != "Self" && owner.starts_with(char::is_uppercase))
            || self.namesakes[self.catalog.bodies[callee].name.as_str()] == 1
    }

    /// Returns whether some test reaches the call, and every test that does is among those `entering` the callee.
    fn runs_only_in(&self, call: &Call, entering: &HashSet<TestId>) -> bool {
        self.baseline.is_reached(call.block) && self.baseline.reaching(call.block).all(|test| entering.contains(&test))
    }
}
