//! What the syntax trees are reduced to: mutants, the sites that switch them, and the branches that lead there.
//! All of it is plain data, linked by ids.

use std::cmp::Reverse;
use std::ops::Range;

use index_vec::IndexVec;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cases::{Case, Difference};
use super::outline::Outline;
pub use super::syntax::Leaving;
use crate::config::Rule;
use crate::ids::{BodyId, ConditionId, FileId, MutantId, PremiseId, ProbeId};
use crate::source::{Edit, SkipReason, SourceFile};

#[derive(Default)]
pub struct Catalog {
    pub files: IndexVec<FileId, SourceFile>,
    pub bodies: IndexVec<BodyId, Body>,
    pub probes: IndexVec<ProbeId, Probe>,
    pub conditions: IndexVec<ConditionId, Condition>,
    pub premises: IndexVec<PremiseId, Premise>,
    pub calls: Vec<Call>,
    pub outline: Outline,
    pub unexamined: Vec<UnexaminedCode>,
    /// Some constant in generic code computes its value. The compiler evaluates such a constant only where that code is
    /// instantiated, so the statements of a function can decide whether another crate compiles.
    pub has_generic_constants: bool,
    /// The mutants are sorted by file, then by position.
    pub mutants: IndexVec<MutantId, Mutant>,
}

impl Catalog {
    pub fn body_of(&self, mutant: &Mutant) -> BodyId {
        self.probes[mutant.site].body
    }

    pub fn shape_of(&self, mutant: &Mutant) -> &Shape {
        match &self.probes[mutant.site].kind {
            ProbeKind::Site(shape) => shape,
            _ => &Shape::Constant,
        }
    }

    pub fn probes_of(&self, body: BodyId) -> impl Iterator<Item = ProbeId> {
        self.probes_within(body).filter(move |&probe| self.probes[probe].body == body)
    }

    /// Returns the probes of `body`, mixed with those of the functions nested in it. All of them follow its entry
    /// probe.
    pub fn probes_within(&self, body: BodyId) -> impl Iterator<Item = ProbeId> {
        let following = (self.bodies[body].entry.index()..self.probes.len()).map(ProbeId::new);
        following.take_while(move |&probe| {
            let (outer, inner) = (&self.bodies[body], &self.bodies[self.probes[probe].body]);
            inner.file == outer.file && outer.range.start <= inner.range.start && inner.range.end <= outer.range.end
        })
    }

    /// Returns each kind of unexamined code that `is_meant` selects, with its number of occurrences. The kind that
    /// covers the most text comes first.
    pub fn unexamined_in(&self, is_meant: impl Fn(&SourceFile, &Range<usize>) -> bool) -> Vec<(&Unexamined, usize)> {
        let places = self.unexamined.iter().filter(|code| is_meant(&self.files[code.file], &code.range));
        let kinds = places.map(|code| (&code.what, code.range.len())).into_group_map().into_iter();
        let kinds = kinds.sorted_by_key(|(what, sizes)| (Reverse(sizes.iter().sum::<usize>()), *what));
        kinds.map(|(what, sizes)| (what, sizes.len())).collect()
    }

    /// Returns the nearest block around `site` that has a probe in the woven code. For a site without a switch of its
    /// own, that probe is the only evidence that the site ran.
    pub fn traced_block(&self, site: ProbeId) -> ProbeId {
        let is_an_operand = |kind: &ProbeKind| matches!(kind, ProbeKind::Arm(arm) if arm.form == ArmForm::Operand);
        self.outwards(site).skip(1).find(|&probe| !is_an_operand(&self.probes[probe].kind)).unwrap_or(site)
    }

    /// Returns the probe, then each block around it up to the entry of its function.
    pub fn outwards(&self, probe: ProbeId) -> impl Iterator<Item = ProbeId> {
        std::iter::successors(Some(probe), |&inner| self.probes[inner].parent)
    }
}

