//! Draws each view of a report, once its times and its machine have been replaced by fixed ones.

use serde_json::Value;

use super::json;
use crate::project::Project;

/// Each view but the terminal's, with its file in the output folder.
pub const FORMATS: [(&str, Option<&str>); 6] = [
    ("markdown", Some("summary.md")),
    ("github", None),
    ("junit", Some("junit.xml")),
    ("sarif", Some("mutants.sarif")),
    ("stryker", Some("stryker.json")),
    ("html", Some("mutants.html")),
];

pub fn stable(report: &Value) -> Value {
    let mut report = report.clone();
    let mut redact = |pointer, label: &str| {
        let field = report.pointer_mut(pointer).unwrap();
        assert!(field.as_str().is_some_and(|text| !text.is_empty()), "{pointer} is {field}");
        *field = label.into();
    };
    redact("/version", "[VERSION]");
    redact("/provenance/toolchain", "[TOOLCHAIN]");
    redact("/provenance/target", "[TARGET]");
    for step in report["steps"].as_array_mut().unwrap() {
        assert!(step["seconds"].is_number());
        step["seconds"] = 0.5.into();
    }
    report["notes"].as_array_mut().unwrap().retain(|note| !note.to_string().contains("no PID namespace"));
    report
}

/// The view as the program prints it.
pub fn printed(project: &Project, report: &Value, format: &str) -> String {
    project.write("../stable.json", stable(report).to_string());
    let outcome = project.mutator(&["report", "../stable.json", "--format", format]);
    assert_eq!(outcome.exits(0).stderr, "");
    outcome.stdout
}

/// The view in a form that suits a snapshot.
pub fn drawn(project: &Project, report: &Value, format: &str) -> String {
    let view = printed(project, report, format);
    match format {
        "sarif" | "stryker" => json::compact_text(&view),
        "html" => page_data(&view, &stable(report)),
        _ => view,
    }
}

/// The title, and what the page holds besides the report itself.
fn page_data(page: &str, report: &Value) -> String {
    let between = |start, end| page.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let mut data: Value = serde_json::from_str(between(r#"id="data">"#, "</script>")).unwrap();
    assert_eq!(data.as_object_mut().unwrap().remove("report").as_ref(), Some(report));
    format!("{}\n{}", between("<title>", "</title>"), json::compact(&data))
}
