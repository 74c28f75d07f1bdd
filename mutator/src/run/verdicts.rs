//! Gathers what each step has learnt about each mutant, and turns it into verdicts. No I/O.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::Docket;
use super::acceptances::match_acceptances;
use super::proofs::Proofs;
use crate::baseline::{Baseline, FLAKY, Trust};
use crate::build::Switched;
use crate::controls::Control;
use crate::error::{Exit, Result};
use crate::judge::{Build, Finding, Findings, Panel, Passes};
use crate::prove;
use crate::report::{self, Judges, Mutant, Proof, Provenance, Remark, Report, SameAs, Step, Survival, Verdict};
use crate::settings::{Engine, Settings};
use crate::suite::Kind;
use crate::weave::Route;

pub struct Ledger<'a> {
    settings: &'a Settings,
    docket: &'a Docket,
    findings: &'a Findings,
    pub survivals: HashMap<usize, Survival>,
    /// Each control, and whether it objected to some mutant.
    pub controls: Vec<(Control, bool)>,
    not_built: HashSet<usize>,
    /// Not known to compile until each has had a build of its own.
    pub(super) unswitched: HashSet<usize>,
    pub(super) proofs: Proofs,
    judge_names: Vec<String>,
    report: Report,
}

/// The mutants that have to be run.
#[derive(Default)]
pub struct Queues {
    pub switched: Vec<usize>,
    rebuilt: Vec<usize>,
}

impl<'a> Ledger<'a> {
    pub fn new(settings: &'a Settings, docket: &'a Docket, findings: &'a Findings, provenance: Provenance) -> Self {
        let report = Report {
            format: report::FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            packages: settings.packages.clone(),
            operators: settings.mutate.operators,
            engine: settings.engine,
            prove: settings.proof_depth,
            provenance,
            partial: settings.selection.is_narrowed || settings.selection.shard.is_some(),
            shard: docket.shard.clone(),
            judges: Judges { left_out: remarks(&settings.left_out), ..Judges::default() },
            notes: docket.notes.clone(),
            ..Report::default()
        };
        let (survivals, controls, not_built, unswitched, proofs, judge_names) = Default::default();
        Self { settings, docket, findings, survivals, controls, not_built, unswitched, proofs, judge_names, report }
    }

    pub fn provenance(&self) -> &Provenance {
        &self.report.provenance
    }

    pub fn note(&mut self, note: Option<String>) {
        self.report.notes.extend(note);
    }

    /// Settles what the compiler and the prover have settled, and sorts the rest by how they are to be run.
    pub fn after_build(&mut self, switched: &Switched, proofs: Proofs, is_isolated: bool) -> Result<Queues> {
        let catalog = &self.docket.catalog;
        self.docket.check_parsed(self.settings, |file| switched.files.contains(&file.path))?;
        self.note_unexamined(switched);
        let not_isolated = "this system gives no PID namespace, so only its process group holds a mutant";
        self.report.notes.extend((!is_isolated).then(|| not_isolated.to_owned()));
        self.proofs = proofs;
        let built: HashSet<_> = switched.units.iter().flat_map(|unit| &unit.conditions).collect();
        let mut queues = Queues::default();
        for at in self.docket.wanted() {
            let (mutant, route) = (&catalog.mutants[at], &switched.plan.routes[at]);
            let file = &catalog.files[mutant.file];
            let is_built = match switched.plan.is_marked(catalog.body_of(mutant)) {
                true => built.contains(&mutant.condition),
                false => switched.files.contains(&file.path),
            };
            if *route == Route::SameValue {
                let says = "the compiler gives this constant the same value with and without the change".to_owned();
                self.proofs.insert(at, prove::Finding::NoOp(prove::Proof { rule: "same-constant".to_owned(), says }));
            }
            let is_switched = self.settings.engine == Engine::Switched;
            match route {
                _ if !is_built => drop(self.not_built.insert(at)),
                Route::Unviable(why) if is_switched => {
                    self.findings.set(at, Finding::Unviable(why.clone()), Build::Switched)?
                }
                // A proof says nothing of whether a mutant compiles, so one that is not switched is built all the same.
                Route::Inline | Route::Copied | Route::SameValue if self.is_settled_by_proof(at, switched) => continue,
                Route::Inline | Route::Copied if is_switched => queues.switched.push(at),
                _ => queues.rebuilt.push(at),
            }
            if !self.settings.verifies_proofs && matches!(self.proofs.get(&at), Some(prove::Finding::Alike(..))) {
                self.proofs.remove(&at);
            }
        }
        self.unswitched.extend(&queues.rebuilt);
        Ok(queues)
    }

    fn is_settled_by_proof(&self, mutant: usize, switched: &Switched) -> bool {
        match self.proofs.get(&mutant) {
            _ if self.settings.verifies_proofs => false,
            Some(prove::Finding::Alike(earlier, _)) => {
                self.settings.engine == Engine::Switched
                    && matches!(switched.plan.routes[*earlier], Route::Inline | Route::Copied)
                    && !self.proofs.contains_key(earlier)
            }
            proof => proof.is_some(),
        }
    }

