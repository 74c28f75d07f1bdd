//! JaCoCo XML: the lines of each source file. Counters repeat at every level and are not summed.

use anyhow::{Result, bail};

use super::covered_lines::is_hit;
use super::{Format, Outcome, Tally};
use crate::syntax::Input;
use crate::syntax::xml::{self, Node};

pub const FORMAT: Format =
    Format { kind: "jacoco", help: "JaCoCo XML: lines that were hit", unit: "lines", marks: &["<report"], read };

fn read(input: &mut Input) -> Result<Tally> {
    let mut tally = Tally::default();
    let (mut claimed, mut instructions_ran) = (None, false);
    xml::walk(input, &["report"], |node| {
        match node {
            Node::Open("line", line) => {
                let [covered] = line.attributes(["ci"]);
                tally.add(if is_hit(&covered)? { Outcome::Passed } else { Outcome::NotRun });
            }
            // The last counters are those of the whole report.
            Node::Open("counter", counter) => match counter.attributes(["type", "covered"]) {
                [kind, _] if kind == "LINE" => claimed = counter.count("covered"),
                [_, covered] => instructions_ran |= is_hit(&covered)?,
            },
            _ => {}
        }
        Ok(())
    })?;
    if tally.total == 0 && instructions_ran {
        bail!("its counters show that code ran, but it lists no lines; compile with debug information");
    }
    tally.compare("the LINE counter", claimed, tally.executed);
    Ok(tally)
}
