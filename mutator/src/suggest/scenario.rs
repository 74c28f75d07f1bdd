//! A scenario is one input of the search: a sequence of calls. A variation of a test or of a control is a single call,
//! whose arguments are the literals of that test or control.

use index_vec::{IndexVec, define_index_type};

use super::value::{Shape, Value};

define_index_type! { pub struct CallId = u32; }

pub type Calls = IndexVec<CallId, Call>;

#[derive(Clone, Default)]
pub struct Call {
    /// The call as an expression, with `‹0›` for the first parameter and so on, and with each path enclosed in `«»`.
    pub template: String,
    pub parameters: Vec<Parameter>,
    /// The traits that must be in scope.
    pub imports: Vec<String>,
    pub name: String,
    /// The name of the type that the call belongs to, or empty for a free function.
    pub owner: String,
    pub role: Role,
    /// Whether the function's documentation mentions a panic, or its trait is one that is expected to panic.
    pub may_panic: bool,
    /// Whether the result may hold a reference to the arguments.
    pub borrows: bool,
    /// Whether the signature shows that the result borrows only what the arguments themselves borrow, as the item of an
    /// iterator does.
    pub outlives_its_arguments: bool,
    pub value: Type,
    pub error: Type,
    /// The index of the runner that makes this call. `number` identifies the call within that runner.
    pub runner: usize,
    pub number: usize,
    /// For a variation, the unchanged literals of the test or control. `None` for a call to a library.
    pub seed: Option<Vec<Value>>,
}

impl Call {
    pub fn reads_a_field(&self) -> bool {
        self.role == Role::Helper && self.template.ends_with(&format!("›.{}", self.name))
    }

    /// Returns whether the call is a plain `to_string()`.
    pub fn is_to_string(&self) -> bool {
        self.template == "‹0›.to_string()"
    }

    /// Returns the source of a closure that makes the call, in the form that the driver's `call!` takes.
    pub fn source(&self) -> String {
        let (mut pattern, mut types, mut body) = ("()".to_owned(), "()".to_owned(), self.template.clone());
        for (at, parameter) in self.parameters.iter().enumerate().rev() {
            let (wrapper, ty, place) = match parameter {
                Parameter::Literal { shape, .. } => ("Given", shape.rust_type(), ""),
                Parameter::Value { access: Access::Moved, written, .. } => ("Moved", written.clone(), ""),
                Parameter::Value { access: Access::Shared, written, .. } => ("Shared", written.clone(), "*"),
                Parameter::Value { access: Access::Mutable, written, .. } => ("Mutable", written.clone(), "*"),
            };
            pattern = format!("(__search::{wrapper}(a{at}), {pattern})");
            types =
                format!("(__search::{wrapper}<{}>, {types})", ty.replace("&'static ", "&").replace('&', "&'static "));
            body = body.replace(&format!("‹{at}›"), &format!("({place}a{at})"));
        }
        let imports: String = self.imports.iter().map(|path| format!("use ::{path} as _; ")).collect();
        format!("|{pattern}: {types}| {{ {imports}{body} }}").replace('«', "::").replace('»', "")
    }
}

/// Removes the `«»` around each path, so that the code spells paths in full and needs no imports.
pub fn in_full(code: &str) -> String {
    code.replace(['«', '»'], "")
}

impl Parameter {
    pub fn is_a_borrowed_literal(&self) -> bool {
        matches!(self, Self::Literal { shape: Shape::Text | Shape::Bytes, .. })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Function,
    /// The call only constructs or inspects a value.
    Helper,
    Debug,
}

#[derive(Clone, PartialEq)]
pub enum Parameter {
    Literal {
        shape: Shape,
        is_ambiguous: bool,
    },
    /// The result of an earlier call. `written` is its type as source text, and `name` is its `type_name`.
    Value {
        access: Access,
        written: String,
        name: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Moved,
    Shared,
    Mutable,
}

/// What the compiler reports about a type.
#[derive(Clone, Default)]
pub struct Type {
    pub name: String,
    pub is_copy: bool,
    pub needs_drop: bool,
    pub has_debug: bool,
    pub wrapper: Option<Wrapper>,
}

/// The type that wraps a call's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    Option,
    Result,
}

impl Type {
    /// Returns whether a value of this type can be passed for a parameter whose type has this name.
    pub fn fits(&self, access: Access, name: &str) -> bool {
        self.name == name
            || access != Access::Moved && self.name.strip_prefix("&mut ") == Some(name)
            || access == Access::Shared && self.name.strip_prefix('&') == Some(name)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Scenario(pub Vec<Step>);

#[derive(Clone, PartialEq)]
pub struct Step {
    pub call: CallId,
    pub arguments: Vec<Argument>,
    /// Whether later steps use this call's error instead of its value.
    pub wants_error: bool,
}

#[derive(Clone, PartialEq)]
pub enum Argument {
    Literal(Value),
    /// The result of the step with this index.
    Result(usize),
}

impl Step {
    pub fn result<'a>(&self, calls: &'a Calls) -> &'a Type {
        if self.wants_error { &calls[self.call].error } else { &calls[self.call].value }
    }

