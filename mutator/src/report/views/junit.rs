//! JUnit XML: a suite for each file, a case for each mutant, and a suite for the caveats.

use std::io;

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::digest::{Digest, account, printable};
use super::standing::{Caveat, Level, is_judged};
use crate::report::{Mutant, Verdict};

const RUN: &str = "mutation run";

struct Case {
    name: String,
    /// The element that says why it did not pass.
    mark: Option<&'static str>,
    was_run: bool,
    message: String,
    details: String,
}

pub fn render(digest: &Digest) -> String {
    let caveats = (RUN, digest.standing.caveats.iter().map(caveat_case).collect_vec());
    let files = digest.by_file().into_iter();
    let files = files.map(|(file, mutants)| (file, mutants.iter().map(|it| mutant_case(digest, it)).collect_vec()));
    let suites = std::iter::once(caveats).chain(files).filter(|suite| !suite.1.is_empty()).collect_vec();
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suites(&mut writer, digest, &suites).expect("a Vec takes every write");
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

fn caveat_case(caveat: &Caveat) -> Case {
    let mark = match caveat.level {
        Level::Failed => "failure",
        Level::Undecided => "error",
        Level::Partial | Level::Clean => "skipped",
    };
    let message = printable(&caveat.says);
    Case { name: caveat.to_string(), mark: Some(mark), was_run: false, message, details: String::new() }
}

fn mutant_case(digest: &Digest, mutant: &Mutant) -> Case {
    let mark = match mutant.verdict {
        _ if mutant.is_new_survivor() => Some("failure"),
        _ if is_judged(mutant) => None,
        Verdict::Flaky => Some("error"),
        _ => Some("skipped"),
    };
    let diff = if mutant.is_new_survivor() { digest.diff(mutant) } else { Vec::new() };
    Case {
        name: printable(&format!("{} [{}]", mutant.name, mutant.id)),
        mark,
        was_run: is_judged(mutant),
        message: digest.label(mutant),
        details: account(mutant).chain(diff).join("\n"),
    }
}

fn write_suites(writer: &mut Writer<Vec<u8>>, digest: &Digest, suites: &[(&str, Vec<Case>)]) -> io::Result<()> {
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let name = format!("mutator: {}", digest.standing.headline);
    group(writer, "testsuites", &name, suites.iter().flat_map(|suite| &suite.1), |writer| {
        suites.iter().try_for_each(|(name, cases)| {
            let name = printable(name);
            group(writer, "testsuite", &name, cases.iter(), |writer| {
                cases.iter().try_for_each(|case| write_case(writer, &name, case))
            })
        })
    })
}

fn group<'a>(
    writer: &mut Writer<Vec<u8>>,
    tag: &str,
    name: &str,
    cases: impl Iterator<Item = &'a Case> + Clone,
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let marked = |mark| cases.clone().filter(|case| case.mark == Some(mark)).count().to_string();
    let element = writer.create_element(tag).with_attributes([
        ("name", name),
        ("tests", &cases.clone().count().to_string()),
        ("failures", &marked("failure")),
        ("errors", &marked("error")),
        ("skipped", &marked("skipped")),
    ]);
    element.write_inner_content(content).map(drop)
}

fn write_case(writer: &mut Writer<Vec<u8>>, suite: &str, case: &Case) -> io::Result<()> {
    // The status keeps a reader that counts what ran from counting an error that only stands in for a test.
    let status = if case.was_run { "run" } else { "notrun" };
    let attributes = [("classname", suite), ("name", &case.name), ("status", status)];
    let content = |writer: &mut Writer<Vec<u8>>| {
        let (element, text) = match case.mark {
            Some(mark) => {
                (writer.create_element(mark).with_attribute(("message", &*case.message)), case.details.clone())
            }
            None => (writer.create_element("system-out"), format!("{}\n{}", case.message, case.details)),
        };
        element.write_text_content(BytesText::new(&text)).map(drop)
    };
    writer.create_element("testcase").with_attributes(attributes).write_inner_content(content).map(drop)
}
