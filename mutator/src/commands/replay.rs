//! `mutator replay`: one mutant's plain diff, with no switch, proof or reach involved, so that a person can check it.

use std::time::Duration;

use super::{by_id, print};
use crate::build::{Built, Doctests, Failure, Lane, Overlay, Request};
use crate::error::{Error, Exit, Result};
use crate::report::terminal::{plain, plain_lines};
use crate::report::{Mutant, Report};
use crate::run::Docket;
use crate::sandbox::{Limits, Outcome, Pool};
use crate::settings::Settings;
use crate::suite::{Executables, Judge, Ruling, Suite, Wanted};

const PATIENCE: Duration = Duration::from_secs(60);
const MEMORY: u64 = 4 << 30;

struct Bench<'a> {
    lane: Lane,
    pool: &'a Pool,
    request: &'a Request,
    wanted: &'a Wanted,
    limits: Limits,
    built: Built,
    doctests: Doctests,
}

pub fn replay(settings: &Settings, id: &str) -> Result<Exit> {
    let docket = Docket::draw_up(settings);
    let catalog = &docket.catalog;
    let mutant = by_id(catalog.mutants.iter().map(|mutant| (&*mutant.id, mutant)), id, "the source as it is now")?;
    let file = &catalog.files[mutant.file];
    let diff = Mutant::pending(catalog, mutant).diff(&file.text).unwrap_or_default();
    print(&format!("{}\n\n{}\n", plain(&mutant.name), plain_lines(&diff)));

    let (wanted, request) = settings.judges()?;
    let workshop = docket.workshop(settings)?;
    let pool = Pool::new(&workshop.slots_folder(), 0);
    let limits = Limits { wall: settings.timeout.unwrap_or(PATIENCE), memory: MEMORY, output: MEMORY, ..Limits::NONE };
    let (built, doctests) = Default::default();
    let mut bench = Bench {
        lane: workshop.plain_lane("plain-0")?,
        pool: &pool,
        request: &request,
        wanted: &wanted,
        limits,
        built,
        doctests,
    };
    if let Some(failure) =
        bench.build(Overlay::from([(file.path.clone(), mutant.edit.apply_keeping_lines(&file.text))]))?
    {
        print(&plain_lines(&failure.to_string()));
        bench.build_original()?;
        print("\nUNVIABLE: the diff does not build, and the original does.\n");
        return Ok(Exit::Clean);
    }
    let mut judges = Suite::list(&wanted, &bench.executables(), &pool)?.judges;
    let last_run = Report::read(&settings.output).unwrap_or_default();
    let killer = last_run.mutants.iter().find(|last| last.id == mutant.id).and_then(|last| last.killed_by.as_ref());
    judges.sort_by_key(|judge| Some(&judge.name) != killer);
    for judge in &judges {
        let (ruling, outcome) = bench.run(judge)?;
        if ruling == Ruling::Pass {
            continue;
        }
        print(&format!("\n{}{}\nWithout the diff:\n", plain_lines(&outcome.stdout), plain_lines(&outcome.stderr)));
        bench.build_original()?;
        if bench.run(judge)?.0 != Ruling::Pass {
            return Err(Error::new(Exit::BaselineFails, format!("{} fails without the diff too", judge.name)));
        }
        print(&format!(
            "\n{} by {}\n",
            if matches!(ruling, Ruling::Fail(_)) { "KILLED" } else { "RUNAWAY, found" },
            plain(&judge.name)
        ));
        return Ok(Exit::Clean);
    }
    if judges.is_empty() {
        return Err(Error::new(Exit::NothingJudged, "no test or control was executed"));
    }
    print(&format!("\nSURVIVED: all {} passed with the diff applied.\n", judges.len()));
    Ok(Exit::Survivors)
}

impl Bench<'_> {
    fn build(&mut self, overlay: Overlay) -> Result<Option<Failure>> {
        self.lane.show(overlay)?;
        match self.request.build(&self.lane, self.pool, Limits::NONE)? {
            Ok(built) => self.built = built,
            Err(failure) => return Ok(Some(failure)),
        }
        self.lane.set_shown(false)?;
        self.doctests = self.request.doctests(&self.lane, &self.built, self.pool, &self.wanted.test_args)?;
        self.lane.set_shown(true)?;
        self.lane.start_guarding().map(|()| None)
    }

    fn build_original(&mut self) -> Result<()> {
        self.build(Overlay::new())?.map_or(Ok(()), |failure| Err(failure.of_the_original()))
    }

    fn executables(&self) -> Executables<'_> {
        Executables { request: self.request, lane: &self.lane, built: &self.built, doctests: &self.doctests.runnable }
    }

    fn run(&mut self, judge: &Judge) -> Result<(Ruling, Outcome)> {
        print(&format!("{} ... ", plain(&judge.name)));
        let job =
            judge.job(&self.executables()).ok_or_else(|| Error::own_fault(format!("{} was not built", judge.name)))?;
        let outcome = self.pool.run_tool(&job, self.limits)?;
        let ruling = judge.ruling(&outcome);
        print(&match &ruling {
            Ruling::Pass => "ok\n".to_owned(),
            Ruling::Fail(why) => format!("FAILED: {}\n", plain(why)),
            Ruling::Stopped(limit) => format!("STOPPED: it {limit}\n"),
        });
        if self.lane.is_damaged() {
            self.lane.repair()?;
        }
        Ok((ruling, outcome))
    }
}