    fn note_unexamined(&mut self, switched: &Switched) {
        let Docket { catalog, unparsed, test_files, .. } = self.docket;
        let known: HashSet<_> = catalog
            .files
            .iter()
            .map(|file| &file.path)
            .chain(test_files)
            .chain(unparsed.iter().map(|file| &file.path))
            .collect();
        let unparsed = unparsed
            .iter()
            .filter(|file| switched.files.contains(&file.path))
            .map(|file| (file.path.to_string(), file.why.clone()));
        let is_module = |path: &&camino::Utf8PathBuf| path.extension() == Some("rs") && !path.starts_with("..");
        let children_of = |module: &camino::Utf8PathBuf| {
            if module.ends_with("mod.rs") { module.with_file_name("") } else { module.with_extension("") }
        };
        let is_below_tests =
            |path: &camino::Utf8Path| test_files.iter().any(|module| path.starts_with(children_of(module)));
        let hidden = switched
            .product_files
            .iter()
            .filter(is_module)
            .filter(|path| !known.contains(path) && !is_below_tests(path));
        let why = "the compiler reads it, but only through a macro that the mutator does not expand";
        self.report.not_examined =
            remarks(&unparsed.chain(hidden.map(|path| (path.to_string(), why.to_owned()))).collect::<Vec<_>>());
    }

    /// Those that cannot be switched, and any that the switched judges spared if other judges need a real build.
    pub fn needing_a_build(&self, queues: &Queues, baseline: &Baseline) -> Vec<usize> {
        queues.rebuilt.iter().copied().chain(self.half_judged(baseline)).sorted_unstable().collect()
    }

    fn half_judged(&self, baseline: &Baseline) -> Vec<usize> {
        let is_spared = |&mutant: &usize| {
            self.findings.build_of(mutant) == Some(Build::Switched)
                && matches!(self.findings.get(mutant), Some(Finding::Survived(_) | Finding::Flaky(_)))
        };
        if baseline.needs_real_builds() { self.docket.wanted().filter(is_spared).collect() } else { Vec::new() }
    }

    /// For a run that stops before their real build.
    pub fn forget_the_half_judged(&self, baseline: &Baseline) {
        self.half_judged(baseline).into_iter().for_each(|mutant| self.findings.clear(mutant));
    }

    pub fn after_judging(&mut self, baseline: &Baseline, panel: &Panel, branches: Vec<report::Traffic>) {
        self.forget_the_half_judged(baseline);
        self.report.branches = branches;
        let judges = &mut self.report.judges;
        judges.left_out.extend(remarks(&baseline.left_out));
        for (at, witness) in baseline.judges.iter().enumerate() {
            let remark = match panel.trust(at) {
                trust if trust == witness.trust => witness.remark,
                Trust::Flaky => Some(FLAKY),
                _ => Some("once failed and then passed, so it ran alone from then on"),
            };
            let remark =
                remark.or(panel.left_strays(at).then_some("left a process behind with a mutant on, which was ended"));
            let remark = remark.or(witness.judge.is_tool().then_some(TOOL));
            judges
                .remarks
                .extend(remark.map(|says| Remark { name: witness.judge.name.clone(), says: says.to_owned() }));
            self.judge_names.push(witness.judge.name.clone());
            match &witness.judge.kind {
                Kind::Control(control) => self.controls.push(((**control).clone(), panel.has_objected(at))),
                Kind::Doctest { .. } => judges.doctests += 1,
                _ => judges.tests += 1,
            }
        }
        judges.controls = self.controls.len();
    }

    /// Those that were run and lived, and that no proof accounts for.
    pub fn survivors(&self) -> Vec<usize> {
        let is_proven = |mutant: &usize| matches!(self.proofs.get(mutant), Some(prove::Finding::NoOp(_)));
        self.docket
            .wanted()
            .filter(|mutant| matches!(self.findings.get(*mutant), Some(Finding::Survived(_))) && !is_proven(mutant))
            .collect()
    }

    pub fn passes(&self, survivors: &[usize]) -> Vec<Passes> {
        let passes = |&mutant: &usize| {
            if let Some(Finding::Survived(passes)) = self.findings.get(mutant) { passes } else { Passes::default() }
        };
        survivors.iter().map(passes).collect()
    }

    pub fn add_proofs(&mut self, survivors: &[usize], proofs: Vec<Option<prove::Proof>>) {
        self.proofs.extend(
            survivors.iter().zip(proofs).filter_map(|(&mutant, proof)| Some((mutant, prove::Finding::NoOp(proof?)))),
        );
    }

    pub fn is_complete(&self) -> bool {
        self.docket.wanted().all(|mutant| self.verdict(mutant).verdict != Verdict::Pending)
    }

