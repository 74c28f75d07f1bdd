//! `mutator suggest`: the patch, what it claims, and what made-up arguments must not reach.

use std::fs::File;
use std::net::TcpListener;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Outcome, PEER, Project, manifest, text, wait_for};

const LIBRARY: &str = r#"
#[derive(Debug, PartialEq)]
pub struct Range { low: u8, high: u8 }
impl Range {
    pub fn parse(text: &str) -> Option<Range> {
        let (low, high) = text.split_once("..")?;
        Some(Range { low: low.parse().ok()?, high: high.parse().ok()? })
    }
    pub fn holds(&self, number: u8) -> bool { self.low <= number && number < self.high }
    pub fn width(&self) -> u8 { self.high - self.low }
}
pub fn same(number: u8) -> u8 { std::hint::black_box(number & 1) | std::hint::black_box(2) }
pub fn fill(buffer: &mut [u8]) { buffer.fill(7) }
pub fn of_a_path(path: &std::path::Path) -> bool { path.is_absolute() }
pub fn year() -> u64 { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 31_557_600 }
#[test]
fn parses() { assert!(Range::parse("1..4").is_some()); }
"#;

fn suggest(project: &Project, more: &[&str]) -> Outcome {
    project.mutator(&[&["suggest", "--rounds=4"], more].concat())
}

/// Applies the patch, and checks that a new run kills all that it claims.
fn holds_its_claims(project: &Project, suggested: &Outcome, flags: &[&str]) -> String {
    let patch = project.read("target/mutator/suggested.patch");
    assert!(!patch.lines().any(|line| line.starts_with('-') && !line.starts_with("--- ")), "{patch}");
    project.git(&["apply", "target/mutator/suggested.patch"]);
    let after = project.run(flags);
    for claimed in suggested.mutants().iter().filter(|mutant| mutant["suggestion"].is_object()) {
        let now = after.mutants().iter().find(|mutant| mutant["id"] == claimed["id"]).unwrap();
        assert_eq!(now["verdict"], "killed", "{}\n{patch}", claimed["name"]);
    }
    patch
}

#[test]
fn calls_to_the_api_become_tests_and_each_survivor_that_is_left_says_why() {
    let project = Project::library(LIBRARY).manifest(2021, "autotests = false");
    project.mutator(&["suggest"]).exits(1).says("Run the mutator");
    let run = project.run(&[PEER]);
    project.mutator(&["suggest", run.id("parse -> Option<Range> with None")]).exits(1).says("did not survive");

    let outcome = suggest(&project, &[]);
    outcome.exits(0).says("may be a bug").says("POSSIBLE BUG").says("attempt to subtract with overflow");
    let test = text(&outcome.mutant("replace < with <=")["suggestion"], "test");
    assert!(test.starts_with("range_") && test.contains("hold"), "{test}");
    assert!(text(&outcome.mutant("replace fill with ()")["suggestion"], "code").contains("fill(&mut vec);"));
    let says = |name: &str| text(&outcome.mutant(name)["search"], "says");
    assert!(says("replace | with ^").contains("and none changed the value"));
    assert!(text(&outcome.mutant("of_a_path -> bool with true")["suggestion"], "code").contains("Path::new("));
    assert!(outcome.mutant("year -> u64 with 0")["suggestion"].is_null(), "a test must not pin the date");
    project.mutator(&["show", outcome.id("replace < with <=")]).says(&format!("fn {test}()"));
    for view in ["terminal", "markdown", "json"] {
        project.mutator(&["report", "--format", view]).says(&format!("fn {test}"));
    }

    let patch = project.read("target/mutator/suggested.patch");
    suggest(&project, &["-j1"]).exits(0);
    assert_eq!(patch, holds_its_claims(&project, &outcome, &[PEER]));
}

#[test]
fn the_order_of_two_addresses_tells_no_mutant_apart() {
    let source = r#"
pub struct Node(Box<u8>);
impl Node {
    pub fn new(spare: u8) -> Node { allocate(spare % 16); Node(Box::new(0)) }
    pub fn is_before(&self, other: &Node) -> bool { (&raw const *self.0).lt(&(&raw const *other.0)) }
    pub fn is_zero(&self) -> bool { *self.0 == 0 }
}
fn allocate(spare: u8) { std::hint::black_box(Vec::from_iter((0..spare + 2).map(Box::new))); }
#[test]
fn builds() { Node::new(1).is_zero(); }"#;
    let project = Project::library(source);
    project.run(&["--re=allocate|== with !="]).exits(2);
    let outcome = suggest(&project, &[]);
    outcome.exits(0).says("1 test kills 1 of 8 survivors").says("results that vary").never_says("LIKELY EQUIVALENT");
    assert!(text(&outcome.mutant("== with !=")["suggestion"], "code").contains("is_zero()"));
}