pub struct Mutant {
    /// The id by which reports and `mutants.toml` refer to the mutant. Edits elsewhere do not change it.
    pub stored_id: String,
    /// The hashes by which the mutant is found again after `stored_id` has changed.
    pub likeness: String,
    pub name: String,
    pub operator: Operator,
    pub rule: Option<Rule>,
    pub idiom: Option<Idiom>,
    pub file: FileId,
    pub edit: Edit,
    /// The node that the operator rewrote.
    pub node: Range<usize>,
    pub site: ProbeId,
    /// The probe at which the runtime reads the value of the mutated expression.
    pub observer: Option<ProbeId>,
    /// The compiler builds the mutant only if this entry of `Catalog::conditions` holds.
    pub condition: ConditionId,
    /// The condition of each `cfg` between the crate root and the mutant.
    pub cfgs: Vec<String>,
    pub difference: Difference,
    pub viability: Viability,
    pub exactness: Exactness,
    /// The statement that the edit disables as the only step of a loop. If the compiler reaches this statement in the
    /// mutant, the loop never ends.
    pub endless_at: Option<Range<usize>>,
    pub skipped: Option<SkipReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Body,
    Binary,
    Unary,
    MatchArm,
    MatchGuard,
    StructField,
    Condition,
    Side,
    Statement,
    Exit,
    Literal,
    Twin,
    Fallback,
    Chain,
    Try,
    Variant,
    None,
    Bool,
    String,
    Range,
    Jump,
    Arguments,
    Method,
    /// Marks the two control mutants that an audit plants.
    Planted,
}

impl Operator {
    /// Returns the operator's name. Reports store the name and each stored id hashes it, so it must never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Binary => "binary",
            Self::Unary => "unary",
            Self::MatchArm => "match-arm",
            Self::MatchGuard => "match-guard",
            Self::StructField => "struct-field",
            Self::Condition => "condition",
            Self::Side => "side",
            Self::Statement => "statement",
            Self::Exit => "exit",
            Self::Literal => "literal",
            Self::Twin => "twin",
            Self::Fallback => "fallback",
            Self::Chain => "chain",
            Self::Try => "try",
            Self::Variant => "variant",
            Self::None => "none",
            Self::Bool => "bool",
            Self::String => "string",
            Self::Range => "range",
            Self::Jump => "jump",
            Self::Arguments => "arguments",
            Self::Method => "method",
            Self::Planted => "control",
        }
    }

    /// Returns whether the operator skips code that is seldom tested on purpose, and code whose mutants would each need
    /// their own build.
    pub fn is_selective(self) -> bool {
        (Self::Chain..=Self::Method).contains(&self)
    }

    pub fn is_in_cargo_mutants(self) -> bool {
        matches!(self, Self::Body | Self::Binary | Self::Unary | Self::MatchArm | Self::MatchGuard | Self::StructField)
    }
}

/// A common code pattern whose survivors all have the same cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// An early exit for empty input or for a value that is already set. The rest of the function would most likely
    /// give the same result.
    Shortcut,
    /// Arithmetic on literals, such as `10 * (1 << 20)`. The range covers the whole expression.
    Quantity(Range<usize>),
}

/// How a test can use a function.
#[derive(Clone, Default)]
pub struct Interface {
    /// The type or the trait of a method.
    pub owner: Option<String>,
    /// Another crate can probably call the function.
    pub is_exported: bool,
    pub returns_a_value: bool,
    /// The receiver or an argument is `&mut`.
    pub changes_an_input: bool,
}

/// Whether a switch at the mutant's site would behave as its diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exactness {
    /// The switch is exact, provided that the compiler confirms these premises.
    Exact(Vec<PremiseId>),
    NeedsCopy,
}

/// The claim that an expression has its type by itself, and takes none of it from how it is used.
pub struct Premise {
    pub body: BodyId,
    pub range: Range<usize>,
    /// The ranges of the unsuffixed numbers in the expression, which must not influence its type.
    pub numbers: Vec<Range<usize>>,
}

/// Says whether the plain diff compiles, given that the mutant's switch does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Viability {
    /// The diff compiles too.
    Follows,
    /// The diff may fail a lint that does not fire on the switch.
    Doubtful,
    Never(BadSyntax),
}

/// The reason why a diff is not valid Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BadSyntax {
    OrInLetChain,
    /// After the type of a cast, `<` starts generic arguments.
    LessAfterCast,
}

/// A function, or a constant expression outside any.
pub struct Body {
    pub file: FileId,
    pub name: String,
    /// The name as cargo-mutants writes it.
    pub full_name: String,
    pub name_range: Range<usize>,
    /// A function from its signature to its closing brace, or a constant from its name to the end of its value.
    pub range: Range<usize>,
    /// The statements of a function, or the constant expression.
    pub inside: Range<usize>,
    pub entry: ProbeId,
    pub is_function: bool,
    pub interface: Interface,
    pub const_token: Option<Range<usize>>,
    /// The range of the `(always)` in each `inline(always)` on the function.
    pub forced_inlining: Vec<Range<usize>>,
    /// The declared type of a `const` or `static`.
    pub value_type: Option<Range<usize>>,
    /// The function is async or returns `impl Trait`, so its statements decide whether its result is `Send`, say.
    pub has_opaque_type: bool,
    /// The `cfg` attributes on the function itself.
    pub conditions: String,
    /// A second copy of the statements would not clash with the first, and the two can be given one type.
    pub can_be_copied: bool,
    /// If the function returns `impl Iterator`, this is the range of its item type. Each copy then has its own type,
    /// and the runtime's `Either` unifies them.
    pub item_type: Option<Range<usize>>,
    /// A macro receives the body's tokens, and may wrap or rewrite them.
    pub is_under_a_macro: bool,
    /// For a procedural macro, the name of each parameter, or `None` for a `_`.
    pub macro_inputs: Option<Vec<Option<String>>>,
}

