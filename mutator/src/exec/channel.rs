//! Implements the mutator's side of the channel to the runtime, which says which mutant is on and records what a run
//! did.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use memmap2::MmapRaw;

use crate::build::{cargo_flag, channel_file};
use crate::ids::{MutantId, ProbeId};
use crate::os::fs::remove;
use crate::os::shared_memory::{
    self, RECORD_EXPANSIONS, RECORD_LOG, RECORD_REACH, RECORD_VALUES, TEXT_LENGTH, Text, Watch,
};
use crate::os::{Ending, Limit, Outcome};
use crate::secrets::mask;
use crate::weave::UNCHANGED;

/// The instructions to the runtime for one run.
#[derive(Clone, Default)]
pub struct Instructions {
    /// The mutant is switched at this probe, and the log starts there.
    pub site: Option<ProbeId>,
    pub version: Version,
    pub budget: Option<Budget>,
    pub records_reach: bool,
    pub watched: Vec<ProbeId>,
    pub logs: bool,
    /// The output of these procedural macro mutants is compared with the original's. Each is paired with its switch.
    pub compared: Vec<(MutantId, ProbeId)>,
}

/// The version of the code that runs at the site.
#[derive(Clone, Copy, Default)]
pub enum Version {
    #[default]
    Original,
    Mutant(MutantId),
    /// An unmutated copy runs, placed on the same line as the mutants' copies.
    UnchangedCopy,
}

/// The step limits of one run. A run is stopped once it has exceeded `suspect_after`, one of the limits (`steps` or
/// `calls`), and one of the floors (`step_floor` or `cpu`).
#[derive(Clone)]
pub struct Budget {
    pub suspect_after: u64,
    /// This limits the total number of steps.
    pub steps: u64,
    /// Each entry limits the steps of one call of the function with that entry probe. A lower limit than `step_floor`
    /// is raised to it.
    pub calls: Vec<(ProbeId, u64)>,
    pub step_floor: u64,
    pub cpu: Duration,
}

impl Budget {
    /// Returns a budget that stops a run after `steps`. A run with several busy threads must also have used `cpu` of
    /// CPU time before it is stopped.
    pub const fn up_to(steps: u64, cpu: Duration) -> Self {
        Self { suspect_after: steps, steps: 0, calls: Vec::new(), step_floor: 0, cpu }
    }
}