    pub fn report(mut self, steps: Vec<Step>, stopped: Option<String>) -> Report {
        let mutants: Vec<_> = self.docket.chosen().map(|mutant| self.verdict(mutant)).collect();
        let false_proofs = self.docket.wanted().filter_map(|mutant| self.false_proof(mutant)).collect();
        let mut report = Report { mutants, steps, false_proofs, stopped, ..std::mem::take(&mut self.report) };
        match_acceptances(&mut report, self.settings);
        report.findings = report::group(&report.mutants);
        let files: HashSet<_> = report.mutants.iter().flat_map(files_shown_for).collect();
        let sources = self.docket.catalog.files.iter().map(|file| (file.path.to_string(), file));
        report.sources = sources
            .filter(|(path, _)| files.contains(path))
            .map(|(path, file)| (path, file.text.clone()))
            .collect::<BTreeMap<_, _>>();
        report.branches.retain(|traffic| report.sources.contains_key(&traffic.branch.file));
        report.tally();
        if report.exit() == Exit::NothingJudged {
            report.nothing_to_judge = Docket::why_there_may_be_nothing(self.settings);
        }
        report
    }

    fn verdict(&self, at: usize) -> Mutant {
        let catalog = &self.docket.catalog;
        let mut mutant = Mutant::pending(catalog, &catalog.mutants[at]);
        if self.not_built.contains(&at) {
            return Mutant {
                verdict: Verdict::NotBuilt,
                reason: Some("this build leaves the code out".to_owned()),
                ..mutant
            };
        }
        let told = |proof: &prove::Proof| Proof { rule: proof.rule.clone(), says: proof.says.clone() };
        let mut ran_as = at;
        match (self.proofs.get(&at), self.findings.get(at)) {
            (Some(prove::Finding::NoOp(_)), None) if self.unswitched.contains(&at) => {}
            (Some(prove::Finding::NoOp(proof)), None | Some(Finding::Survived(_) | Finding::Flaky(_))) => {
                return Mutant { verdict: Verdict::NoOp, proof: Some(told(proof)), ..mutant };
            }
            (Some(prove::Finding::Alike(earlier, proof)), None) if !self.settings.verifies_proofs => {
                let same_as = Some(SameAs { id: catalog.mutants[*earlier].id.clone(), proof: told(proof) });
                if let Some(prove::Finding::NoOp(of_earlier)) = self.proofs.get(earlier) {
                    return Mutant { verdict: Verdict::NoOp, proof: Some(told(of_earlier)), same_as, ..mutant };
                }
                (mutant.same_as, ran_as) = (same_as, *earlier);
            }
            _ => {}
        }
        let Some(finding) = self.findings.get(ran_as) else { return mutant };
        mutant.rebuilt = self.findings.build_of(ran_as) == Some(Build::Real);
        let killer = |judge: usize| self.judge_names.get(judge).cloned();
        match finding {
            Finding::Killed(kill) => {
                Mutant { verdict: Verdict::Killed, killed_by: killer(kill.judge), reason: Some(kill.why), ..mutant }
            }
            Finding::Runaway(kill, limit) => Mutant {
                verdict: Verdict::Runaway,
                killed_by: killer(kill.judge),
                reason: Some(kill.why),
                cause: Some(limit),
                ..mutant
            },
            Finding::BuildRunaway(limit) => Mutant {
                verdict: Verdict::Runaway,
                reason: Some(format!("its build {limit}")),
                cause: Some(limit),
                ..mutant
            },
            Finding::Survived(_) => {
                Mutant { verdict: Verdict::Survived, survival: self.survivals.get(&ran_as).cloned(), ..mutant }
            }
            Finding::Flaky(why) => Mutant { verdict: Verdict::Flaky, reason: Some(why), ..mutant },
            Finding::Unviable(why) => Mutant { verdict: Verdict::Unviable, reason: Some(why), ..mutant },
        }
    }

    fn false_proof(&self, at: usize) -> Option<String> {
        let is_caught = |mutant: usize| match self.findings.get(mutant)? {
            Finding::Killed(_) | Finding::Runaway(..) => Some(true),
            Finding::Survived(_) => Some(false),
            _ => None,
        };
        let name = &self.docket.catalog.mutants[at].name;
        match self.proofs.get(&at)? {
            prove::Finding::NoOp(proof) if is_caught(at)? => {
                Some(format!("the rule `{}` called {name} a no-op, but it was killed", proof.rule))
            }
            prove::Finding::Alike(earlier, proof) if is_caught(at)? != is_caught(*earlier)? => {
                let other = &self.docket.catalog.mutants[*earlier].name;
                Some(format!("the rule `{}` called {name} the same as {other}, but only one was killed", proof.rule))
            }
            _ => None,
        }
    }
}

const TOOL: &str = "is one judge, so each mutant waits for the whole suite, and no killer or nearest test is named";

fn remarks(pairs: &[(String, String)]) -> Vec<Remark> {
    pairs.iter().map(|(name, says)| Remark { name: name.clone(), says: says.clone() }).collect()
}

fn files_shown_for(mutant: &Mutant) -> impl Iterator<Item = &String> {
    let branches = mutant.survival.iter().flat_map(|survival| survival.first_parting.iter().chain([&survival.branch]));
    branches.map(|branch| &branch.file).chain([&mutant.file])
}
