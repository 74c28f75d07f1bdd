//! Builds a sequence of calls, or changes one.

use std::collections::HashMap;

use itertools::Itertools;

use super::literals::Literals;
use crate::suggest::scenario::{Access, Argument, CallId, Calls, Parameter, Scenario, Step};
use crate::suggest::value::{Shape, Value};

const MOST_STEPS: usize = 16;
const DEEPEST: usize = 3;
const RECIPES_KEPT: usize = 60;

/// How to produce and how to use a value of each type. Each map is keyed by the type's name without `&` or `&mut`.
#[derive(Default)]
pub struct Uses {
    /// The calls that return the type, each with whether the type is the call's error.
    producers: HashMap<String, Vec<(CallId, bool)>>,
    consumers: HashMap<String, Vec<CallId>>,
    /// The consumers whose result has told a mutant apart.
    witnesses: HashMap<String, Vec<CallId>>,
    /// Sequences of steps that are known to produce the type, each with the index of the step that returns the value.
    recipes: HashMap<String, Vec<(Scenario, usize)>>,
}

fn bare(name: &str) -> &str {
    name.strip_prefix("&mut ").or(name.strip_prefix('&')).unwrap_or(name)
}

impl Uses {
    pub fn of(calls: &Calls) -> Self {
        let mut uses = Self::default();
        for (id, call) in calls.iter_enumerated() {
            for (result, is_error) in [(&call.value, false), (&call.error, true)] {
                uses.producers.entry(bare(&result.name).to_owned()).or_default().push((id, is_error));
            }
            for parameter in &call.parameters {
                if let Parameter::Value { name, .. } = parameter {
                    uses.consumers.entry(bare(name).to_owned()).or_default().push(id);
                }
            }
        }
        uses
    }

    /// Remembers the last call of a scenario that kills a mutant.
    pub fn learn_from_a_kill(&mut self, Scenario(steps): &Scenario, calls: &Calls) {
        let Some(last) = steps.last() else { return };
        for (used, _) in last.uses(calls) {
            let known = self.witnesses.entry(bare(&steps[used].result(calls).name).to_owned()).or_default();
            known.extend((!known.contains(&last.call)).then_some(last.call));
        }
    }

    /// Remembers how the scenario produces the value of step `at`, which must be known to succeed.
    pub fn learn(&mut self, scenario: &Scenario, at: usize, calls: &Calls, dice: &mut fastrand::Rng) {
        let name = bare(&scenario.0[at].result(calls).name);
        let (recipe, result) = scenario.recipe(at, calls);
        if self.consumers.contains_key(name) && recipe.0.len() <= MOST_STEPS / 2 {
            let known = self.recipes.entry(name.to_owned()).or_default();
            if known.len() == RECIPES_KEPT {
                known.swap_remove(dice.usize(..RECIPES_KEPT));
            }
            known.push((recipe, result));
        }
    }
}

pub struct Builder<'a> {
    pub calls: &'a Calls,
    pub uses: &'a Uses,
    pub literals: Literals<'a>,
    pub scenario: Scenario,
}