#[derive(Default)]
pub struct Trace {
    /// The count is rounded up to a multiple of the runtime's stride.
    pub steps: u64,
    /// The probes are in the order in which they were first reached.
    pub reached: Vec<ProbeId>,
    /// Each entry holds the entry probe of a function with a long loop, and the most steps that one call took.
    pub longest_calls: Vec<(ProbeId, u64)>,
    /// This holds one entry for each probe in `Instructions::watched`, in the same order.
    pub seen: Vec<Seen>,
    pub log: Vec<Event>,
    /// The job had Cargo build something, so what it ran is not only woven code.
    pub called_cargo: bool,
    /// These mutants of `Instructions::compared` produced a different output from the original, or none.
    pub differing: Vec<MutantId>,
    /// This mutant was on when a driver program of `suggest` ended.
    pub on_trial: Option<MutantId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Seen {
    pub entries: u64,
    pub values: u64,
    /// These are hashes of the values, in their order and in any order.
    pub sequence: u64,
    pub multiset: u64,
    /// If all values had the same hash, this is that hash.
    pub constant: Option<u64>,
    pub is_partial: bool,
    pub is_cut_short: bool,
    pub operands: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Event {
    pub probe: ProbeId,
    /// If the probe observes a value, this holds the value's hash and the start of its text.
    pub value: Option<(u64, String)>,
}

/// The memory that the mutator shares with the jobs of one worker.
pub struct Channel {
    probes: usize,
    memory: MmapRaw,
    cargo_flag: Utf8PathBuf,
}

impl Channel {
    pub fn create(work_dir: &Utf8Path, worker: u32, probes: usize) -> io::Result<Self> {
        let mut file = File::create_new(channel_file(work_dir, worker))?;
        // With a hole in the file, a full disk would show only as SIGBUS at the first write to the mapping.
        io::copy(&mut io::repeat(0).take(shared_memory::Channel::size(probes) as u64), &mut file)?;
        Ok(Self { probes, memory: MmapRaw::map_raw(&file)?, cargo_flag: cargo_flag(work_dir, worker) })
    }

    fn parts(&self) -> shared_memory::Channel<'_> {
        // SAFETY: the mapping has that size, starts at a page, and lives as long as `self`.
        unsafe { shared_memory::Channel::at(self.memory.as_ptr(), self.probes) }
    }

    pub fn prepare(&self, instructions: &Instructions) {
        let shared_memory::Channel { header, watches, candidates, .. } = self.parts();
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let values = flag(!instructions.watched.is_empty(), RECORD_VALUES);
        let expansions = flag(!instructions.compared.is_empty(), RECORD_EXPANSIONS);
        header.candidates.store(instructions.compared.len() as u32, Relaxed);
        for (candidate, (mutant, site)) in candidates.iter().zip(&instructions.compared) {
            candidate.site.store(site.raw(), Relaxed);
            candidate.mutant.store(mutant.raw() + 1, Relaxed);
        }
        header.probes.store(self.probes as u32, Relaxed);
        header.site.store(instructions.site.map_or(u32::MAX, ProbeId::raw), Relaxed);
        let number = match instructions.version {
            Version::Original => 0,
            Version::Mutant(mutant) => mutant.raw() + 1,
            Version::UnchangedCopy => UNCHANGED,
        };
        header.mutant.store(number, Relaxed);
        let (reach, log) = (flag(instructions.records_reach, RECORD_REACH), flag(instructions.logs, RECORD_LOG));
        header.record.store(reach | values | expansions | log, Relaxed);
        let budget = instructions.budget.as_ref();
        header.suspect_after.store(budget.map_or(u64::MAX, |budget| budget.suspect_after), Relaxed);
        if let Some(Budget { steps, calls, step_floor, cpu, .. }) = budget {
            header.step_limit.store(*steps, Relaxed);
            header.step_floor.store(*step_floor, Relaxed);
            header.cpu_floor_micros.store(cpu.as_micros() as u64, Relaxed);
            calls.iter().for_each(|&(entry, limit)| watches[entry.index()].call_limit.store(limit, Relaxed));
        }
        // A build may have run woven code on this worker since the last test.
        header.steps.store(0, Relaxed);
        instructions.watched.iter().for_each(|&probe| watches[probe.index()].is_on.store(1, Relaxed));
        if instructions.records_reach {
            let _ = remove(&self.cargo_flag);
        }
    }

    /// Reads the trace of a run, and resets the channel so that no mutant is on. A mutant may have written anything
    /// into the channel, so no number in it is trusted.
    pub fn collect(&self, instructions: &Instructions, outcome: &mut Outcome) -> Trace {
        let shared_memory::Channel { header, watches, log, candidates, reached, was_reached } = self.parts();
        if header.ran_away.swap(0, Relaxed) != 0 {
            outcome.ending = Ending::Stopped(Limit::Steps);
        }
        let reached = reached.iter().take(header.reached.swap(0, Relaxed) as usize);
        let reached: Vec<_> = reached.filter_map(|probe| self.probe(probe.load(Relaxed))).collect();
        let calls = reached.iter().map(|&probe| (probe, watches[probe.index()].longest_call.swap(0, Relaxed)));
        let longest_calls = calls.filter(|call| call.1 > 0).collect();
        for (entry, _) in instructions.budget.iter().flat_map(|budget| &budget.calls) {
            watches[entry.index()].call_limit.store(0, Relaxed);
        }
        if instructions.records_reach {
            was_reached.iter().for_each(|flag| flag.store(0, Relaxed));
        }
        let event = |event: &shared_memory::Event| {
            Some(Event {
                probe: self.probe(event.probe.load(Relaxed))?,
                value: Some(event.hash.load(Relaxed))
                    .filter(|&hash| hash != 0)
                    .map(|hash| (hash, text_of(&event.text))),
            })
        };
        let log = log.iter().take(header.logged.swap(0, Relaxed) as usize).filter_map(event);
        let mut differing = Vec::new();
        for (candidate, (mutant, _)) in candidates.iter().zip(&instructions.compared) {
            let (is_lost, differs) = (candidate.running.swap(0, Relaxed) != 0, candidate.differs.swap(0, Relaxed) != 0);
            differing.extend((is_lost || differs).then_some(*mutant));
        }
        let trace = Trace {
            differing,
            on_trial: header.on_trial.swap(0, Relaxed).checked_sub(1).map(MutantId::from_raw_unchecked),
            steps: header.steps.swap(0, Relaxed),
            reached,
            longest_calls,
            seen: instructions.watched.iter().map(|&probe| take_seen(&watches[probe.index()])).collect(),
            log: log.collect(),
            called_cargo: instructions.records_reach && self.cargo_flag.exists(),
        };
        self.prepare(&Instructions::default());
        trace
    }

    fn probe(&self, number: u32) -> Option<ProbeId> {
        ((number as usize) < self.probes).then(|| ProbeId::from_raw(number))
    }
}

fn take_seen(watch: &Watch) -> Seen {
    watch.is_on.store(0, Relaxed);
    let operands = watch.samples.iter().map(text_of).filter(|text| !text.is_empty()).map(|text| mask(&text)).collect();
    watch.samples.iter().for_each(|sample| sample.set(&[0; TEXT_LENGTH]));
    let first = watch.first.swap(0, Relaxed);
    Seen {
        entries: watch.entries.swap(0, Relaxed),
        values: watch.values.swap(0, Relaxed),
        sequence: watch.sequence.swap(0, Relaxed),
        multiset: watch.multiset.swap(0, Relaxed),
        constant: (watch.varies.swap(0, Relaxed) == 0).then_some(first),
        is_partial: watch.is_partial.swap(0, Relaxed) != 0,
        is_cut_short: watch.is_cut_short.swap(0, Relaxed) != 0,
        operands,
    }
}

fn text_of(text: &Text) -> String {
    let bytes = text.get();
    match bytes.iter().position(|&byte| byte == 0) {
        Some(end) => String::from_utf8_lossy(&bytes[..end]).into_owned(),
        None => format!("{}…", String::from_utf8_lossy(&bytes).trim_end_matches(char::REPLACEMENT_CHARACTER)),
    }
}
