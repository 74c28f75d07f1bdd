//! Words for why a survivor lived, and for what would kill it.

use itertools::Itertools;

use super::cases::case;
use super::run::Run;
use crate::explain::{Advice, Branch, BranchFact, Explanation, Reason, Traffic, Uncompared, Version, Way};
use crate::mutate::{Body, Case, Catalog, Effect, Leaving, Mutant, Relation};
use crate::prove::Counterexample;
use crate::report::{self, Kind, Span, Survival};
use crate::source::SourceFile;

/// How many tests a survivor names. The rest are counted.
const NAMED_TESTS: usize = 3;

pub fn survival(run: &Run, mutant: &Mutant, explanation: &Explanation) -> Survival {
    let catalog = run.catalog;
    let mut survival = Survival {
        kind: Kind::Reached,
        says: String::new(),
        branch: branch(catalog, &explanation.branch),
        path: explanation.path.iter().map(|step| branch(catalog, step)).collect(),
        tests: explanation.tests.iter().take(NAMED_TESTS).map(|&test| run.test_name(test).to_owned()).collect(),
        test_count: explanation.tests.len(),
        values: None,
        divergence: None,
        to_kill: advice(run, mutant, explanation),
    };
    (survival.kind, survival.says) = match &explanation.reason {
        Reason::NeverReached { is_certain } => {
            // It goes with the branch, since every view shows that.
            if !is_certain {
                survival.branch.arm +=
                    ", as far as can be seen: some tests run only on plain builds, which leave no trace";
            }
            (Kind::NeverReached, format!("nothing ran this; {}", survival.branch.arm))
        }
        Reason::NeverDiffered { times, operands } => {
            survival.values = (!operands.is_empty()).then(|| operands.join("; "));
            (Kind::NeverDiffered, never_differed(*times))
        }
        Reason::Unnoticed { change, divergence } => {
            survival.divergence = divergence.as_ref().map(|(version, at)| only_taken_by(*version, branch(catalog, at)));
            let change =
                change.as_ref().map_or("the value changed".to_owned(), |[was, is]| format!("`{was}` became `{is}`"));
            (Kind::Unnoticed, format!("{change}, and every check still passed"))
        }
        Reason::Reached(why) => (Kind::Reached, uncompared(*why).to_owned()),
    };
    survival
}

pub fn traffic(catalog: &Catalog, traffic: &Traffic) -> report::Traffic {
    report::Traffic { branch: branch(catalog, &traffic.branch), code: Span::from(&traffic.code), tests: traffic.tests }
}

fn never_differed(times: u64) -> String {
    match times {
        1 => "it ran once, and the mutant gave the same value".to_owned(),
        _ => format!("it ran {times} times, and the mutant gave the same value every time"),
    }
}

fn uncompared(why: Uncompared) -> &'static str {
    match why {
        Uncompared::EffectOnly => "it ran, and no check missed its effect",
        Uncompared::Unreadable => "it ran, and its values cannot be compared",
        Uncompared::TooManyOrVarying => "it ran, and its values are too many or vary from run to run",
        Uncompared::EvaluatedByTheCompiler => "every test passed with it; what the compiler evaluates cannot be traced",
        Uncompared::ExpandsAlike => "the macro gave the same output wherever the tests use it",
        Uncompared::RunWasStopped => "it ran, and the run was stopped before its values were compared",
    }
}

fn only_taken_by(version: Version, branch: report::Branch) -> report::Branch {
    let who = match version {
        Version::Original => "the original",
        Version::Mutant => "the mutant",
    };
    report::Branch { arm: format!("only {who} came to where {}", branch.arm), ..branch }
}

