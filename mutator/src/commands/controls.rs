//! `mutator controls`: which pairs earn their place.

use itertools::Itertools;

use super::print;
use crate::error::{Error, Exit, Result};
use crate::report::terminal::{counted, plain};
use crate::run::{self, Finished, Purpose};
use crate::settings::Settings;

pub fn review(settings: &Settings) -> Result<Exit> {
    if settings.controls.is_none() {
        return Err(Error::bad_input("no controls are configured; set `controls` in mutants.toml, or pass --controls"));
    }
    let Finished { report, failure, controls } = run::run(settings, Purpose::Controls)?;
    failure.map_or(Ok(()), Err)?;
    let pairs = controls.iter().chunk_by(|(control, _)| &control.pair);
    let (mut pair_count, mut idle_pairs, mut idle_sides) = (0, Vec::new(), Vec::new());
    for (pair, sides) in &pairs {
        pair_count += 1;
        match sides.filter(|(_, has_objected)| !has_objected).map(|(control, _)| control.name()).collect::<Vec<_>>() {
            silent if silent.len() > 1 => idle_pairs.push(pair.clone()),
            silent => idle_sides.extend(silent),
        }
    }
    idle_pairs.iter().for_each(|pair| print(&format!("KILLS NOTHING  {}\n", plain(pair))));
    idle_sides.iter().for_each(|side| print(&format!("NEVER OBJECTS  {}\n", plain(side))));
    print(&format!(
        "{} against {}: {} that kill nothing, and {} more that never object\n",
        counted(pair_count, "pair"),
        counted(report.mutants.len(), "mutant"),
        idle_pairs.len(),
        counted(idle_sides.len(), "side"),
    ));
    Ok(Exit::Clean)
}
