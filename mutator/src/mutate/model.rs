//! What the syntax trees are boiled down to: mutants, the sites that switch them, and the branches that lead there.
//! All of it is plain data, linked by index.

use std::ops::Range;

use crate::discover::SourceFile;
use crate::edit::Edit;

/// The number by which the runtime knows a place in the code: an index into `Catalog::probes`.
pub type ProbeId = usize;

#[derive(Default)]
pub struct Catalog {
    pub files: Vec<SourceFile>,
    pub bodies: Vec<Body>,
    pub probes: Vec<Probe>,
    pub conditions: Vec<Condition>,
    pub calls: Vec<Call>,
    /// By file, then by place.
    pub mutants: Vec<Mutant>,
}

impl Catalog {
    pub fn body_of(&self, mutant: &Mutant) -> usize {
        self.probes[mutant.site].body
    }

    pub fn shape_of(&self, mutant: &Mutant) -> &Shape {
        match &self.probes[mutant.site].kind {
            ProbeKind::Site(shape) => shape,
            _ => &Shape::Constant,
        }
    }

    /// They follow its entry, mixed with those of the functions inside it.
    pub fn probes_of(&self, body: usize) -> impl Iterator<Item = ProbeId> {
        let following = self.bodies[body].entry..self.probes.len();
        let inside = following.take_while(move |&probe| {
            let (outer, inner) = (&self.bodies[body], &self.bodies[self.probes[probe].body]);
            inner.file == outer.file && outer.range.start <= inner.range.start && inner.range.end <= outer.range.end
        });
        inside.filter(move |&probe| self.probes[probe].body == body)
    }

    /// The probe, then each block around it up to the entry of its function.
    pub fn outwards(&self, probe: ProbeId) -> impl Iterator<Item = ProbeId> {
        std::iter::successors(Some(probe), |&inner| self.probes[inner].parent)
    }
}

pub struct Mutant {
    pub id: String,
    pub name: String,
    pub operator: &'static str,
    pub file: usize,
    pub edit: Edit,
    /// The node that the operator rewrote.
    pub node: Range<usize>,
    pub site: ProbeId,
    /// Where the runtime reads the value of the mutated expression.
    pub observer: Option<ProbeId>,
    /// The compiler builds it only if this one of `Catalog::conditions` holds.
    pub condition: usize,
    pub difference: Difference,
    pub viability: Viability,
    pub skipped: Option<String>,
}

/// When the mutated expression has another value than the original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Always,
    /// Completes "a case in which …".
    When(String),
    /// A literal, which differs every time. For a bound, the case in which that matters.
    Literal(Option<String>),
    /// It has no value to speak of. Names what is lost.
    Effect(String),
    /// An early exit is lost. Names what is done instead.
    GoesOn(String),
}

/// What a switch that compiles says about the plain diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Viability {
    /// The diff compiles too.
    Follows,
    /// Beside the original, the mutant could escape a lint or borrow a type that it cannot infer alone.
    Doubtful,
    /// The diff is no valid Rust, for this reason.
    Never(&'static str),
}

/// A function, or a constant expression outside any.
pub struct Body {
    pub file: usize,
    pub name: String,
    /// The name as cargo-mutants writes it.
    pub full_name: String,
    pub name_range: Range<usize>,
    /// The whole item.
    pub range: Range<usize>,
    /// The statements of a function, or the constant expression.
    pub inside: Range<usize>,
    pub entry: ProbeId,
    pub is_function: bool,
    pub const_token: Option<Range<usize>>,
    /// The declared type of a `const` or `static`.
    pub value_type: Option<Range<usize>>,
    /// Its own `cfg` attributes.
    pub conditions: String,
    /// A second copy of its statements would neither clash with the first nor have another type.
    pub can_be_copied: bool,
}

impl Body {
    pub fn is_main(&self) -> bool {
        self.full_name == "main"
    }
}

/// The `cfg` attributes between the start of a body and some code inside it.
pub struct Condition {
    pub body: usize,
    pub attributes: String,
    /// Set inside a `cfg_if!`, whose conditions are no attributes: the start of the branch.
    pub place: Option<usize>,
}

/// A mention of a function by name.
pub struct Call {
    pub name: String,
    /// The path segment before the name.
    pub owner: Option<String>,
    pub block: ProbeId,
    pub range: Range<usize>,
    /// It runs in the compiler, whoever calls the body around it.
    pub in_constant: bool,
}

pub struct Probe {
    pub body: usize,
    /// The block that must run before this can.
    pub parent: Option<ProbeId>,
    pub range: Range<usize>,
    /// How many loops lie around it.
    pub loops: usize,
    pub kind: ProbeKind,
}

pub enum ProbeKind {
    Entry,
    Arm(Arm),
    /// The statements after one that can leave the block. The range is that of the statement.
    After {
        next: usize,
    },
    /// The operand of a `?`.
    Try,
    Site(Shape),
    Observer(Observer),
}

/// One way out of a decision.
pub struct Arm {
    /// The start of the deciding `if`, `match` or loop. A closure or a lone `&&` has none.
    pub keyword: Option<usize>,
    /// The condition, or what is matched.
    pub decider: Range<usize>,
    /// Completes "a case in which …".
    pub taken_when: String,
    pub passed_when: String,
    pub leaves: Option<Leaving>,
    pub form: ArmForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    Return,
    Panic,
    Break,
    Continue,
}

/// Where an arm's probe goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmForm {
    /// At the start of the range, which is the inside of a block.
    Block,
    LoopBody,
    /// Around the range.
    Expression,
    /// In a new `else` after the range.
    MissingElse,
    /// Nowhere: the right side of `&&` or `||` counts as reached when something in it is.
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
    /// It runs unless its mutant is on.
    Statement {
        leaves_or_assigns: bool,
    },
    /// The pattern of an arm, which matches unless its mutant is on.
    Pattern,
    /// The statements of a function, which may return at once instead.
    Return,
    /// The same for `impl Iterator`, where both versions must have one type.
    Iterator,
    /// It binds names for the code after it, so only a copy of the whole function can change it.
    Binding,
    /// Only a rebuild can change it.
    Constant,
}

pub struct Observer {
    pub reading: Reading,
    /// The expressions whose values count.
    pub ranges: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Value,
    Option,
    Result,
    Vec,
    /// The variable in this range, once the expression has assigned to it.
    Place(Range<usize>),
}
