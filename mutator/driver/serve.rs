//! Reads a batch of inputs from standard input, runs each on the original and on the mutants that it reaches, and
//! prints the results. `suggest/driver/protocol.rs` writes the batch and parses the results.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use __mutator::trial::{self, Version};

use crate::data::Data;

/// This marker starts each line of the protocol, since the user's code may print to standard output too.
pub const MARK: &str = "\n\u{1}";
/// The original is rerun this many times once a mutant gives another result. A result that varies between those runs
/// says nothing about the mutant. A value's state is only a lead for the search, so one rerun is enough for it.
const REPEATS: isize = 8;
/// Timeouts are counted in ticks of this length. A mutant gets more ticks than the original, so that a busy machine is
/// not mistaken for a hang.
const TICK: Duration = Duration::from_millis(50);
const TICKS_OF_THE_ORIGINAL: i64 = 4;
const TICKS_OF_A_MUTANT: i64 = 12;
const STEPS_FOR_AN_INPUT: u64 = 100_000;
/// A value's `Debug` text can take far longer to write than the value took to make, as that of a regular expression
/// does. So most inputs compare only its start, and one in `INPUTS_FOR_A_LONG_STATE` compares more.
const SHORT_STATE: usize = 400;
const LONG_STATE: usize = 16_000;
const INPUTS_FOR_A_LONG_STATE: u64 = 100;
const HAS_HUNG: i32 = 98;

static TICKS_LEFT: AtomicI64 = AtomicI64::new(i64::MAX);
static PANIC: Mutex<String> = Mutex::new(String::new());

#[derive(Default)]
pub struct Trace {
    /// The results that a test could assert, in order. If the run panicked, the last entry is `!` and the panic's
    /// message. If the run exceeded its step limit, the last entry is `~`.
    pub seen: Vec<String>,
    /// A hash of each value's `Debug` text at the end of the run, up to `bytes_of_a_state`.
    pub states: Vec<u64>,
    pub bytes_of_a_state: usize,
}

struct Server<'a> {
    run: &'a dyn Fn(&Data, &mut Trace),
    most_steps: u64,
    probes: u32,
    /// Whether to print every probe that a run reached, and every result that varies between runs of the original.
    is_detailed: bool,
    turn: usize,
    bytes_of_a_state: usize,
    features: HashSet<u64>,
    output: String,
}

pub fn serve(most_steps: u64, run: &dyn Fn(&Data, &mut Trace)) {
    let mut text = String::new();
    std::io::stdin().read_to_string(&mut text).expect("no input");
    std::panic::set_hook(Box::new(|panic| *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = panic.to_string()));
    end_a_run_that_blocks();
    let mut lines = text.lines();
    let Some(Data::List(header)) = lines.next().map(Data::parse) else { return };
    let (probes, is_detailed) = (header[0].number() as u32, header[1].number() != 0);
    let mut server = Server {
        run,
        most_steps,
        probes,
        is_detailed,
        turn: text.len(),
        bytes_of_a_state: SHORT_STATE,
        features: HashSet::new(),
        output: MARK.to_owned(),
    };
    server.flush();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::environment::watch();
    for line in lines {
        let is_long = crate::hash_of(&line) % INPUTS_FOR_A_LONG_STATE == 0;
        server.bytes_of_a_state = if is_long { LONG_STATE } else { SHORT_STATE };
        let line = Data::parse(line);
        server.try_input(&line.items()[1], line.items()[0].number(), &header[2..]);
    }
    server.line(format_args!("done"));
    server.flush();
    std::process::exit(0);
}

fn end_a_run_that_blocks() {
    let (has_started, started) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let _ = has_started.send(());
        while TICKS_LEFT.fetch_sub(1, Relaxed) > 0 {
            std::thread::sleep(TICK);
        }
        std::process::exit(HAS_HUNG);
    });
    // Wait for the thread to start, so that what the C library reads for a new thread is not blamed on an input.
    let _ = started.recv();
}

