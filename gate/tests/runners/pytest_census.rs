use serde_json::Value;

use crate::pytest::PYTHON;
use crate::{Project, hidden};

const GUARD: &str = "import pytest\npytest.importorskip('absent_dep', reason='too slow')\n";
const ONE_TEST: &str = "def test_one(): pass\n";

fn census(project: &Project, flags: &[&str]) -> Value {
    project.json(&[&["census", "--json-out", "--", &PYTHON, "-m", "pytest"], flags].concat()).1
}

const HELPERS: &str = "
import abc, unittest
class Contract:
    def test_inherited(self): pass
class Abstract(abc.ABC):
    @abc.abstractmethod
    def make(self): pass
    def test_abstract(self): pass
class SharedCase(unittest.TestCase):
    def testShared(self): pass
def test_imported(): pass
";

const MANY_KINDS: &str = "
import dataclasses, typing, unittest
from pytest import fixture as fx
import helpers
from helpers import Abstract, SharedCase, test_imported
def test_plain():
    def test_nested(): pass
test_alias = test_plain
test_data = list([1])
def make():
    def made(): pass
    return made
test_made = make()
test_wrapped = pytest.mark.skip(make())
for n in [1]:
    def test_in_loop(): pass
@pytest.mark.parametrize('n', [1, 2])
def test_many(n): pass
@fx
def test_fixture(): pass
def test_off(): pass
test_off.__test__ = False
def test_deleted(): pass
del test_deleted
if typing.TYPE_CHECKING:
    def test_for_types(): pass
if __name__ == '__main__':
    def test_for_scripts(): pass
class TestChild(helpers.Contract):
    @staticmethod
    def test_static(): pass
    class TestInner:
        def test_inner(self): pass
class TestOptsOut(helpers.Contract):
    test_inherited = None
class TestAbstract(Abstract): pass
class TestConcrete(Abstract):
    def make(self): pass
class TestWithInit(helpers.Contract):
    def __init__(self): pass
@dataclasses.dataclass
class TestData(helpers.Contract): pass
class TestOff(helpers.Contract):
    __test__ = False
class TurnedOn(TestOff):
    __test__ = True
class Checks(unittest.TestCase):
    def runTest(self): pass
";

/// The count is checked against pytest itself, on the same file without its guard.
#[test]
fn what_is_counted_in_a_skipped_file_is_what_pytest_would_collect() {
    let open = Project::new(&[("test_a.py", &format!("import pytest\n{MANY_KINDS}")), ("helpers.py", HELPERS)]);
    let listing = open.gate(&["--expect", "::", "--", &PYTHON, "-m", "pytest", "--collect-only", "-q"]).stdout;
    let listing = String::from_utf8(listing).unwrap();
    let mut real: Vec<&str> =
        listing.lines().filter_map(|id| id.strip_prefix("test_a.py::")?.split('[').next()).collect();
    real.sort();
    real.dedup();
    assert_eq!(real.len(), 14, "{listing}");
    assert_eq!(census(&open, &[])["hidden"], 0);

    // Helpers are read from their source, or taken from memory if something has imported them.
    for conftest in ["", "import helpers"] {
        let guarded = format!("{GUARD}{MANY_KINDS}");
        let project = Project::new(&[("test_a.py", &guarded), ("helpers.py", HELPERS), ("conftest.py", conftest)]);
        assert_eq!(hidden(&census(&project, &[])), real);
    }
}