fn branch(catalog: &Catalog, branch: &Branch) -> report::Branch {
    let file = &catalog.files[branch.file];
    let arm = match &branch.fact {
        BranchFact::Entered(body) => match &catalog.bodies[*body] {
            function if function.is_function => format!("`{}` is called", function.name),
            _ => "the compiler evaluates this".to_owned(),
        },
        BranchFact::Taken(when) => case(when, file),
        BranchFact::NeverCalled(body) => format!("nothing calls `{}`", catalog.bodies[*body].name),
        BranchFact::NeverTaken(when) => format!("no case came here in which {}", case(when, file)),
        BranchFact::NeverPassed => "no case got past this".to_owned(),
        BranchFact::AlwaysLeft(leaving, when) => {
            let left = match leaving {
                Leaving::Break => "left the loop",
                Leaving::Continue => "went on to the next turn",
                Leaving::Panic => "panicked",
                Leaving::Return => "returned",
            };
            format!("every case that came this far {left}, since {}", case(when, file))
        }
        BranchFact::AlwaysLeftByTry => "every case that came this far left by this `?`".to_owned(),
    };
    report::Branch { file: file.path.to_string(), line: branch.line, arm, span: Span::from(&branch.span) }
}

fn advice(run: &Run, mutant: &Mutant, explanation: &Explanation) -> String {
    let catalog = run.catalog;
    let (file, body) = (&catalog.files[mutant.file], &catalog.bodies[catalog.body_of(mutant)]);
    let subject = subject(body);
    match &explanation.advice {
        Advice::Reach { way: first, leads_to } => {
            let leads_to = leads_to.map(|body| format!(", which leads to `{}`", catalog.bodies[body].name));
            let first = way(catalog, first, &catalog.files[explanation.branch.file]);
            format!("{first}{}, and assert on {subject}", leads_to.unwrap_or_default())
        }
        Advice::AddCase(when, values) => {
            let values = values.as_ref().filter(|values| !only_repeat(values, when, file));
            let example =
                values.map(|values| values.iter().map(|(name, value)| format!("`{name}` = {value}")).join(" and "));
            let example = example.map(|example| format!(", such as {example}")).unwrap_or_default();
            format!("add a case in which {}{example}, and assert on {subject}", case(when, file))
        }
        Advice::AddCaseThatGoesOn => {
            format!(
                "add a case in which going on past {} would change {subject}, and assert on that",
                file.quote(&mutant.node)
            )
        }
        Advice::AssertWhereItDecides => format!("assert on {subject}, in a case in which this decides it"),
        Advice::AssertOnEffect(effect) => match effect {
            Effect::Statement => format!("assert on the effect of {}", file.quote(&mutant.node)),
            Effect::Arm(when) => format!("assert on what happens when {}", case(when, file)),
            Effect::Field(name) => {
                format!("assert on the field `{name}`, in a case in which it differs from that of the base")
            }
            Effect::Function => format!("assert on what `{}` does", body.name),
            Effect::FunctionAndResult => format!("assert on what `{}` does and returns", body.name),
        },
        Advice::AssertInTest(test, Some(when)) => {
            format!("assert on {subject} when {}; {} has such a case", case(when, file), run.test_name(*test))
        }
        Advice::AssertInTest(test, None) => {
            format!("assert on {subject} where this value decides it; {} comes this way", run.test_name(*test))
        }
    }
}

fn way(catalog: &Catalog, way: &Way, file: &SourceFile) -> String {
    match way {
        Way::Call(body) if catalog.bodies[*body].is_main() => {
            "add a test or a control that runs the program".to_owned()
        }
        Way::Call(body) => format!("add a test that calls `{}`", catalog.bodies[*body].full_name),
        Way::Case { case: when, on_every_turn } => {
            format!("add a case in which {}{}", case(when, file), if *on_every_turn { " on every turn" } else { "" })
        }
        Way::GetPast => "add a case that gets past it".to_owned(),
    }
}

/// What a test should assert on.
fn subject(body: &Body) -> String {
    match (body.is_function, body.name.as_str()) {
        _ if body.is_main() => "the program's output and exit code".to_owned(),
        (true, name) => format!("what `{name}` returns or does"),
        (false, "") => "something that depends on this constant".to_owned(),
        (false, name) => format!("something that depends on `{name}`"),
    }
}

/// For a case in which an operand equals a literal, its value is no news.
fn only_repeat(values: &Counterexample, when: &Case, file: &SourceFile) -> bool {
    let (Case::Compares(left, Relation::Equals, right), [(name, value)]) = (when, &values[..]) else { return false };
    format!("`{name}`") == file.quote(left) && *value == file.text[right.clone()]
}
