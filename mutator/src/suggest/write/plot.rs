//! Finds the part that each step plays in a test: which call the test is about, what made its value, and what changed
//! that value.

use itertools::Itertools;

use crate::suggest::scenario::{Access, Call, Calls, Parameter, Role, Scenario, Step};
use crate::suggest::value::{Shape, Value};

/// These methods only expose a result, so a test is normally named after an earlier call.
pub const OBSERVERS: [&str; 9] =
    ["display", "fmt", "len", "as_str", "as_slice", "iter", "into_iter", "as_ref", "deref"];

pub struct Plot<'a> {
    scenario: &'a Scenario,
    pub steps: &'a [Step],
    pub calls: &'a Calls,
    /// The index of the step that the test is about.
    pub subject: usize,
    pub last: usize,
}

impl<'a> Plot<'a> {
    /// `functions` names the mutated functions.
    pub fn of(scenario: &'a Scenario, calls: &'a Calls, functions: &[&str]) -> Self {
        let (steps, last) = (&scenario.0, scenario.0.len() - 1);
        let is_mutated =
            |step: &Step| !calls[step.call].reads_a_field() && functions.contains(&&*calls[step.call].name);
        let does_work = |step: &Step| match &calls[step.call] {
            // An iterator does its work when it is collected.
            Call { role: Role::Helper, name, .. } => name == "collect",
            Call { role, name, .. } => *role == Role::Function && !OBSERVERS.contains(&&**name),
        };
        // If no step calls a mutated function directly, a test that ends in `format!` is about the formatting.
        let is_about_text = calls[steps[last].call].template.starts_with("format!") || functions.contains(&"fmt");
        let shows_a_value = is_about_text && !steps.iter().any(|step| step.wants_error);
        let subject =
            steps.iter().rposition(is_mutated).or(steps.iter().rposition(does_work).filter(|_| !shows_a_value));
        Self { scenario, steps, calls, subject: subject.unwrap_or(last), last }
    }

    pub fn call(&self, step: usize) -> &'a Call {
        &self.calls[self.steps[step].call]
    }

    /// Returns the step's literals without each `char` and `bool`, which a `Value` would present as a number.
    pub fn inputs_of<'s>(&self, step: &'s Step) -> Vec<&'s Value> {
        let shapes = self.calls[step.call].parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Literal { shape, .. } => Some(shape),
            Parameter::Value { .. } => None,
        });
        step.literals().zip(shapes).filter(|it| !matches!(it.1, Shape::Char | Shape::Bool)).map(|it| it.0).collect()
    }

    pub fn inputs(&self) -> Vec<&'a Value> {
        self.steps.iter().flat_map(|step| self.inputs_of(step)).collect()
    }

    /// Returns whether the subject is called for its effect on a value, which later steps then inspect.
    pub fn is_about_a_change(&self) -> bool {
        self.subject < self.last
            && self.steps[self.subject].uses(self.calls).any(|used| used.1 == Access::Mutable)
            && !self.scenario.is_used(self.subject)
    }

    pub fn makers(&self, step: usize) -> Vec<usize> {
        self.scenario.makers(step, self.calls)
    }

    /// Returns the earlier steps that change what this step works on and do not make it, the latest first.
    pub fn changes_before(&self, step: usize) -> Vec<usize> {
        let makers = self.makers(step);
        let changes_it =
            |&at: &usize| self.steps[at].uses(self.calls).any(|it| it.1 == Access::Mutable && makers.contains(&it.0));
        (0..step).rev().filter(|at| !makers.contains(at)).filter(changes_it).collect()
    }

    /// Returns whether the step is a method that gives a view of its receiver, as `iter` does. Users know the view by
    /// that method and not by its type.
    pub fn is_a_view(&self, step: usize) -> bool {
        let call = self.call(step);
        let returned = call.value.name.split('<').next().unwrap_or_default();
        matches!(call.parameters.first(), Some(Parameter::Value { .. }))
            && call.template.contains(&format!(".{}(", call.name))
            && (call.role == Role::Function && call.name != "build")
            && !(self.steps[step].wants_error || returned.ends_with(&format!("::{}", call.owner)))
    }

    /// Returns whether the step is a constructor that takes nothing, or only a size for a value that other calls
    /// change.
    pub fn makes_a_blank_value(&self, step: usize) -> bool {
        let call = self.call(step);
        let changes_it = |parameter: &Parameter| match parameter {
            Parameter::Value { access, name, .. } => *access == Access::Mutable && *name == call.value.name,
            Parameter::Literal { .. } => false,
        };
        let takes_a_size =
            matches!(call.parameters[..], [Parameter::Literal { shape: Shape::Integer("usize", ..), .. }])
                && self.calls.iter().flat_map(|it| &it.parameters).any(changes_it);
        call.role == Role::Function && call.template.ends_with(')') && (call.parameters.is_empty() || takes_a_size)
    }

    /// If the last step tests two values for equality or for an equal hash, and both are made from the same texts and
    /// numbers, returns the setter that was called on only one of them.
    pub fn only_difference(&self) -> Option<&'a Call> {
        let last = self.steps.last().filter(|_| ["eq", "hash"].contains(&&*self.call(self.last).name))?;
        let (left, right) =
            last.uses(self.calls).map(|it| self.scenario.recipe(it.0, self.calls).0.0).collect_tuple()?;
        let inputs = |steps: &[Step]| steps.iter().flat_map(|it| self.inputs_of(it)).cloned().collect_vec();
        let is_a_setter =
            |step: &&Step| step.uses(self.calls).any(|it| it.1 != Access::Shared) && step.literals().count() > 0;
        let setter = left.iter().chain(&right).filter(is_a_setter).exactly_one().ok()?;
        (inputs(&left) == inputs(&right)).then(|| &self.calls[setter.call])
    }
}