    /// Returns the earlier steps whose results this step takes, each with how it takes the result.
    pub fn uses<'a>(&'a self, calls: &'a Calls) -> impl Iterator<Item = (usize, Access)> + 'a {
        self.arguments.iter().zip(&calls[self.call].parameters).filter_map(|both| match both {
            (Argument::Result(step), Parameter::Value { access, .. }) => Some((*step, *access)),
            _ => None,
        })
    }

    /// Returns whether this step is the `to_string()` of the result of that one.
    pub fn displays(&self, step: usize, calls: &Calls) -> bool {
        calls[self.call].is_to_string() && self.arguments == [Argument::Result(step)]
    }

    pub fn literals(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().filter_map(|it| if let Argument::Literal(value) = it { Some(value) } else { None })
    }
}

/// Which results can still be used, as the borrow checker would see it.
pub struct Lifetimes {
    pub is_alive: Vec<bool>,
    /// For each step, the results that must be dropped before that step, the latest first.
    pub ended: Vec<Vec<usize>>,
}

impl Scenario {
    /// Returns the scenario that runs a test or a control unchanged, or `None` if the call is not a variation.
    pub fn as_it_stands(call: CallId, calls: &Calls) -> Option<Self> {
        let arguments = calls[call].seed.clone()?.into_iter().map(Argument::Literal).collect();
        Some(Self(vec![Step { call, arguments, wants_error: false }]))
    }

    /// Simulates the borrow checker. Returns `None` if a step uses a result that was moved, or that a borrow rules out.
    pub fn lifetimes(&self, calls: &Calls) -> Option<Lifetimes> {
        let (mut is_alive, mut ended) = (Vec::<bool>::new(), Vec::new());
        // For each result, `loans` lists the results that it borrows, and whether each borrow is mutable.
        let mut loans = Vec::<Vec<(usize, bool)>>::new();
        for step in &self.0 {
            let uses: Vec<_> = step.uses(calls).collect();
            let moves = |&(at, access): &(usize, Access)| access == Access::Moved && !self.0[at].result(calls).is_copy;
            let excludes = |used: &(usize, Access)| used.1 == Access::Mutable || moves(used);
            let clashes = |&(owner, is_mutable): &(usize, bool)| {
                uses.iter().any(|it| it.0 == owner && (is_mutable || excludes(it)))
            };
            let ending: Vec<_> =
                (0..loans.len()).rev().filter(|&at| is_alive[at] && loans[at].iter().any(clashes)).collect();
            ending.iter().for_each(|&at| is_alive[at] = false);
            let is_used_twice = |used: &(usize, Access)| uses.iter().filter(|other| other.0 == used.0).count() > 1;
            if uses.iter().any(|used| is_alive.get(used.0) != Some(&true) || excludes(used) && is_used_twice(used)) {
                return None;
            }
            let borrowed = uses.iter().filter(|it| it.1 != Access::Moved && !calls[step.call].outlives_its_arguments);
            let borrowed = borrowed.map(|it| (it.0, it.1 == Access::Mutable));
            let inherited = uses.iter().flat_map(|used| loans[used.0].iter().copied());
            let own = borrowed.chain(inherited).filter(|_| calls[step.call].borrows).collect();
            uses.iter().filter(|used| moves(used)).for_each(|used| is_alive[used.0] = false);
            loans.push(own);
            is_alive.push(true);
            ended.push(ending);
        }
        Some(Lifetimes { is_alive, ended })
    }