#[test]
fn each_way_to_lose_a_test_is_given_as_its_cause() {
    let project = Project::new(&[
        ("conftest.py", "collect_ignore = ['test_always.py']\nif True:\n    collect_ignore.append('optional')"),
        ("test_always.py", ONE_TEST),
        ("optional/deep/test_ignored.py", ONE_TEST),
        ("test_guard.py", &format!("{GUARD}{ONE_TEST}")),
        ("test_skip.py", &format!("import unittest\nraise unittest.SkipTest('no db')\n{ONE_TEST}")),
        ("test_try.py", "try:\n    import absent_dep\n    def test_one(): pass\nexcept ImportError:\n    pass"),
        ("test_inside.py", "import pytest\ndef test_one():\n    pytest.importorskip('absent_dep')"),
    ]);
    let census = census(&project, &[]);
    let files = census["files"].as_array().unwrap();
    let found: Vec<_> = files.iter().map(|file| format!("{} {}", file["path"], file["tests"][0]["cause"])).collect();
    let expected = [
        r#""optional/deep/test_ignored.py" "ignored here by a conftest.py"#,
        r#""test_guard.py" "needs absent_dep: too slow""#,
        r#""test_skip.py" "skipped at collection: no db""#,
        r#""test_try.py" "defined only under the `try` on line 1""#,
    ];
    assert_eq!(found.len(), expected.len(), "{found:?}");
    assert!(found.iter().zip(expected).all(|(found, expected)| found.starts_with(expected)), "{found:?}");
}

#[test]
fn a_guard_that_finds_its_package_guards_every_file_that_depends_on_it() {
    let present = "import pytest\npytest.importorskip('json')\n";
    let project = Project::new(&[
        ("helper.py", present),
        ("test_first.py", &format!("import helper\n{ONE_TEST}")),
        ("test_second.py", &format!("import helper\n{ONE_TEST}")),
        ("sub/conftest.py", present),
        ("sub/test_below.py", ONE_TEST),
        ("test_free.py", ONE_TEST),
    ]);
    let census = census(&project, &[]);
    assert_eq!([&census["hidden"], &census["guarded"], &census["collected"]], [0, 3, 4]);
}

#[test]
fn what_the_user_leaves_out_is_not_hidden() {
    let guarded = format!("{GUARD}@pytest.mark.slow\ndef test_slow(): pass\ndef test_quick(): pass");
    let project = Project::new(&[("a/test_a.py", &guarded), ("b/test_b.py", ONE_TEST)]);
    let cases: [(&[&str], &[&str]); 6] = [
        (&[], &["test_quick", "test_slow"]),
        (&["-k", "not QUICK"], &["test_slow"]),
        (&["-m", "not slow"], &["test_quick"]),
        (&["--deselect", "a/test_a.py::test_slow"], &["test_quick"]),
        (&["--ignore", "a"], &[]),
        (&["b"], &[]),
    ];
    for (flags, expected) in cases {
        assert_eq!(hidden(&census(&project, flags)), expected, "{flags:?}");
    }
}

#[test]
fn collecting_doctests_too_changes_nothing() {
    let guarded = format!("{GUARD}{ONE_TEST}");
    let project = Project::new(&[("test_a.py", &guarded), ("plot.py", &guarded), ("test_b.txt", ">>> 1\n1")]);
    assert_eq!(hidden(&census(&project, &["--doctest-modules", "--import-mode=importlib"])), ["test_one"]);
}

#[test]
fn no_test_is_run_and_a_lost_namesake_is_a_warning() {
    let project = Project::new(&[("test_a.py", "def test_a(): pass\ndef test_a(): open('ran', 'w')\n")]);
    let pytest = PYTHON.replace("/bin/python", "/bin/pytest");
    let (exit, census) = project.json(&["census", "--json-out", "--", &pytest, "-W", "error"]);
    assert_eq!((exit, &census["hidden"]), (0, &Value::from(0)));
    assert!(census["warnings"][0].as_str().unwrap().starts_with("test_a.py:1: test_a is lost"));
    assert!(!project.0.path().join("ran").exists());
}

#[test]
fn a_collection_that_fails_or_finds_nothing_is_no_count() {
    let broken = [("test_b.py", "import absent_dep"), ("conftest.py", GUARD), ("test_b.py", "raise SystemExit(0)")];
    for file in broken {
        assert_eq!(census(&Project::new(&[("test_a.py", ONE_TEST), file]), &[])["state"], "no-count", "{file:?}");
    }
    assert_eq!(census(&Project::new(&[]), &[])["state"], "no-count");
}