#[test]
fn a_private_function_is_reached_by_a_variation_beside_its_test_in_a_file_as_windows_saves_it() {
    let source = "\u{feff}fn fee(age: u32) -> u32 { if age < 18 { 5 } else { 9 } }\r\nfn main() { fee(1); }\r\n\r\n\
                  #[cfg(test)]\r\nmod tests {\r\n    #[test]\r\n    fn adults_pay() {\r\n        \
                  assert_eq!(super::fee(40), 9);\r\n    }\r\n}";
    let project = Project::empty().manifest(2021, "").file("src/main.rs", source);
    project.run(&[PEER]);
    let outcome = suggest(&project, &[]);
    let code = text(&outcome.exits(0).mutant("replace < with <=")["suggestion"], "code");
    assert!(code.contains("        assert_eq!(super::fee(18), 9);"), "{code}");
    holds_its_claims(&project, &outcome, &[PEER]);
}

#[test]
fn a_program_that_controls_judge_gets_a_new_pair() {
    let source = "fn main() { let size: u32 = std::env::args().nth(1).unwrap().parse().unwrap_or(0);\n\
                  let took = std::time::UNIX_EPOCH.elapsed().unwrap().subsec_micros() % 2;\n\
                  let says = if size > 10 { \"too large\" } else { \"fits\" };\n\
                  println!(\"{says} in {took} ms\"); }";
    let pair = "[[pair]]\nclaim = 'Large is refused'\nrun = 'subject {size}'\n\
                positive = { size = '2', exit = 0, stdout = 'fits' }\n\
                negative = { size = '50', exit = 0, stdout = 'large', stdout_lacks = 'fits' }\n";
    let project = Project::empty().manifest(2021, "").file("src/main.rs", source).file("controls/sizes.toml", pair);
    let flags = [PEER, "--controls=controls", "--no-tests", "--re=replace >"];
    project.run(&flags).exits(2);
    let outcome = suggest(&project, &[]);
    let code = text(&outcome.exits(0).mutant("replace > with >=")["suggestion"], "code");
    assert!(code.contains("claim = \"Given `10`, subject says `fits in`\"") && !code.contains(" ms"), "{code}");
    holds_its_claims(&project, &outcome, &flags);
}