impl Body {
    pub fn is_main(&self) -> bool {
        self.full_name == "main"
    }

    /// Returns false only if a call qualified by the path segment `owner` surely means a function of another type.
    pub fn may_belong_to(&self, owner: Option<&str>) -> bool {
        let is_another_type = |owner: &str| {
            let mut words = self.full_name.split(|mark: char| !mark.is_alphanumeric() && mark != '_');
            owner != "Self"
                && owner.len() > 1
                && owner.starts_with(char::is_uppercase)
                && words.all(|word| word != owner)
        };
        !owner.is_some_and(is_another_type)
    }
}

/// The `cfg` attributes between the start of a body and some code inside it.
pub struct Condition {
    pub body: BodyId,
    pub attributes: String,
    /// The start of the enclosing `cfg_if!` branch, if any. Such a branch has a condition but no attribute.
    pub place: Option<usize>,
}

/// Code that was not searched for mutants.
pub struct UnexaminedCode {
    pub file: FileId,
    pub range: Range<usize>,
    pub what: Unexamined,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unexamined {
    MacroCall(String),
    MacroDefinition,
    /// A table of data, whose integers are not mutated.
    Table,
}

/// A call of a function or a method, identified only by name.
pub struct Call {
    pub name: String,
    /// The path segment before the name.
    pub owner: Option<String>,
    pub block: ProbeId,
    pub range: Range<usize>,
    /// The call is evaluated at compile time, whoever calls the body around it.
    pub in_constant: bool,
}

pub struct Probe {
    pub body: BodyId,
    /// The block that must run before this probe can be reached.
    pub parent: Option<ProbeId>,
    pub range: Range<usize>,
    /// The number of loops around the probe.
    pub loops: usize,
    pub kind: ProbeKind,
}

pub enum ProbeKind {
    Entry,
    Arm(Arm),
    /// Marks the code after a statement that can exit the block. The probe's range is that statement, and `next` is the
    /// start of the following one.
    After {
        next: usize,
    },
    /// The operand of a `?`.
    Try,
    Site(Shape),
    Observer(Observer),
}

/// One branch of a decision, such as an `if` block, a match arm, or the body of a loop or a closure.
pub struct Arm {
    /// The start of the deciding `if`, `match` or loop. A closure has none, nor has an `&&` outside a condition.
    pub keyword: Option<usize>,
    /// The condition, or what is matched.
    pub decider: Range<usize>,
    pub taken_when: Case,
    pub passed_when: Case,
    pub leaves: Option<Leaving>,
    pub form: ArmForm,
}

impl Arm {
    /// Returns whether the arm is the body of a loop or a closure, which counts as a step each time that it runs.
    pub fn repeats(&self) -> bool {
        self.form == ArmForm::LoopBody || self.keyword.is_none() && self.form != ArmForm::Operand
    }
}

/// Where an arm's probe goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmForm {
    /// The probe goes at the start of the range, which is the inside of a block.
    Block,
    LoopBody,
    /// The probe wraps the expression in the range.
    Expression,
    /// The probe goes in a new `else` after the range.
    MissingElse,
    /// No probe is woven. A guard, or the right side of `&&` or `||`, counts as reached when something in it is.
    Operand,
}

/// How the code in a site's range is switched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Each mutant is a second copy of the expression.
    Expression,
    /// The operands are evaluated once, so their temporaries live as long as they did. Only the operator is switched.
    Operands {
        operator: Range<usize>,
        by_reference: bool,
    },
    Operand {
        operator: Range<usize>,
    },
    /// The statement runs unless its mutant is on.
    Statement {
        leaves_or_assigns: bool,
    },
    /// The pattern of an arm, which matches unless its mutant is on.
    Pattern,
    /// The statements of a function, which may return at once instead.
    Return,
    /// No inline switch fits, for example because the compiler evaluates the code or takes a type from it.
    Constant,
}

pub struct Observer {
    pub reading: Reading,
    /// The expressions whose values are recorded.
    pub ranges: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Value,
    Option,
    Result,
    Vec,
    /// Reads the variable in this range, after the expression has assigned to it.
    Place(Range<usize>),
}
