//! The mutator's side of the channel to the runtime: which mutant is on, and what the run came across.

use std::fs::{self, File};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use memmap2::MmapRaw;

use super::channel::{
    Channel, IN_A_CYCLE, OUT_OF_STEPS, RECORD_LOG, RECORD_REACH, RECORD_VALUES, SLOTS, TEXT_LENGTH, Text, Watch,
};
use super::job::{Ending, Limit, Outcome};
use crate::mutate::ProbeId;

/// What the runtime is to do in one run.
#[derive(Clone, Default)]
pub struct Order {
    /// Where the mutant is switched, and where a log starts.
    pub site: Option<ProbeId>,
    /// An index into the catalog. Without one the original runs.
    pub mutant: Option<usize>,
    pub budget: Option<Budget>,
    pub records_reach: bool,
    pub watched: Vec<ProbeId>,
    pub logs: bool,
}

/// A run is stopped once it has passed both.
#[derive(Clone, Copy)]
pub struct Budget {
    pub steps: u64,
    pub cpu: Duration,
}

#[derive(Default)]
pub struct Trace {
    /// Rounded up to the runtime's stride.
    pub steps: u64,
    /// In the order of their first time.
    pub reached: Vec<u32>,
    /// For each watched probe.
    pub seen: Vec<Seen>,
    pub log: Vec<Event>,
    /// The job had Cargo build something, so what it ran is not only woven code.
    pub called_cargo: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Seen {
    pub entries: u64,
    pub values: u64,
    pub sequence: u64,
    /// The hash that all values had, if they had one.
    pub constant: Option<u64>,
    pub is_partial: bool,
    pub is_cut_short: bool,
    pub operands: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Event {
    pub probe: ProbeId,
    /// The hash and the start of the text, at an observer.
    pub value: Option<(u64, String)>,
}

pub struct Slot {
    pub number: u32,
    probes: usize,
    memory: MmapRaw,
    cargo_flag: Utf8PathBuf,
}

/// Called by the stand-in for Cargo, inside a job.
pub fn flag_cargo(slots_folder: &Utf8Path) -> io::Result<()> {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Fsize).current.unwrap_or_default();
    fs::write(cargo_flag(slots_folder, limit % SLOTS), "")
}

fn cargo_flag(slots_folder: &Utf8Path, number: u64) -> Utf8PathBuf {
    slots_folder.join(format!("{number:04}.cargo"))
}

impl Slot {
    pub fn create(folder: &Utf8Path, number: u32, probes: usize) -> io::Result<Self> {
        let path = folder.join(format!("{number:04}"));
        fs::create_dir_all(folder)?;
        // A new file, since a stray of an earlier run may still hold the old one.
        super::scratch::remove(path.as_std_path())?;
        let file = File::create_new(&path)?;
        file.set_len(Channel::size(probes) as u64)?;
        Ok(Self { number, probes, memory: MmapRaw::map_raw(&file)?, cargo_flag: cargo_flag(folder, number.into()) })
    }

    fn channel(&self) -> Channel<'_> {
        // SAFETY: the mapping has that size, starts at a page, and lives as long as `self`.
        unsafe { Channel::at(self.memory.as_ptr(), self.probes) }
    }

    pub fn prepare(&self, order: &Order) {
        let Channel { header, watches, .. } = self.channel();
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let values = flag(!order.watched.is_empty(), RECORD_VALUES);
        header.probes.store(self.probes as u32, Relaxed);
        header.site.store(order.site.map_or(u32::MAX, |site| site as u32), Relaxed);
        header.mutant.store(order.mutant.map_or(0, |mutant| mutant as u32 + 1), Relaxed);
        header.record.store(flag(order.records_reach, RECORD_REACH) | values | flag(order.logs, RECORD_LOG), Relaxed);
        header.step_limit.store(order.budget.map_or(u64::MAX, |budget| budget.steps), Relaxed);
        header.cpu_floor_micros.store(order.budget.map_or(0, |budget| budget.cpu.as_micros() as u64), Relaxed);
        order.watched.iter().for_each(|&probe| watches[probe].is_on.store(1, Relaxed));
        if order.records_reach {
            let _ = fs::remove_file(&self.cargo_flag);
        }
    }

    /// Also leaves the channel clean. A mutant may have written anything into it, so no number in it is trusted.
    pub fn collect(&self, order: &Order, outcome: &mut Outcome) -> Trace {
        let Channel { header, watches, log, reached, was_reached } = self.channel();
        match header.ran_away.swap(0, Relaxed) {
            OUT_OF_STEPS => outcome.ending = Ending::Stopped(Limit::Steps),
            IN_A_CYCLE => outcome.ending = Ending::Stopped(Limit::Cycle),
            _ => {}
        }
        let reached = reached.iter().take(header.reached.swap(0, Relaxed) as usize).map(|probe| probe.load(Relaxed));
        let reached: Vec<_> = reached.filter(|&probe| (probe as usize) < self.probes).collect();
        if order.records_reach {
            was_reached.iter().for_each(|flag| flag.store(0, Relaxed));
        }
        let event = |event: &super::channel::Event| Event {
            probe: event.probe.load(Relaxed) as usize,
            value: Some(event.hash.load(Relaxed)).filter(|&hash| hash != 0).map(|hash| (hash, text_of(&event.text))),
        };
        let log = log.iter().take(header.logged.swap(0, Relaxed) as usize).map(event);
        Trace {
            steps: header.steps.swap(0, Relaxed),
            reached,
            seen: order.watched.iter().map(|&probe| take_seen(&watches[probe])).collect(),
            log: log.filter(|event| event.probe < self.probes).collect(),
            called_cargo: order.records_reach && self.cargo_flag.exists(),
        }
    }
}

fn take_seen(watch: &Watch) -> Seen {
    watch.is_on.store(0, Relaxed);
    let operands = watch.samples.iter().map(text_of).filter(|text| !text.is_empty()).collect();
    watch.samples.iter().for_each(|sample| sample.set(&[0; TEXT_LENGTH]));
    let first = watch.first.swap(0, Relaxed);
    Seen {
        entries: watch.entries.swap(0, Relaxed),
        values: watch.values.swap(0, Relaxed),
        sequence: watch.sequence.swap(0, Relaxed),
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
