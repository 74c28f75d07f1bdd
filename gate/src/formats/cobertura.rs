//! Cobertura XML: the lines of each class, merged by file.

use anyhow::{Result, bail};

use super::covered_lines::{CoveredLines, is_hit, line_number};
use super::{Format, Tally};
use crate::syntax::Input;
use crate::syntax::xml::{self, Node};

pub const FORMAT: Format = Format {
    kind: "cobertura",
    help: "Cobertura XML: lines that were hit",
    unit: "lines",
    marks: &["<coverage"],
    read,
};

fn read(input: &mut Input) -> Result<Tally> {
    let (mut of_classes, mut of_methods) = (CoveredLines::default(), CoveredLines::default());
    let (mut valid, mut covered) = (None, None);
    let mut in_methods = false;
    xml::walk(input, &["coverage"], |node| {
        match node {
            Node::Open("coverage", root) => {
                (valid, covered) = (root.count("lines-valid"), root.count("lines-covered"));
            }
            Node::Open(name @ ("project" | "file"), _) => {
                bail!("<{name}> belongs to Clover's or Sonar's format; ask the runner for Cobertura or LCOV")
            }
            Node::Open("class", class) => {
                let [file, name] = class.attributes(["filename", "name"]);
                let file = if file.is_empty() { name } else { file };
                of_classes.enter(&file);
                of_methods.enter(&file);
            }
            Node::Open("methods", _) => in_methods = true,
            Node::Close("methods") => in_methods = false,
            Node::Open("line", line) => {
                let [number, hits] = line.attributes(["number", "hits"]);
                if in_methods { &mut of_methods } else { &mut of_classes }.add(line_number(&number)?, is_hit(&hits)?);
            }
            _ => {}
        }
        Ok(())
    })?;
    // Methods repeat their class's lines, or add declarations, so they count only where classes list none.
    let mut tally = Some(of_classes.tally()).filter(|tally| tally.total != 0).unwrap_or_else(|| of_methods.tally());
    tally.compare("lines-valid", valid, tally.total);
    tally.compare("lines-covered", covered, tally.executed);
    Ok(tally)
}
