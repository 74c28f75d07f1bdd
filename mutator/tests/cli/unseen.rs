//! What a run never looked at is named with the way to include it, and that way works.

use crate::project::{PEER, Project};

const SOURCE: &str = r#"
macro_rules! select { ($($name:pat = $value:expr => $body:block)*) => { $({ let $name = $value; $body })* } }
macro_rules! stream { ($($body:tt)*) => { (|| { $($body)* })() } }
pub fn chosen(a: u8) -> u8 {
    let mut sum = 0;
    select! { n = a * 2 => { sum += n; } }
    stream! { let more = sum; more - 1 }
}
pub unsafe fn raw(a: u8) -> u8 { a / 2 }
pub fn table(at: usize) -> u8 { [7, 1, 1, 1, 1, 1, 1, 1, 1][at] }
#[cfg(feature = "extra")]
pub fn extra(a: u8) -> u8 { a % 2 }
pub fn weak(a: u8) -> u8 { a & 2 }
#[test]
fn t() { assert_eq!((chosen(3), unsafe { raw(8) }, table(0)), (5, 4, 7)); weak(2); }
#[cfg(feature = "extra")]
#[test]
fn strong() { assert_eq!((weak(1), extra(5)), (0, 1)); }"#;

fn project() -> Project {
    Project::library(SOURCE).manifest(2021, "[lib]\ndoctest = false\n[features]\nextra = []")
}

#[test]
fn the_summary_and_the_page_name_each_kind_with_its_count() {
    let project = project();
    let outcome = project.run(&[]);
    let page = project.read("target/mutator/mutants.html");
    for text in ["1 call of `select!`", "1 call of `stream!`", "in `unsafe fn`", "1 table", "1 test in src/lib.rs"] {
        outcome.says(text);
        assert!(page.contains(text), "{text}");
    }
    outcome.says("`--unsafe`").says("`--tables`").says("macros = [");
    outcome.says("or run with `--features extra`, since this build leaves out 1 test in src/lib.rs");
    let reason = outcome.mutant("% with /")["reason"].as_str().unwrap();
    assert!(reason.contains("`cfg(feature = \"extra\")`"), "{reason}");
    assert_eq!(outcome.verdict("/ with *"), "skipped");
    assert!(outcome.verdicts().iter().all(|(name, _)| !name.contains("+ in chosen")));
}

#[test]
fn each_kind_can_be_included() {
    let project = project();
    project.editing(&["init"]).exits(0);
    assert!(project.read("mutants.toml").contains(r#"# macros = ["select", "stream"]"#));
    project.edit("mutants.toml", "# macros", "macros");
    let outcome = project.run(&["--unsafe", "--tables", "--features=extra"]);
    for change in ["* with + in chosen", "- with + in chosen", "/ with * in raw", "7 with", "% with /", "& with |"] {
        let named = outcome.verdicts().into_iter().filter(|(name, _)| name.contains(change));
        assert_eq!(named.map(|found| found.1).max(), Some("killed"), "{change}");
    }
    outcome.never_says("call of").never_says("unsafe fn").never_says("1 table").never_says("this build lacks");
}

#[test]
fn the_code_in_a_macro_call_gets_the_verdicts_of_its_diffs() {
    let project = project().file("mutants.toml", "macros = ['select', 'stream']");
    let verdicts = |engine| format!("{:?}", project.run(&[PEER, "--re=in chosen", engine]).verdicts());
    assert_eq!(verdicts("--engine=switched"), verdicts("--engine=rebuild"));
}