#[test]
fn nothing_outside_is_written_or_called_and_no_test_that_tried_is_offered() {
    let (project, server) = (Project::library(""), TcpListener::bind("127.0.0.1:0").unwrap());
    let (file, socket) = (project.beside("precious"), project.beside("socket"));
    let service = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::fs::write(&file, "as it was").unwrap();
    let source = format!(
        "pub fn write(n: u8) -> u8 {{ let _ = std::fs::write({file:?}, [n]); n }}
         pub fn call(n: u8) -> u8 {{ let _ = std::net::TcpStream::connect(\"{}\"); n }}
         pub fn ask(n: u8) -> u8 {{ let _ = std::os::unix::net::UnixStream::connect({socket:?}); n }}
         pub fn look(path: &str) -> u8 {{ let _ = std::fs::metadata(format!(\"x{{}}\", path.len())); 7 }}
         pub unsafe fn risky(n: u8) -> u8 {{ n }}
         pub fn tame(n: u8) -> u8 {{ n }}
         #[test] fn t() {{}}",
        server.local_addr().unwrap()
    );
    project.write("src/lib.rs", source);
    project.run(&[PEER, "--unsafe", "--re=with 0"]);
    let outcome = project.mutator(&["suggest", "--rounds=1"]);
    let offered = outcome.exits(0).mutants().iter().filter(|mutant| mutant["suggestion"].is_object());
    assert_eq!(Vec::from_iter(offered.map(|mutant| text(mutant, "function"))), ["tame"]);
    outcome.says("`write` tries to use the environment, the machine, files, the network or another process");
    assert_eq!(std::fs::read_to_string(file).unwrap(), "as it was");
    server.set_nonblocking(true).and(service.set_nonblocking(true)).unwrap();
    assert!(server.accept().is_err() && service.accept().is_err());
}

#[test]
fn an_input_that_exposes_a_proof_is_exit_70() {
    let project = Project::library("pub fn twice(n: u8) -> u16 { u16::from(n) * 2 }\n#[test] fn t() {}");
    let mut report = project.run(&[PEER, "--re=with 0"]).report;
    report["mutants"][0]["verdict"] = "no-op".into();
    report["mutants"][0]["proof"] = serde_json::json!({ "rule": "wrong", "says": "it is the same" });
    project.write("target/mutator/mutants.json", report.to_string());
    suggest(&project, &["--allow-writes-and-network"]).exits(70).says("the rule `wrong` called");
}

#[test]
fn an_async_test_is_varied_and_a_library_that_no_test_links_is_called() {
    let source = "async fn fee(age: u32) -> u32 { if age < 18 { 5 } else { 9 } }
pub fn double(number: u8) -> u16 { let _ = fee(1); u16::from(number) * 2 }
#[cfg(test)]
#[runner::test]
async fn adults_pay() {
    assert_eq!(fee(40).await, 9);
}
";
    let runner = r##"#[proc_macro_attribute]
        pub fn test(_: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let name = item.clone().into_iter().skip_while(|it| it.to_string() != "fn").nth(1).unwrap();
            let context = "&mut std::task::Context::from_waker(std::task::Waker::noop())";
            let poll = format!("std::future::Future::poll(std::pin::pin!({name}()), {context})");
            let mut outer: proc_macro::TokenStream = format!("#[test] fn {name}()").parse().unwrap();
            let body = item.into_iter().chain(format!("assert!({poll}.is_ready());").parse::<proc_macro::TokenStream>().unwrap());
            outer.extend([proc_macro::TokenTree::from(proc_macro::Group::new(proc_macro::Delimiter::Brace, body.collect()))]);
            outer
        }"##;
    let project = Project::library(source)
        .manifest(2021, "[lib]\ndoctest = false\n[dev-dependencies]\nrunner.path = 'runner'")
        .file("runner/Cargo.toml", manifest("runner", 2021, "[lib]\nproc-macro = true"))
        .file("runner/src/lib.rs", runner);
    project.run(&[PEER]);
    let outcome = project.mutator(&["suggest", "--rounds=12"]);
    outcome.exits(0).never_says("no input");
    let code = |name: &str| text(&outcome.mutant(name)["suggestion"], "code");
    assert!(code("replace < with <=").contains("async fn fee_is_9_for_18() {\n    assert_eq!(fee(18).await, 9);"));
    assert!(code("double -> u16 with 0").contains("assert_eq!(double("));
    holds_its_claims(&project, &outcome, &[PEER]);
}

#[test]
fn ctrl_c_ends_the_search_and_keeps_what_it_has_found() {
    let project = Project::library(LIBRARY);
    project.run(&[PEER]);
    let log = project.beside("progress");
    let mut command = project.command(&["suggest", "--budget=1h"]);
    let mut search = command.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
    wait_for("the first round", || std::fs::read_to_string(&log).unwrap().contains("inputs"));
    kill_process(Pid::from_child(&search), Signal::INT).unwrap();
    assert!(search.wait().unwrap().success());
    assert!(project.read("target/mutator/suggested.patch").contains("fn range_"));
}

#[test]
fn generic_arguments_are_built_and_each_test_compiles_by_itself() {
    let source = r#"
use std::io::{Read, Write};
pub fn is_hidden(name: impl AsRef<std::path::Path>) -> bool { name.as_ref().to_string_lossy().starts_with('.') }
pub fn total(numbers: impl IntoIterator<Item = u8>) -> u32 { numbers.into_iter().map(u32::from).sum() }
pub fn size(mut input: impl Read) -> usize { input.read_to_end(&mut Vec::new()).unwrap() }
pub fn greet(out: &mut impl Write) { out.write_all(b"hi").unwrap() }
pub fn shout(name: impl Into<String>) -> String { name.into() + "!" }
pub struct Words<'a>(pub std::str::SplitWhitespace<'a>);
pub fn words(text: &str) -> Words<'_> { Words(text.split_whitespace()) }
impl<'a> Words<'a> { pub fn into_first(mut self) -> Option<&'a str> { self.0.next() } }
pub struct Measured<T>(pub T);
impl<T: AsRef<[u8]>> Measured<T> { pub fn size(&self) -> usize { self.0.as_ref().len() } }
#[test] fn nothing() {}"#;
    let project = Project::library(source);
    project.run(&["--operators=body"]).exits(2);
    let outcome = suggest(&project, &[]);
    let mut pasted = std::collections::BTreeSet::new();
    for mutant in outcome.mutants().iter().filter(|mutant| mutant["verdict"] != "unviable") {
        let test = &mutant["suggestion"];
        assert_eq!(test["new_file"], true, "{mutant}");
        pasted.insert(test["standalone"].as_str().unwrap_or(text(test, "code")));
    }
    project.write("tests/pasted.rs", String::from_iter(pasted));
    project.run(&["--operators=body"]).exits(0);
}

#[test]
fn a_mutant_beside_a_case_that_no_input_hit_is_not_likely_equivalent() {
    let source = "
pub fn is_key(low: u64, high: u64) -> u8 { if high.count_ones() > 3 && low.wrapping_mul(77_777) == 9 { 1 } else { 0 } }
pub fn larger(a: u64, b: u64) -> u64 { if a.count_ones() > 1 { a.max(b) } else { b.max(a) } }
pub fn fits(size: u32) -> bool { u64::from(size).checked_sub(5_000_000_000 * 4).is_none() }
#[test] fn t() { assert_eq!((is_key(1, 1), larger(7, 9)), (0, 9)); }";
    let project = Project::library(source);
    project.run(&["--lib", "--operators=binary,condition", r"--re=> with <|9` with false|\* with \+"]).exits(2);
    let outcome = project.mutator(&["suggest", "--rounds=10"]);
    assert!(outcome.mutant("> with < in is_key")["search"]["changed"].as_u64() > Some(1000));
    let is_likely = |mutant| &outcome.mutant(mutant)["search"]["likely_equivalent"];
    assert_eq!(["> with < in larger", "> with < in is_key", "* with + in fits"].map(is_likely), [true, false, false]);
}

#[test]
fn inputs_that_one_function_must_reject_share_one_test() {
    let source = r#"
pub fn check(word: &str) -> Result<u8, ()> {
    match word { "red" => Err(()), "green" => Err(()), "blue" => Err(()), "black" => Err(()), _ => Ok(1) }
}
pub fn fill(count: u8, list: &mut Vec<u32>) { list.push(count.into()); }
#[test] fn t() { assert_eq!(check("white"), Ok(1)); fill(1, &mut Vec::new()); }"#;
    let (project, flags) = (Project::library(source), ["--operators=match-arm,statement"]);
    project.run(&flags).exits(2);
    let outcome = suggest(&project, &[]);
    let code = |mutant| text(&outcome.mutant(mutant)["suggestion"], "code");
    assert!(code("arm \"red\"").contains(r#"for input in ["black", "blue", "green", "red"] {"#), "{}", outcome.stdout);
    assert!(code("list.push").contains("assert_eq!(vec[..], ["), "{}", outcome.stdout);
    holds_its_claims(&project, &outcome, &flags);
}

#[test]
fn a_sequence_goes_on_after_a_none_and_reads_like_the_projects_own_tests() {
    let source = r#"
#[derive(Default)]
pub struct Table(Vec<(u8, u8)>);
impl Table {
    pub fn insert(&mut self, key: u8, value: u8) -> Option<u8> { let old = self.take(key); self.0.push((key, value)); old }
    pub fn take(&mut self, key: u8) -> Option<u8> { Some(self.0.remove(self.0.iter().position(|it| it.0 == key)?).1) }
    pub fn touch(&mut self, key: u8) -> Option<u8> { let value = self.take(key)?; self.0.push((key, value)); Some(value) }
}
pub struct Percent(u8);
impl std::fmt::Display for Percent {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result { write!(out, "{}%", self.0) }
}
pub fn percent(number: std::num::NonZeroU8) -> Option<Percent> { Some(Percent(number.get())) }
#[test] fn t() { let mut table = Table::default(); table.insert(5, 6); assert_eq!(table.touch(5), Some(6)); }"#;
    let (project, flags) = (Project::library(source), ["--re=statement .* in Table::touch|percent -> .* with None"]);
    project.run(&flags).exits(2);
    let outcome = suggest(&project, &[]);
    let code = |mutant| text(&outcome.mutant(mutant)["suggestion"], "code");
    assert!(
        code("in Table::touch").contains("    table.insert(1, 2);\n    assert_eq!(table.touch(1), Some(2));\n"),
        "{}",
        outcome.stdout
    );
    let of_percent = code("percent ->");
    assert!(
        of_percent.contains("NonZeroU8::new(1).unwrap()") && of_percent.contains(r#".to_string(), "1%");"#),
        "{of_percent}"
    );
    holds_its_claims(&project, &outcome, &flags);
}

#[test]
fn a_full_writer_shows_a_swallowed_error_and_the_command_line_is_not_pinned() {
    let source = r#"
pub fn greet(out: &mut impl std::io::Write) -> std::io::Result<()> { out.write_all(b"hi")?; Ok(()) }
pub fn has_a_command() -> bool { std::env::args().nth(1).is_some_and(|it| !it.starts_with('-')) }
#[test] fn t() { let mut text = Vec::new(); greet(&mut text).unwrap(); assert_eq!(text, b"hi"); }"#;
    let project = Project::library(source);
    project.run(&["--re=swallow|has_a_command -> bool"]).exits(2);
    let outcome = suggest(&project, &[]);
    assert!(text(&outcome.mutant("swallow")["suggestion"], "code").contains(".as_mut_slice()).is_err()"));
    assert!(
        ["with true", "with false"].iter().all(|it| outcome.mutant(it)["suggestion"].is_null()),
        "{}",
        outcome.stdout
    );
}
