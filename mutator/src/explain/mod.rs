//! Step 8: says why each survivor lived, and what would kill it.

mod branches;
mod values;

use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::error::Result;
use crate::judge::Court;
use crate::mutate::{Catalog, Difference};
use crate::report::{Kind, Survival, Traffic};
use crate::sandbox::Seen;
use crate::weave::Plan;
use branches::Map;
use values::{Comparison, Originals};

/// How many judges a survivor names. The rest are counted.
const NAMED_JUDGES: usize = 3;

pub struct Survivor<'a> {
    pub mutant: usize,
    /// Each judge that was run, and what the mutant's observer saw there.
    pub passes: &'a [(usize, Option<Seen>)],
    /// Values at the site that tell the two versions apart.
    pub witness: Option<String>,
}

pub fn explain(
    catalog: &Catalog,
    plan: &Plan,
    baseline: &Baseline,
    court: &Court,
    survivors: &[Survivor],
) -> Result<Vec<Survival>> {
    let map = Map::new(catalog, plan, baseline);
    let originals = unless_interrupted(Originals::record(catalog, plan, court, survivors))?;
    let explain = |survivor: &Survivor| {
        if let Some(turn) = map.turned_away(survivor.mutant) {
            return Ok(never_reached(&map, survivor, turn));
        }
        let comparison = originals.as_ref().map(|originals| unless_interrupted(originals.compare(survivor)));
        let unknown = Comparison::Unknown("it ran, and the run was stopped before its values were compared");
        Ok(reached(&map, survivor, comparison.transpose()?.flatten().unwrap_or(unknown)))
    };
    survivors.par_iter().map(explain).collect()
}

/// A survivor's branch is known without a further run, so one that is cut off still gives it.
fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is_interrupt() { Ok(None) } else { Err(error) })
}

pub fn traffic(catalog: &Catalog, plan: &Plan, baseline: &Baseline) -> Vec<Traffic> {
    Map::new(catalog, plan, baseline).traffic().collect()
}

fn never_reached(map: &Map, survivor: &Survivor, mut turn: branches::Turn) -> Survival {
    // It goes with the branch, since every view shows that.
    if map.baseline.needs_real_builds() {
        turn.branch.arm += ", as far as can be seen: some tests run only on real builds, which leave no trace";
    }
    Survival {
        kind: Kind::NeverReached,
        says: format!("nothing ran this; {}", turn.branch.arm),
        path: map.path_to(survivor.mutant),
        to_kill: format!("{}, and assert on {}", turn.advice, subject(map, survivor)),
        values: None,
        first_parting: None,
        ..with_judges(map, turn.branch, turn.nearest)
    }
}

/// What a test should assert on.
fn subject(map: &Map, survivor: &Survivor) -> String {
    let body = &map.catalog.bodies[map.catalog.body_of(&map.catalog.mutants[survivor.mutant])];
    match (body.is_function, body.name.as_str()) {
        _ if body.is_main() => "the program's output and exit code".to_owned(),
        (true, name) => format!("what `{name}` returns or does"),
        (false, "") => "something that depends on this constant".to_owned(),
        (false, name) => format!("something that depends on `{name}`"),
    }
}

fn reached(map: &Map, survivor: &Survivor, comparison: Comparison) -> Survival {
    let (mutant, subject) = (&map.catalog.mutants[survivor.mutant], subject(map, survivor));
    let new_case = match &mutant.difference {
        Difference::Always | Difference::Literal(None) => {
            format!("assert on {subject}, in a case in which this decides it")
        }
        Difference::When(case) | Difference::Literal(Some(case)) => {
            format!("add a case in which {}, and assert on {subject}", with_example(case, survivor.witness.as_deref()))
        }
        Difference::GoesOn(instead) => {
            format!("add a case in which {instead} would change {subject}, and assert on that")
        }
        Difference::Effect(effect) => format!("assert on {effect}"),
    };
    let everyone = || survivor.passes.iter().map(|pass| pass.0).collect();
    let branch = map.arm_of(survivor.mutant);
    let base = |judges| Survival { path: map.path_to(survivor.mutant), ..with_judges(map, branch.clone(), judges) };
    match comparison {
        Comparison::Same { times, operands } => Survival {
            kind: Kind::NeverDiffered,
            says: match times {
                1 => "it ran once, and the mutant gave the same value".to_owned(),
                _ => format!("it ran {times} times, and the mutant gave the same value every time"),
            },
            values: (!operands.is_empty()).then(|| operands.join("; ")),
            to_kill: new_case,
            ..base(everyone())
        },
        Comparison::Differs { judges, change, parting } => {
            let name = judges.first().map_or("a test", |&judge| &map.baseline.judges[judge].judge.name);
            Survival {
                kind: Kind::Unnoticed,
                says: format!("{}, and every check still passed", change.as_deref().unwrap_or("the value changed")),
                first_parting: parting.and_then(|(original, mutated)| map.parting(original, mutated)),
                to_kill: match &mutant.difference {
                    // A literal differs in every case, so no test is known to have the one that matters.
                    Difference::Literal(Some(_)) => new_case,
                    Difference::When(case) => format!("assert on {subject} when {case}; {name} has such a case"),
                    _ => format!("assert on {subject} where this value decides it; {name} comes this way"),
                },
                ..base(judges)
            }
        }
        Comparison::Unknown(why) => Survival { says: why.to_owned(), to_kill: new_case, ..base(everyone()) },
    }
}

/// Leaves out values that only repeat the case.
fn with_example(case: &str, witness: Option<&str>) -> String {
    match witness.filter(|values| format!("{}`", values.replace(" = ", " equals `")) != case) {
        Some(values) => format!("{case}, such as {values}"),
        None => case.to_owned(),
    }
}

fn with_judges(map: &Map, branch: crate::report::Branch, mut judges: Vec<usize>) -> Survival {
    judges.sort_unstable();
    Survival {
        kind: Kind::Reached,
        says: String::new(),
        branch,
        path: Vec::new(),
        judges: judges.iter().take(NAMED_JUDGES).map(|&judge| map.baseline.judges[judge].judge.name.clone()).collect(),
        judge_count: judges.len(),
        values: None,
        first_parting: None,
        to_kill: String::new(),
    }
}
