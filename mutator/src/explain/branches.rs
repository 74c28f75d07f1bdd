//! Finds the branch that a survivor reached, or the one that turned every judge away from it. No I/O.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use crate::baseline::Baseline;
use crate::mutate::{Arm, ArmForm, Body, Call, Catalog, Leaving, Probe, ProbeId, ProbeKind, Shape};
use crate::report::{Branch, Span, Traffic};
use crate::weave::{Plan, Route};

pub struct Map<'a> {
    pub catalog: &'a Catalog,
    pub baseline: &'a Baseline,
    plan: &'a Plan,
    /// Reached itself, or around something that was.
    is_entered: Vec<bool>,
    /// By body, its reached probes that can end a block.
    exits: HashMap<usize, Vec<ProbeId>>,
    calls: HashMap<&'a str, Vec<&'a Call>>,
    namesakes: HashMap<&'a str, usize>,
}

/// Where the nearest judges turned away.
pub struct Turn {
    pub branch: Branch,
    pub nearest: Vec<usize>,
    pub advice: String,
}

impl<'a> Map<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, baseline: &'a Baseline) -> Self {
        let mut is_entered: Vec<_> = (0..catalog.probes.len()).map(|probe| baseline.is_reached(probe)).collect();
        let mut exits: HashMap<_, Vec<_>> = HashMap::new();
        // A parent comes before its children.
        for (id, probe) in catalog.probes.iter().enumerate().rev() {
            if is_entered[id] {
                probe.parent.into_iter().for_each(|parent| is_entered[parent] = true);
                if matches!(&probe.kind, ProbeKind::Try | ProbeKind::Arm(Arm { leaves: Some(_), .. })) {
                    exits.entry(probe.body).or_default().push(id);
                }
            }
        }
        let (mut calls, mut namesakes) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        catalog.calls.iter().for_each(|call| calls.entry(call.name.as_str()).or_default().push(call));
        catalog.bodies.iter().for_each(|body| *namesakes.entry(body.name.as_str()).or_default() += 1);
        Self { catalog, baseline, plan, is_entered, exits, calls, namesakes }
    }

    /// `None` if the site ran, or may have.
    pub fn turned_away(&self, mutant: usize) -> Option<Turn> {
        let site = self.catalog.mutants[mutant].site;
        let Probe { body, range, kind, .. } = &self.catalog.probes[site];
        let target = match kind {
            _ if !self.plan.is_probed(*body) => return None,
            ProbeKind::Site(Shape::Pattern) => {
                (site..self.catalog.probes.len()).find(|&next| self.arm(next).is_some())?
            }
            _ if self.plan.routes[mutant] == Route::Inline => site,
            _ => self.traced_block(site),
        };
        if self.is_entered[target] {
            return None;
        }
        Some(self.turn_before(target, range.end).or_else(|| self.turn_in_callers(*body)).unwrap_or_else(|| {
            let Body { name, name_range, .. } = &self.catalog.bodies[*body];
            let branch = self.branch(*body, None, name_range, format!("nothing calls `{name}`"));
            let advice = match self.outermost_caller(*body) {
                Some(caller) => format!("{}, which leads to `{name}`", test_of(caller)),
                None => test_of(&self.catalog.bodies[*body]),
            };
            Turn { branch, nearest: Vec::new(), advice }
        }))
    }

    /// The innermost arm around the mutant, or else its function.
    pub fn arm_of(&self, mutant: usize) -> Branch {
        let site = self.catalog.mutants[mutant].site;
        let arm = self.catalog.outwards(site).find_map(|probe| self.taken(probe).filter(|_| self.is_plain_arm(probe)));
        arm.unwrap_or_else(|| self.start_of(self.catalog.probes[site].body))
    }

    /// From the start of the function down to the mutant.
    pub fn path_to(&self, mutant: usize) -> Vec<Branch> {
        let site = self.catalog.mutants[mutant].site;
        let mut path: Vec<_> = self.catalog.outwards(site).filter_map(|probe| self.taken(probe)).collect();
        path.push(self.start_of(self.catalog.probes[site].body));
        path.reverse();
        path
    }

    /// Each function and each plain arm that is traced, with how many judges take it.
    pub fn traffic(&self) -> impl Iterator<Item = Traffic> {
        self.catalog.probes.iter().enumerate().filter_map(|(id, probe)| {
            let (branch, code) = match probe.kind {
                _ if !self.plan.is_probed(probe.body) => return None,
                ProbeKind::Entry => (self.start_of(probe.body), self.catalog.bodies[probe.body].inside.clone()),
                ProbeKind::Arm(Arm { form: ArmForm::MissingElse, .. }) => {
                    (self.taken(id)?, probe.range.end..probe.range.end)
                }
                _ => (self.taken(id).filter(|_| self.is_plain_arm(id))?, probe.range.clone()),
            };
            Some(Traffic { branch, code: Span::from(&code), judges: self.baseline.reaching(id).count() })
        })
    }

    /// Words for the first branch that only the original or only the mutant took.
    pub fn parting(&self, original: Option<ProbeId>, mutated: Option<ProbeId>) -> Option<Branch> {
        let told = |probe: Option<ProbeId>, who: &str| {
            let branch = self.taken(probe?)?;
            Some(Branch { arm: format!("only {who} came to where {}", branch.arm), ..branch })
        };
        told(mutated, "the mutant").or_else(|| told(original, "the original"))
    }

    /// Without a switch of its own, a site is known to have run only as its block is.
    fn traced_block(&self, site: ProbeId) -> ProbeId {
        let is_traced = |&probe: &ProbeId| self.arm(probe).is_none_or(|arm| arm.form != ArmForm::Operand);
        self.catalog.outwards(site).skip(1).find(is_traced).unwrap_or(site)
    }

    /// `None` if not even the function was entered. `end` is where the code in question ends.
    fn turn_before(&self, target: ProbeId, end: usize) -> Option<Turn> {
        let first_missed = self.catalog.outwards(target).take_while(|&probe| !self.is_entered[probe]).last()?;
        let missed = &self.catalog.probes[first_missed];
        let last_reached = missed.parent?;
        let end = match &missed.kind {
            ProbeKind::After { next } => *next,
            ProbeKind::Arm(arm) if self.was_decided(first_missed, arm) => 0,
            ProbeKind::Arm(arm) => arm.decider.end + 1,
            _ => end,
        };
        if let Some(exit) = self.exit_between(last_reached, end, missed.loops) {
            let turn = self.turn_at_exit(exit);
            // One turn of a loop that does not leave is not enough.
            let is_in_a_loop = self.catalog.probes[exit].loops > missed.loops;
            return Some(Turn { advice: turn.advice + if is_in_a_loop { " on every turn" } else { "" }, ..turn });
        }
        let nearest = self.catalog.outwards(last_reached).find(|&probe| self.baseline.is_reached(probe));
        let nearest = nearest.into_iter().flat_map(|probe| self.baseline.reaching(probe)).collect();
        Some(match &missed.kind {
            ProbeKind::Arm(arm) => {
                let keyword = self.catalog.outwards(first_missed).find_map(|probe| self.arm(probe)?.keyword);
                let branch = self.branch(
                    missed.body,
                    keyword,
                    &arm.decider,
                    format!("no case came here in which {}", arm.taken_when),
                );
                Turn { branch, nearest, advice: format!("add a case in which {}", arm.taken_when) }
            }
            _ => {
                let keyword = matches!(missed.kind, ProbeKind::After { .. }).then_some(missed.range.start);
                let branch = self.branch(missed.body, keyword, &missed.range, "no case got past this".to_owned());
                Turn { branch, nearest, advice: "add a case that gets past it".to_owned() }
            }
        })
    }

    /// Another arm of the same decision was taken.
    fn was_decided(&self, missed: ProbeId, arm: &Arm) -> bool {
        self.catalog.probes_of(self.catalog.probes[missed].body).any(|other| {
            self.is_entered[other]
                && self.is_plain_arm(other)
                && self.arm(other).is_some_and(|other| other.decider == arm.decider)
        })
    }

    /// The last way out that was taken inside `block` and before `end`. Of nested ones, the outermost decided.
    fn exit_between(&self, block: ProbeId, end: usize, loops: usize) -> Option<ProbeId> {
        let probes = &self.catalog.probes;
        let leaves_block = |&exit: &ProbeId| {
            let leaves_only_a_loop =
                matches!(self.arm(exit), Some(Arm { leaves: Some(Leaving::Break | Leaving::Continue), .. }));
            let mut between = self.catalog.outwards(exit).skip(1).take_while(|&probe| probe != block);
            probes[exit].range.end < end
                && !(leaves_only_a_loop && probes[exit].loops > loops)
                && self.catalog.outwards(exit).skip(1).any(|probe| probe == block)
                && between.all(|probe| {
                    self.arm(probe).is_none_or(|arm| {
                        arm.leaves.is_none() && (arm.keyword.is_some() || arm.form == ArmForm::Operand)
                    })
                })
        };
        let taken = self.exits.get(&probes[block].body)?.iter().copied().filter(leaves_block);
        // A `?` that was reached may have let everything through, which an arm that leaves cannot.
        taken.max_by_key(|&exit| (self.arm(exit).is_some(), probes[exit].range.end))
    }

    fn turn_at_exit(&self, exit: ProbeId) -> Turn {
        let Probe { body, range, .. } = &self.catalog.probes[exit];
        let (branch, case) = match self.arm(exit) {
            Some(arm) => {
                let left = match arm.leaves {
                    Some(Leaving::Break) => "left the loop",
                    Some(Leaving::Continue) => "went on to the next turn",
                    Some(Leaving::Panic) => "panicked",
                    _ => "returned",
                };
                let says = format!("every case that came this far {left}, since {}", arm.taken_when);
                (self.branch(*body, arm.keyword, &arm.decider, says), arm.passed_when.clone())
            }
            None => {
                let file = &self.catalog.files[self.catalog.bodies[*body].file];
                let mark = file.tokens_in(&(range.end..file.text.len())).first().cloned().unwrap_or(range.clone());
                let says = "every case that came this far left by this `?`".to_owned();
                (self.branch(*body, Some(mark.start), &mark, says), format!("{} succeeds", file.quote(range)))
            }
        };
        Turn { branch, nearest: self.baseline.reaching(exit).collect(), advice: format!("add a case in which {case}") }
    }

    /// Goes up through callers, known by name alone, to the nearest that was entered.
    fn turn_in_callers(&self, body: usize) -> Option<Turn> {
        let (mut queue, mut seen) = (VecDeque::from([body]), HashSet::from([body]));
        while let Some(callee) = queue.pop_front().map(|callee| &self.catalog.bodies[callee]) {
            let calls: Vec<_> = self.calls_of(callee).collect();
            let turns: Vec<_> = calls.iter().map(|call| (call.block, self.turn_before_call(call))).collect();
            // A call that ran and never got here means another function of this name.
            if turns.iter().any(|(block, turn)| self.is_entered[*block] && turn.is_none()) {
                continue;
            }
            if let Some(turn) = turns.into_iter().filter_map(|turn| turn.1).max_by_key(|turn| turn.nearest.len()) {
                return Some(Turn {
                    advice: format!("{}, which leads to `{}`", turn.advice, self.catalog.bodies[body].name),
                    ..turn
                });
            }
            queue.extend(
                calls.iter().map(|call| self.catalog.probes[call.block].body).filter(|&caller| seen.insert(caller)),
            );
        }
        None
    }

    /// The last in a chain of callers of which none ran. A test is more likely to be able to call that one.
    fn outermost_caller(&self, body: usize) -> Option<&'a Body> {
        let (bodies, mut seen) = (&self.catalog.bodies, HashSet::from([body]));
        let caller = |&callee: &usize| {
            let mut callers = self.calls_of(&bodies[callee]).map(|call| self.catalog.probes[call.block].body);
            callers.find(|&at| bodies[at].is_function && !self.is_entered[bodies[at].entry] && seen.insert(at))
        };
        std::iter::successors(Some(body), caller).skip(1).last().map(|caller| &bodies[caller])
    }

    /// Only those whose name can mean no other function.
    fn calls_of(&self, callee: &'a Body) -> impl Iterator<Item = &'a Call> {
        let is_sure = |call: &&Call| match call.owner.as_deref() {
            Some(owner) if owner != "Self" && owner.starts_with(char::is_uppercase) => {
                callee.may_belong_to(Some(owner))
            }
            _ => self.namesakes[callee.name.as_str()] == 1,
        };
        self.calls.get(callee.name.as_str()).into_iter().flatten().copied().filter(is_sure)
    }

    fn turn_before_call(&self, call: &Call) -> Option<Turn> {
        match self.is_entered[call.block] {
            true => self
                .exit_between(call.block, call.range.start, self.catalog.probes[call.block].loops)
                .map(|exit| self.turn_at_exit(exit)),
            false => self.turn_before(call.block, call.range.start),
        }
    }

    fn arm(&self, probe: ProbeId) -> Option<&'a Arm> {
        if let ProbeKind::Arm(arm) = &self.catalog.probes[probe].kind { Some(arm) } else { None }
    }

    /// Of an `if`, a `match` or a loop.
    fn is_plain_arm(&self, probe: ProbeId) -> bool {
        self.arm(probe).is_some_and(|arm| arm.keyword.is_some() && arm.form != ArmForm::Operand)
    }

    fn taken(&self, probe: ProbeId) -> Option<Branch> {
        let arm = self.arm(probe)?;
        Some(self.branch(
            self.catalog.probes[probe].body,
            arm.keyword.or(Some(arm.decider.start)),
            &arm.decider,
            arm.taken_when.clone(),
        ))
    }

    fn start_of(&self, body: usize) -> Branch {
        let says = match &self.catalog.bodies[body] {
            function if function.is_function => format!("`{}` is called", function.name),
            _ => "the compiler evaluates this".to_owned(),
        };
        self.branch(body, None, &self.catalog.bodies[body].name_range, says)
    }

    /// Without a keyword, the line is that of the function.
    fn branch(&self, body: usize, keyword: Option<usize>, shown: &Range<usize>, arm: String) -> Branch {
        let body = &self.catalog.bodies[body];
        let file = &self.catalog.files[body.file];
        Branch {
            file: file.path.to_string(),
            line: file.line(keyword.unwrap_or(body.name_range.start)),
            arm,
            span: Span::from(shown),
        }
    }
}

fn test_of(function: &Body) -> String {
    match function.is_main() {
        true => "add a test or a control that runs the program".to_owned(),
        false => format!("add a test that calls `{}`", function.full_name),
    }
}