    /// Returns the scenario without the steps that `keeps` rejects, and without the steps that need their results.
    pub fn filtered(&self, keeps: impl Fn(usize) -> bool) -> Self {
        let (mut steps, mut places) = (Vec::new(), Vec::new());
        for (at, step) in self.0.iter().enumerate() {
            let moved = |argument: &Argument| match argument {
                Argument::Result(from) => places.get(*from).copied().flatten().map(Argument::Result),
                literal => Some(literal.clone()),
            };
            let arguments: Option<Vec<_>> = keeps(at).then(|| step.arguments.iter().map(moved).collect()).flatten();
            places.push(arguments.as_ref().map(|_| steps.len()));
            steps.extend(arguments.map(|arguments| Step { arguments, ..*step }));
        }
        Self(steps)
    }

    /// Returns only the steps that determine the final state of this result, and the result's index among them.
    pub fn recipe(&self, result: usize, calls: &Calls) -> (Self, usize) {
        let mut is_needed = vec![false; self.0.len()];
        is_needed[result] = true;
        for (at, step) in self.0.iter().enumerate().rev() {
            is_needed[at] |= step.uses(calls).any(|(used, access)| access == Access::Mutable && is_needed[used]);
            step.uses(calls)
                .filter(|_| is_needed[at])
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| is_needed[it.0] = true);
        }
        (self.filtered(|at| is_needed[at]), is_needed[..result].iter().filter(|it| **it).count())
    }

    /// Inserts the steps of `other` before the step at index `at`.
    pub fn insert(&mut self, at: usize, mut other: Vec<Step>) {
        let count = other.len();
        for argument in self.0[at..].iter_mut().flat_map(|step| &mut step.arguments) {
            if let Argument::Result(from) = argument {
                *from += if *from >= at { count } else { 0 };
            }
        }
        self.0.splice(at..at, other.drain(..));
    }

    /// Appends the steps of `other`, and returns the new index of the first of them.
    pub fn append(&mut self, other: &Self) -> usize {
        let start = self.0.len();
        self.0.extend(other.0.iter().cloned());
        for argument in self.0[start..].iter_mut().flat_map(|step| &mut step.arguments) {
            if let Argument::Result(from) = argument {
                *from += start;
            }
        }
        start
    }

    /// Returns the step that made this step's first argument, the step that made that one's, and so on.
    pub fn makers(&self, step: usize, calls: &Calls) -> Vec<usize> {
        let maker = |step: &usize| self.0[*step].uses(calls).next().map(|used| used.0);
        std::iter::successors(maker(&step), maker).collect()
    }

    /// Returns whether a later step takes the result of this one.
    pub fn is_used(&self, step: usize) -> bool {
        self.0.iter().any(|later| later.arguments.contains(&Argument::Result(step)))
    }

    pub fn runner(&self, calls: &Calls) -> usize {
        self.0.first().map_or(0, |step| calls[step.call].runner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `Lifetimes::ended` for these steps, each of which is a call and the step whose result it takes. Call 0
    /// makes a value, call 1 returns a borrow of its argument, call 2 mutates its argument, and call 3 consumes it.
    fn scenario(steps: &[(usize, Option<usize>)]) -> Option<Vec<Vec<usize>>> {
        let call = |access: Option<Access>, borrows| Call {
            parameters: Vec::from_iter(access.map(|access| Parameter::Value {
                access,
                written: "".into(),
                name: "".into(),
            })),
            borrows,
            ..Call::default()
        };
        let [shared, mutable, moved] = [Access::Shared, Access::Mutable, Access::Moved].map(Some);
        let calls =
            [call(None, false), call(shared, true), call(mutable, false), call(moved, false)].into_iter().collect();
        let step = |&(call, from): &(usize, Option<usize>)| Step {
            call: call.into(),
            arguments: Vec::from_iter(from.map(Argument::Result)),
            wants_error: false,
        };
        Scenario(steps.iter().map(step).collect()).lifetimes(&calls).map(|it| it.ended)
    }

    #[test]
    fn a_borrow_ends_where_its_owner_changes_and_cannot_be_used_after() {
        assert_eq!(scenario(&[(0, None), (1, Some(0)), (2, Some(0))]).unwrap(), [vec![], vec![], vec![1]]);
        assert!(scenario(&[(0, None), (1, Some(0)), (2, Some(1)), (2, Some(0))]).is_some());
        assert!(scenario(&[(0, None), (1, Some(0)), (2, Some(0)), (2, Some(1))]).is_none());
        assert!(scenario(&[(0, None), (3, Some(0)), (1, Some(0))]).is_none());
    }
}
