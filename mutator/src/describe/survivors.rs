//! Puts into words why a survivor lived.

use itertools::Itertools;

use super::advice::advice;
use super::cases::case;
use super::run::Words;
use crate::explain::{Branch, BranchFact, Explanation, Reason, Spread, Traffic, Uncompared, Version};
use crate::mutate::{Catalog, Idiom, Leaving, Mutant, Shape};
use crate::os::shared_memory::BETWEEN_OPERANDS;
use crate::report::{self, Kind, Span, Survival};

/// A report keeps the names of this many tests for each survivor, and counts the rest.
const NAMED_TESTS: usize = 100;

pub fn survival(words @ &Words { catalog, test_name }: &Words, mutant: &Mutant, explanation: &Explanation) -> Survival {
    let mut survival = Survival {
        kind: Kind::Reached,
        says: String::new(),
        branch: branch(catalog, &explanation.branch),
        path: explanation.path.iter().map(|step| branch(catalog, step)).collect(),
        tests: explanation.tests.iter().take(NAMED_TESTS).map(|&test| test_name(test).to_owned()).collect(),
        test_count: explanation.tests.len(),
        values: None,
        divergence: None,
        to_kill: advice(words, mutant, explanation),
        spread: explanation.spread.map(|spread| match spread {
            Spread::PublicResultChanged(..) => report::Spread::PublicResultChanged,
            Spread::PublicResultsSame => report::Spread::PublicResultsSame,
            Spread::OwnResultSame(_) => report::Spread::OwnResultSame,
        }),
        is_public: catalog.bodies[catalog.body_of(mutant)].interface.is_exported,
        idiom: mutant.idiom.as_ref().map(|idiom| match idiom {
            Idiom::Shortcut => report::SHORTCUT.to_owned(),
            Idiom::Quantity(code) => catalog.files[mutant.file].one_line(code),
        }),
    };
    (survival.kind, survival.says) = match &explanation.reason {
        Reason::NeverReached { is_certain } => {
            // The caveat is appended to the branch's text, because every view shows the branch.
            if !is_certain {
                survival.branch.arm += ", as far as can be seen: some tests run only on ordinary builds, where what they reach is not recorded";
            }
            (Kind::NeverReached, format!("no test runs this code; {}", survival.branch.arm))
        }
        Reason::NeverDiffered { times, operands } => {
            survival.values = (!operands.is_empty())
                .then(|| operands.iter().map(|pair| named_operands(catalog, mutant, pair)).join("; "));
            (Kind::NeverDiffered, never_differed(*times))
        }
        Reason::Unnoticed { change, divergence } => {
            survival.divergence = divergence.as_ref().map(|(version, at)| only_taken_by(*version, branch(catalog, at)));
            let change = change.as_ref().map_or("the mutant changed the value".to_owned(), |[was, is]| {
                format!("the mutant changed the value `{was}` to `{is}`")
            });
            (Kind::Unnoticed, format!("{change}, and every test still passed"))
        }
        Reason::Reached(why) => (Kind::Reached, uncompared(*why).to_owned()),
    };
    if let Some(Spread::OwnResultSame(test)) = explanation.spread {
        let function = &catalog.bodies[catalog.body_of(mutant)].name;
        survival.says += &format!("; `{function}` still returned the same in {}", test_name(test));
    }
    survival
}

/// Says which operand had which of the two values.
fn named_operands(catalog: &Catalog, mutant: &Mutant, values: &str) -> String {
    let (Shape::Operands { operator, .. }, site) = (catalog.shape_of(mutant), &catalog.probes[mutant.site].range)
    else {
        return values.replace(BETWEEN_OPERANDS, " and ");
    };
    let (file, operands) = (&catalog.files[mutant.file], [site.start..operator.start, operator.end..site.end]);
    let named = operands.iter().map(|code| file.quote(code)).zip(values.split(BETWEEN_OPERANDS));
    // A literal operand is left out, since its value would only repeat its text.
    named
        .filter(|(code, value)| code.trim_matches('`') != *value)
        .map(|(code, value)| format!("{code} = {value}"))
        .join(" and ")
}

pub fn traffic(catalog: &Catalog, traffic: &Traffic) -> report::Traffic {
    report::Traffic {
        branch: branch(catalog, &traffic.branch),
        code: Span::from(&traffic.code),
        tests: traffic.tests,
        is_a_gap: traffic.is_a_gap,
    }
}

fn never_differed(times: u64) -> String {
    match times {
        1 => "the tests run this once, and the mutant gives the same value there".to_owned(),
        2 => "the tests run this twice, and the mutant gives the same value both times".to_owned(),
        _ => format!("the tests run this {times} times, and the mutant gives the same value every time"),
    }
}

fn uncompared(why: Uncompared) -> &'static str {
    match why {
        Uncompared::EffectOnly => "the tests run this code, and none fails when it is removed",
        Uncompared::Unreadable => "the tests run this code, and none fails when it is changed",
        Uncompared::TooManyOrVarying => {
            "the tests run this code, and none fails when it is changed; its values are too many, or too random, to compare"
        }
        Uncompared::EvaluatedByTheCompiler => {
            "no test fails when this is changed; the compiler evaluates it, so its uses cannot be traced"
        }
        Uncompared::ExpandsAlike => "the macro gave the same output wherever the tests use it",
        Uncompared::RunWasStopped => {
            "the tests run this code, and none fails when it is changed; the run ended before its values were compared"
        }
    }
}

fn only_taken_by(version: Version, branch: report::Branch) -> report::Branch {
    let who = match version {
        Version::Original => "the original",
        Version::Mutant => "the mutant",
    };
    report::Branch { arm: format!("only {who} took the branch where {}", branch.arm), ..branch }
}

fn branch(catalog: &Catalog, branch: &Branch) -> report::Branch {
    let file = &catalog.files[branch.file];
    let arm = match &branch.fact {
        BranchFact::Entered(body) => match &catalog.bodies[*body] {
            function if function.is_function => format!("`{}` is called", function.name),
            _ => "the compiler evaluates this".to_owned(),
        },
        BranchFact::Taken(when) => case(when, file),
        BranchFact::NeverCalled(body) => format!("no test reaches `{}`", catalog.bodies[*body].name),
        BranchFact::NeverTaken(when) => format!("no test gets here with a case in which {}", case(when, file)),
        BranchFact::NeverPassed => "no test gets past this point".to_owned(),
        BranchFact::AlwaysLeft(leaving, when) => {
            let left = match leaving {
                Leaving::Break => "left the loop",
                Leaving::Continue => "went on to the next iteration",
                Leaving::Panic => "panicked",
                Leaving::Return => "returned",
            };
            format!("every test that got this far {left}, since {}", case(when, file))
        }
        BranchFact::AlwaysLeftByTry => "every test that got this far returned early at this `?`".to_owned(),
    };
    report::Branch { file: file.path.to_string(), line: branch.line, arm, span: Span::from(&branch.span) }
}