impl Builder<'_> {
    /// Returns the scenario, or `None` if it is empty, is too long, or would be rejected by the borrow checker.
    pub fn finish(self) -> Option<Scenario> {
        let is_sound =
            (1..=MOST_STEPS).contains(&self.scenario.0.len()) && self.scenario.lifetimes(self.calls).is_some();
        is_sound.then_some(self.scenario)
    }

    /// Makes one random change to the scenario.
    pub fn change(&mut self) -> Option<()> {
        let (length, is_a_variation) =
            (self.scenario.0.len(), self.calls[self.scenario.0.first()?.call].seed.is_some());
        let at = self.literals.dice.usize(..length);
        match self.literals.dice.u8(..20) {
            _ if is_a_variation => self.change_a_literal(0)?,
            0..=9 => self.change_a_literal(0).or_else(|| self.use_result(at))?,
            10..=12 => self.use_result(length - 1).or_else(|| self.use_result(at))?,
            13 | 14 => self.use_result(at)?,
            15 | 16 => {
                let rest = self.scenario.0.split_off(self.literals.dice.usize(at..length) + 1);
                let kept = self.scenario.0.len();
                self.use_result(at)?;
                let added = self.scenario.0.split_off(kept);
                self.scenario.0.extend(rest);
                self.scenario.insert(kept, added);
            }
            17 => {
                let step = self.scenario.0[at].clone();
                self.scenario.insert(at, vec![step]);
                self.change_a_literal(at);
            }
            18 => self.scenario = self.scenario.filtered(|other| other != at),
            _ => {
                let last = self.scenario.0.pop()?;
                self.add(last.call, None, 0)?;
            }
        }
        Some(())
    }

    /// Keeps the calls and changes their literals. Each step first takes the arguments of the same call in `model`.
    pub fn refill(&mut self, model: Option<&Scenario>) -> Option<()> {
        for step in &mut self.scenario.0 {
            let alike = model.into_iter().flat_map(|it| &it.0).filter(|it| it.call == step.call).collect_vec();
            let Some(alike) = self.literals.dice.choice(alike) else { continue };
            let both = step.arguments.iter_mut().zip(&alike.arguments);
            both.filter(|it| matches!(it.1, Argument::Literal(_))).for_each(|(own, other)| own.clone_from(other));
        }
        let changes = self.literals.dice.usize(usize::from(model.is_none())..3);
        (0..changes).try_for_each(|_| self.change_a_literal(0))
    }

    /// Adds a call that takes the result of this step. That is often a call which has told another mutant apart.
    pub fn use_result(&mut self, step: usize) -> Option<()> {
        let name = bare(&self.scenario.0.get(step)?.result(self.calls).name);
        let witnesses = self.uses.witnesses.get(name).filter(|_| self.literals.dice.u8(..3) == 0);
        let call = *self.literals.dice.choice(witnesses.or(self.uses.consumers.get(name))?)?;
        self.add(call, Some(step), 0).map(drop)
    }

    /// Appends the call, after any steps that its arguments need, and returns the index of its step. The call takes the
    /// result of step `first` if a parameter fits it.
    pub fn add(&mut self, call: CallId, mut first: Option<usize>, depth: usize) -> Option<usize> {
        let (calls, mut arguments) = (self.calls, Vec::new());
        self.literals.others = self.scenario.0.iter().flat_map(Step::literals).cloned().collect();
        for parameter in &calls[call].parameters {
            arguments.push(match parameter {
                Parameter::Literal { shape, .. } => {
                    let value = self.literals.draw(shape);
                    self.literals.others.push(value.clone());
                    Argument::Literal(value)
                }
                Parameter::Value { access, name, .. } => {
                    let given = first.take_if(|step| self.scenario.0[*step].result(calls).fits(*access, name));
                    Argument::Result(given.or_else(|| self.value(*access, name, &arguments, depth))?)
                }
            });
        }
        self.scenario.0.push(Step { call, arguments, wants_error: false });
        Some(self.scenario.0.len() - 1)
    }

    /// Finds or adds a step whose result fits a parameter of the type `name`, and returns the step's index. `taken`
    /// holds the call's earlier arguments.
    fn value(&mut self, access: Access, name: &str, taken: &[Argument], depth: usize) -> Option<usize> {
        let (calls, is_alive) = (self.calls, self.scenario.lifetimes(self.calls)?.is_alive);
        let fitting =
            (0..is_alive.len()).filter(|&at| is_alive[at] && self.scenario.0[at].result(calls).fits(access, name));
        let (used, free): (Vec<_>, Vec<_>) = fitting.partition(|&at| taken.contains(&Argument::Result(at)));
        let dice = &mut *self.literals.dice;
        if let Some(step) = dice.choice(free).filter(|_| dice.u8(..4) != 0) {
            return Some(step);
        }
        // Comparisons differ on equal or nearly equal values, so sometimes rebuild the call's other argument.
        let twin = used.first().filter(|_| dice.bool()).map(|&step| self.scenario.recipe(step, calls));
        let known = self.uses.recipes.get(bare(name)).and_then(|it| dice.choice(it)).filter(|_| dice.u8(..5) != 0);
        let step = match twin.as_ref().or(known) {
            Some((recipe, result)) => {
                let start = self.scenario.append(recipe);
                if self.literals.dice.u8(..3) == 0 {
                    self.change_a_literal(start);
                }
                start + result
            }
            None => {
                let &(call, is_error) =
                    dice.choice(self.uses.producers.get(bare(name)).filter(|_| depth < DEEPEST)?)?;
                let step = self.add(call, None, depth + 1)?;
                self.scenario.0[step].wants_error = is_error;
                step
            }
        };
        self.scenario.0[step].result(calls).fits(access, name).then_some(step)
    }

    /// Changes one random literal in the steps from index `from` on.
    fn change_a_literal(&mut self, from: usize) -> Option<()> {
        self.literals.others = self.scenario.0.iter().flat_map(Step::literals).cloned().collect();
        let steps = self.scenario.0[from..].iter_mut();
        let both = steps.flat_map(|step| step.arguments.iter_mut().zip(&self.calls[step.call].parameters));
        let mut literals = both.filter_map(|both| match both {
            (Argument::Literal(value), Parameter::Literal { shape, .. }) => Some((value, shape)),
            _ => None,
        });
        let mut literals = literals.by_ref().collect_vec();
        // A long string has more to change than a number or a flag, so it is picked more often.
        let weight = |(value, shape): &(&mut Value, &Shape)| match value {
            Value::Bytes(bytes) => 4 + bytes.len().min(200) / 12,
            _ if **shape == Shape::Bool => 1,
            _ => 2,
        };
        let lots = literals.iter().enumerate().flat_map(|(at, it)| std::iter::repeat_n(at, weight(it))).collect_vec();
        let (value, shape) = &mut literals[self.literals.dice.choice(lots)?];
        **value = self.literals.change(shape, value);
        Some(())
    }
}
