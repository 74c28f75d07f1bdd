use crate::{Project, hidden};

const MANIFEST: &str = r#"
[package]
name = "shop"
edition = "2024"
[features]
db = []
[[test]]
name = "db"
required-features = ["db"]
[[test]]
name = "custom"
harness = false
"#;

const LIBRARY: &str = r#"
#[test] fn runs() {}
#[test] #[ignore] fn ignored() {}
#[cfg(feature = "db")] mod r#async;
#[cfg(any())] #[test] fn never() {}
"#;

#[test]
fn a_run_passes_only_if_a_test_executed() {
    let project =
        Project::new(&[("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\""), ("src/lib.rs", LIBRARY)]);
    let run = |filter| {
        let (exit, result) = project.json(&["--json-out", "--libtest", "-", "--", "cargo", "test", "--lib", filter]);
        (exit, result["code"].as_i64().unwrap(), result["reports"][0]["total"].as_i64().unwrap())
    };
    assert_eq!(run("n"), (0, 0, 2));
    assert_eq!(run("ignored"), (3, 0, 1));
    assert_eq!(run("matches_nothing"), (3, 0, 0));
}

#[test]
fn the_census_follows_the_build_and_runs_nothing() {
    let project = Project::new(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", LIBRARY),
        ("src/async.rs", "#[test] fn r#loop() {}"),
        ("src/forgotten.rs", "#[test] fn forgotten() {}"),
        ("tests/db.rs", "#[test] fn connects() {}"),
        ("tests/custom.rs", "fn main() { panic!() }\n#[test] fn stripped() {}"),
    ]);
    let census = |flags: &[&str]| project.json(&[&["census", "--json-out", "--", "cargo", "test"], flags].concat()).1;
    assert_eq!(hidden(&census(&[])), ["connects", "forgotten", "never", "r#async::r#loop", "stripped"]);
    let with_feature = census(&["--features", "db"]);
    assert_eq!(hidden(&with_feature), ["forgotten", "never", "stripped"]);
    assert_eq!([&with_feature["guarded"], &with_feature["collected"]], [5, 4]);
    assert_eq!(census(&["--features", "absent"])["state"], "no-count");
}

#[test]
fn the_census_lists_the_tests_of_a_procedural_macro() {
    let manifest = "[package]\nname = \"derive\"\nedition = \"2024\"\n[lib]\nproc-macro = true";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", LIBRARY)]);
    assert_eq!(hidden(&project.json(&["census", "--json-out", "--", "cargo", "test"]).1), ["never"]);
}
