//! Defines the state machine that takes a mutant from planned to its verdict. `State::after` holds every transition,
//! and does no I/O.
//!
//! A mutant moves through up to three builds. Any of them may catch it, but a kill stands only once it is vouched for,
//! that is, once the test has passed again without the mutant. Only a build that holds the mutant's real text can clear
//! it, that is, show that it survives.

use serde::{Deserialize, Serialize};

use super::result::{Claim, Evidence, MutantResult, Passes};
use crate::harness::Failure;
use crate::weave::Detour;

/// The builds in the order in which a mutant goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Build {
    /// This build holds every mutant that can be switched, mostly inline, and probes.
    Survey,
    /// This build holds the mutants that are still undecided, each as the real text of its function.
    Exact,
    /// This is a plain build of one mutant's diff.
    Own,
}

#[derive(Clone)]
pub struct State {
    pub stage: Stage,
    /// A mutant with a claim keeps it when it is run anyway, because the run may refute the claim.
    pub claim: Option<Claim>,
    /// This is the reason why the mutant has left the fastest route.
    pub detour: Option<Detour>,
    /// The mutant survives only once it has passed its tests in this build.
    pub cleared_in: Build,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Stage {
    Unselected,
    Skipped,
    /// The survey build has yet to show how the mutant can be run.
    Unplanned,
    /// `cfg` leaves the mutant's code out.
    NotBuilt,
    /// The mutant compiles, and a proof makes running it unnecessary.
    Proven,
    /// The mutant waits for its tests in this build, with what earlier builds have shown.
    Queued(Build, Evidence),
    /// A test has caught the mutant, and has yet to pass without it.
    Caught(Build, MutantResult),
    Decided(Build, MutantResult),
}

#[derive(Clone)]
pub enum Event {
    /// The survey build has settled where the mutant starts.
    Planned(Stage, Option<Claim>, Option<Detour>),
    /// Only the mutant's own build can show that it survives, although other builds may catch it first.
    CannotBeClearedSooner(Detour),
    /// No test has caught the mutant in the build that it was queued for.
    Passed(Evidence),
    Caught(MutantResult),
    /// The build has decided the result, without any test being run.
    BuildEnded(MutantResult),
    /// The test that caught the mutant has since passed without it.
    Vouched,
    /// The test that caught the mutant has turned out less reliable than it was taken to be.
    Retracted,
    /// The shared builds cannot decide the mutant's result.
    NeedsOwnBuild(Detour),
    Proved(Claim),
}

impl State {
    pub fn new(stage: Stage) -> Self {
        Self { stage, claim: None, detour: None, cleared_in: Build::Exact }
    }

    /// Returns the next state. An event that does not fit the stage is ignored, because it comes from a run whose
    /// result was retracted in the meantime.
    pub fn after(self, event: Event) -> Self {
        use Stage::{Caught, Decided, Queued, Unplanned};
        let stage = match (self.stage.clone(), event) {
            (Unplanned, Event::Planned(stage, claim, detour)) => return Self { stage, claim, detour, ..self },
            (Queued(build, _), Event::CannotBeClearedSooner(why)) if build < Build::Own => {
                return Self { cleared_in: Build::Own, detour: Some(why), ..self };
            }
            (Queued(build, _), Event::Passed(evidence)) if build < self.cleared_in => Queued(self.cleared_in, evidence),
            (Queued(build, _), Event::Passed(evidence)) => Decided(build, evidence.into_result()),
            // Woven functions have larger stack frames than the real ones, so only a plain build can confirm an
            // overflow.
            (
                Queued(Build::Survey | Build::Exact, evidence),
                Event::Caught(MutantResult::Killed(killer, Failure::StackOverflow)),
            ) => {
                let stage = Queued(Build::Own, Evidence { suspects: vec![killer.test], ..evidence });
                return Self { stage, detour: Some(Detour::OverflowsInWovenCode), ..self };
            }
            (Queued(build, _), Event::Caught(result)) => Caught(build, result),
            (Queued(build, _), Event::BuildEnded(result)) | (Caught(build, result), Event::Vouched) => {
                Decided(build, result)
            }
            (Caught(build, _) | Decided(build, _), Event::Retracted) => Queued(build, Evidence::default()),
            (stage @ (Queued(..) | Caught(..) | Decided(..)), Event::NeedsOwnBuild(why)) => {
                let evidence = if let Queued(_, evidence) = stage { evidence } else { Evidence::default() };
                return Self { stage: Queued(Build::Own, evidence), detour: Some(why), ..self };
            }
            (Decided(..), Event::Proved(claim)) => return Self { claim: Some(claim), ..self },
            (stage, _) => stage,
        };
        Self { stage, ..self }
    }

    pub fn awaits(&self, build: Build) -> bool {
        matches!(self.stage, Stage::Queued(queued, _) if queued == build)
    }

    /// Returns the mutant's final result from its builds and tests, without regard to any proof.
    pub fn result(&self) -> Option<&MutantResult> {
        if let Stage::Decided(_, result) = &self.stage { Some(result) } else { None }
    }