impl Server<'_> {
    /// Runs one input on the original and on the mutants that it reaches. `only` is the number of the one mutant to
    /// run, or 0 for all.
    fn try_input(&mut self, input: &Data, only: i128, targets: &[Data]) {
        let (original, steps) = self.run(input, Version::ORIGINAL, self.most_steps);
        let numbers = |target: &Data| [0, 1, 2, 3].map(|at| target.items()[at].number() as u32);
        let targets = targets.iter().map(numbers).filter(|[mutant, ..]| only == 0 || only == i128::from(*mutant));
        let reached = targets.filter(|[_, _, block, _]| trial::visit_at(*block).count > 0);
        let mut reached: Vec<_> = reached.map(|target| (target, trial::visit_at(target[3]).values)).collect();
        // An expensive input runs against only some of the mutants. The list rotates, so the next input gets others.
        let (all, affordable) = (reached.len().max(1), (STEPS_FOR_AN_INPUT / (steps + 1)).max(2) as usize);
        self.turn += affordable.min(all);
        reached.rotate_left(self.turn % all);
        reached.truncate(if steps >= self.most_steps {
            0
        } else if self.is_detailed {
            all
        } else {
            affordable
        });
        self.line(format_args!("original\t{}", original.seen.join("\t")));
        self.features();
        self.flush();
        let mut repeats = Vec::from_iter((1..=REPEATS).filter(|_| self.is_detailed).map(|it| self.repeat(input, it)));
        for at in
            (0..original.seen.len()).filter(|&at| repeats.iter().any(|it| it.seen.get(at) != original.seen.get(at)))
        {
            self.line(format_args!("unsteady\t{at}"));
        }
        for ([mutant, site, _, observer], values) in reached {
            let version = Version { site, mutant };
            let (mutated, _) = self.run(input, version, 10 * steps + 50_000);
            let has_changed = trial::visit_at(observer).values != values;
            self.line(format_args!("reached\t{mutant}\t{}", u8::from(has_changed)));
            let Some(first) = parting(&original, &mutated, &repeats) else { continue };
            let reruns = repeats.len() as isize..if first.is_ok() { REPEATS } else { 1 };
            repeats.extend(reruns.map(|leaps| self.repeat(input, leaps + 1)).collect::<Vec<_>>());
            let found = parting(&original, &mutated, &repeats);
            if found.is_none() {
                self.line(format_args!("varies\t{mutant}\t0"));
            }
            let parts_again = |round: isize| {
                if round > 0 {
                    shuffle_the_heap(self.turn + (REPEATS + round) as usize);
                }
                found == parting(&original, &self.run(input, version, 10 * steps + 50_000).0, &repeats)
            };
            // Two addresses often keep their order by chance, so the mutant's result must repeat on shuffled heaps too.
            let may_be_chance = matches!(found, Some(Ok(at)) if is_one_of_two(&original.seen[at]));
            if (0..if may_be_chance { 2 * REPEATS } else { 1 }).all(parts_again) {
                match found {
                    Some(Ok(at)) => {
                        self.line(format_args!("parts\t{mutant}\t{at}\t{}", mutated.seen.get(at).map_or("", |it| it)))
                    }
                    Some(Err(slot)) => self.line(format_args!("state\t{mutant}\t{slot}")),
                    None => continue,
                }
                self.visits();
                self.flush();
            }
        }
    }

    /// Runs the input once, with a limit of `steps`. Returns the trace and the number of steps taken.
    fn run(&self, input: &Data, version: Version, steps: u64) -> (Trace, u64) {
        let mut trace = Trace { bytes_of_a_state: self.bytes_of_a_state, ..Trace::default() };
        TICKS_LEFT.store(if version.mutant == 0 { TICKS_OF_THE_ORIGINAL } else { TICKS_OF_A_MUTANT }, Relaxed);
        trial::start(version, steps, self.probes);
        let has_panicked = catch_unwind(AssertUnwindSafe(|| (self.run)(input, &mut trace))).is_err();
        let left = trial::finish();
        TICKS_LEFT.store(i64::MAX, Relaxed);
        match left {
            None => trace.seen.push("~".to_owned()),
            Some(_) if has_panicked => {
                trace.seen.push(format!("!{}", PANIC.lock().unwrap_or_else(PoisonError::into_inner)))
            }
            Some(_) => {}
        }
        trace
            .seen
            .iter_mut()
            .filter(|seen| seen.contains(['\n', '\t']))
            .for_each(|it| *it = it.replace(['\n', '\t'], " "));
        (trace, steps - left.unwrap_or(0))
    }

    fn repeat(&self, input: &Data, leaps: isize) -> Trace {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        crate::clock::set_leaps(leaps % REPEATS);
        shuffle_the_heap(self.turn + leaps as usize);
        self.run(input, Version::ORIGINAL, self.most_steps).0
    }

    /// Prints the coverage features that this process has not printed before. A feature is a probe with either its
    /// approximate visit count or how close its comparison came to a tie.
    fn features(&mut self) {
        self.line(format_args!("features"));
        for visit in trial::visits() {
            let times = if visit.count < 5 { visit.count } else { 3 + visit.count.ilog2() };
            let probe = u64::from(visit.probe) << 8;
            for feature in [probe | u64::from(times), probe | u64::from(64 + visit.closest)] {
                if self.features.insert(feature) {
                    let _ = write!(self.output, "\t{feature}");
                }
            }
        }
        self.visits();
    }

    fn visits(&mut self) {
        if self.is_detailed {
            self.line(format_args!("visits{}", String::from_iter(trial::visits().map(|it| format!("\t{}", it.probe)))));
        }
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        let _ = write!(self.output, "{MARK}{line}");
    }

    fn flush(&mut self) {
        let _ = std::io::stdout().write_all((std::mem::take(&mut self.output) + "\n").as_bytes());
    }
}

/// Allocates small blocks and frees them in a shuffled order, so that a result which depends on addresses differs when
/// the run is repeated.
fn shuffle_the_heap(seed: usize) {
    let mut blocks = Vec::from_iter((0..1024).map(|at| Vec::<u8>::with_capacity(8 + 16 * (at % 64))));
    blocks.sort_by_cached_key(|block| crate::hash_of(&(seed, block.as_ptr())));
}

fn is_one_of_two(seen: &str) -> bool {
    ["true", "false", "::Less", "::Greater"].iter().any(|answer| seen.ends_with(answer))
}

/// Finds where the mutant diverges from the original, ignoring whatever also differs in `repeats` of the original.
/// Returns `Ok` with the index of the first result that differs, or else `Err` with the index of the last value whose
/// final state differs.
fn parting(original: &Trace, mutated: &Trace, repeats: &[Trace]) -> Option<Result<usize, usize>> {
    fn seen(trace: &Trace, at: usize) -> Option<&str> {
        trace.seen.get(at).map(|seen| if seen.starts_with('!') { "!" } else { seen })
    }
    let only_the_mutant = |differs: &dyn Fn(&Trace) -> bool| differs(mutated) && !repeats.iter().any(differs);
    let (mut places, mut slots) = (0..original.seen.len(), (0..original.states.len()).rev());
    let at = places.find(|&at| only_the_mutant(&|other| seen(other, at) != seen(original, at)));
    at.map(Ok)
        .or_else(|| slots.find(|&at| only_the_mutant(&|it| it.states.get(at) != original.states.get(at))).map(Err))
}