    /// Returns the proof that the mutant is a no-op, unless a run has refuted the proof or may still do so.
    pub fn no_op(&self) -> Option<&Claim> {
        let stands = matches!(self.stage, Stage::Proven) || self.result().is_some_and(MutantResult::is_uncaught);
        self.claim.as_ref().filter(|_| stands)
    }

    /// Returns the tests that the mutant has passed, if it has survived and is not a proven no-op.
    pub fn survival(&self) -> Option<&Passes> {
        match self.result() {
            Some(MutantResult::Survived(passes)) if self.no_op().is_none() => Some(passes),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::tests::{claim, result};

    fn event(word: &str) -> Event {
        let starts_in = |build| Event::Planned(Stage::Queued(build, Evidence::default()), None, None);
        match word {
            "survey" => starts_in(Build::Survey),
            "exact" => starts_in(Build::Exact),
            "own" => starts_in(Build::Own),
            "plain-test" => Event::CannotBeClearedSooner(Detour::TestNeedsAPlainBuild),
            "pass" => Event::Passed(Evidence::default()),
            "doubt" => Event::Passed(Evidence {
                doubt: Some((0.into(), crate::results::Doubt::TestIsFlaky)),
                ..Evidence::default()
            }),
            "unviable" => Event::BuildEnded(result(word)),
            "vouch" => Event::Vouched,
            "retract" => Event::Retracted,
            "noticed" => Event::NeedsOwnBuild(Detour::TestNoticesTheCopy),
            "prove" => Event::Proved(claim("guard").unwrap()),
            caught => Event::Caught(result(caught)),
        }
    }

    fn described(state: &State) -> String {
        let word = |result: &MutantResult| match result {
            MutantResult::Survived(_) if state.no_op().is_some() => "no-op",
            MutantResult::Survived(_) => "survived",
            MutantResult::Flaky(..) => "flaky",
            MutantResult::Unviable(_) => "unviable",
            _ => "caught",
        };
        let stage = match &state.stage {
            Stage::Queued(build, _) => format!("queued for {build:?}"),
            Stage::Caught(build, _) => format!("unvouched in {build:?}"),
            Stage::Decided(build, result) => format!("{} in {build:?}", word(result)),
            _ => "unplanned".to_owned(),
        };
        stage + &state.detour.map(|why| format!(": {why:?}")).unwrap_or_default()
    }

    #[test]
    fn the_test_that_overflowed_is_the_first_suspect_of_the_own_build() {
        let state = ["survey", "overflow"].map(event).into_iter().fold(State::new(Stage::Unplanned), State::after);
        let killer = result("overflow").killer().unwrap().test;
        assert!(matches!(state.stage, Stage::Queued(Build::Own, evidence) if evidence.suspects == [killer]));
    }

    #[test]
    fn each_history_has_its_state() {
        for (events, expected) in [
            ("pass killed vouch", "unplanned"),
            // Passing in the survey build never makes a mutant a survivor.
            ("survey pass", "queued for Exact"),
            ("survey pass pass", "survived in Exact"),
            ("survey doubt doubt", "flaky in Exact"),
            ("survey pass unviable", "unviable in Exact"),
            ("exact pass", "survived in Exact"),
            ("own pass", "survived in Own"),
            // Some tests run only in a plain build.
            ("survey plain-test pass", "queued for Own: TestNeedsAPlainBuild"),
            ("exact plain-test pass", "queued for Own: TestNeedsAPlainBuild"),
            ("survey plain-test pass pass", "survived in Own: TestNeedsAPlainBuild"),
            ("own plain-test", "queued for Own"),
            // A kill stands only once it is vouched for, and can be taken back even then.
            ("survey killed", "unvouched in Survey"),
            ("survey killed vouch", "caught in Survey"),
            ("survey pass runaway vouch", "caught in Exact"),
            ("own killed", "unvouched in Own"),
            ("survey killed retract", "queued for Survey"),
            ("survey killed retract vouch", "queued for Survey"),
            ("survey pass killed vouch retract", "queued for Exact"),
            ("survey killed noticed", "queued for Own: TestNoticesTheCopy"),
            // A stack overflow counts only in a plain build, which has the real frame sizes.
            ("survey overflow", "queued for Own: OverflowsInWovenCode"),
            ("survey pass overflow vouch", "queued for Own: OverflowsInWovenCode"),
            ("survey overflow overflow vouch", "caught in Own: OverflowsInWovenCode"),
            // A proof counts for a mutant that has survived, for as long as no run refutes it.
            ("survey pass prove pass", "survived in Exact"),
            ("survey pass pass prove", "no-op in Exact"),
            ("survey pass pass prove noticed killed vouch", "caught in Own: TestNoticesTheCopy"),
        ] {
            let state = events.split(' ').map(event).fold(State::new(Stage::Unplanned), State::after);
            assert_eq!(described(&state), expected, "{events}");
        }
    }
}
