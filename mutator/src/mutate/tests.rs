use super::*;
use crate::config::OperatorSet;
use crate::source::SourceFile;

pub fn catalog_of(text: &str, operators: OperatorSet) -> Catalog {
    let (file, tree) = SourceFile::parse("a.rs".into(), text).unwrap();
    let options =
        MutateOptions { operators, skipped_calls: vec!["with_capacity".to_owned()], ..MutateOptions::default() };
    mutate(vec![Parsed { file, tree, exemptions: Default::default() }], &options)
}

/// Returns the body of `fn f() { .. }` as each mutant of `operator` leaves it.
fn mutated(operator: &str, statements: &str) -> Vec<String> {
    const DECLARED: &str = " enum E { A, B, C(u8), D(u8), F(i8) } struct Z;
        impl Z { fn wide(self, _: bool) -> Self {} fn cell(&self, _: u8, _: usize, _: usize) {} }
        fn count() -> Result<u8, E> {} fn open() -> Result<Z, E> {} fn max(_: u8, _: u8) {}";
    let catalog = catalog_of(&format!("fn f() {{ {statements} }}{DECLARED}"), OperatorSet::All);
    let whole = catalog
        .mutants
        .iter()
        .filter(|mutant| mutant.operator.name() == operator)
        .map(|mutant| mutant.edit.apply(&catalog.files[0].text));
    whole
        .map(|text| {
            text["fn f() {".len()..text.len() - DECLARED.len() - 1].split_whitespace().collect::<Vec<_>>().join(" ")
        })
        .collect()
}

fn descriptions(text: &str, operators: OperatorSet) -> Vec<String> {
    catalog_of(text, operators)
        .mutants
        .iter()
        .map(|mutant| mutant.name.split_once(": ").unwrap().1.to_owned())
        .collect()
}

#[test]
fn each_operator_makes_one_edit() {
    assert_eq!(mutated("binary", "a < b"), ["a == b", "a > b", "a <= b"]);
    assert_eq!(mutated("binary", "a-=*b;"), ["a += *b;", "a /= *b;"]);
    assert_eq!(mutated("unary", "!a; return-b; *c"), ["a; return-b; *c", "!a; return b; *c"]);
    assert_eq!(
        mutated("condition", "if(a) {} while b {}"),
        ["if true {} while b {}", "if false {} while b {}", "if(a) {} while false {}"]
    );
    assert_eq!(mutated("side", "a && b && c"), ["b && c", "a && c", "a && b"]);
    assert_eq!(mutated("side", "if let A = a && b {}"), ["if let A = a && true {}"]);
    assert_eq!(mutated("literal", "g(0, 0x10u8)"), ["g(1, 0x10u8)", "g(0, 0x11u8)", "g(0, 0xfu8)"]);
    assert_eq!(mutated("twin", "a.min(b).is_some()"), ["a.max(b).is_some()", "a.min(b).is_none()"]);
    assert_eq!(mutated("fallback", "a.unwrap_or(-b).abs()"), ["(-b).abs()"]);
    assert_eq!(mutated("statement", "g(); let a = h(); a.b = c;"), ["let a = h(); a.b = c;", "g(); let a = h();"]);
    assert_eq!(mutated("exit", "if a { return; } return;"), ["if a { } return;"]);
    assert_eq!(mutated("exit", "if a { process::exit(1); }"), ["if a { }"]);
    assert_eq!(mutated("match-arm", "match a { 1 => b, n if c => d, _ => e }"), ["match a { n if c => d, _ => e }"]);
    assert_eq!(
        mutated("match-guard", "match a { _ if c => d }"),
        ["match a { _ if true => d }", "match a { _ if false => d }"]
    );
    assert_eq!(mutated("struct-field", "S { a, b: c, ..d }"), ["S { b: c, ..d }", "S { a, ..d }"]);
}

#[test]
fn each_selective_operator_makes_one_edit() {
    assert_eq!(
        mutated("chain", "a.iter().rev().filter(p).count()"),
        ["a.iter().filter(p).count()", "a.iter().rev().count()"]
    );
    assert_eq!(mutated("chain", "z.wide(true).go(); Command::new(a).arg(b).status();").len(), 2);
    assert_eq!(mutated("try", "g(count()?);"), ["g(count().unwrap_or_default());"]);
    assert_eq!(mutated("try", "w.flush()?; let a: u8 = b.parse()?;").len(), 2);
    assert_eq!(mutated("variant", "g(E::B, E::C(1))"), ["g(E::A, E::C(1))", "g(E::B, E::D(1))"]);
    assert_eq!(mutated("none", "a.b = Some(c);"), ["a.b = None;"]);
    assert_eq!(mutated("bool", "g(true)"), ["g(false)"]);
    assert_eq!(mutated("string", "print!(\"{}\", \"km\");"), ["print!(\"{}\", \"xyzzy\");"]);
    assert_eq!(
        mutated("range", "a[b..=c]; for _ in d..e {}"),
        ["a[b..c]; for _ in d..e {}", "a[b..=c]; for _ in d..=e {}"]
    );
    assert_eq!(mutated("range", "match a { 1..=9 => b, _ => c }"), ["match a { 1..9 => b, _ => c }"]);
    assert_eq!(mutated("jump", "for _ in a { if b { continue } break }").len(), 2);
    assert_eq!(mutated("arguments", "z.cell(a, b, c)"), ["z.cell(a, c, b)"]);
    assert_eq!(
        mutated("method", "a.first(); b.starts_with('#')"),
        ["a.last(); b.starts_with('#')", "a.first(); b.contains('#')"]
    );
}

#[test]
fn selective_operators_leave_out_what_would_not_compile_or_is_not_worth_a_test() {
    for (operator, statements) in [
        ("chain", "a.take(); let b = text.trim(); v.sort();"),
        ("try", "let a = open()?; let b = unknown()?; write!(w, \"\")?; || count()?; a.try_reserve(b)?;"),
        ("try", "if count()? == 1 {} fn part(a: &str) -> Option<(&str, u8)> { None } let (a, b) = part(a)?;"),
        ("string", "Err(Missing(\"name\")); Err(\"empty\"); g(\"`,`\")"),
        ("variant", "g(E::F(1), a == E::A, Other::A)"),
        ("none", "let a = Some(b); || Some(c);"),
        ("bool", "while true {} const A: bool = true;"),
        ("string", "a.expect(\"set\"); a.expect(&g(\"set\")); g(\"no such file\"); write!(w, \"a\"); info!(\"a\");"),
        ("range", "let a = b..c; a[b..]; match a { 0..=9 => b, 10.. => c }"),
        ("range", "for _ in 0..b + 1 {} (a..b).zip(c..d); match a { 'a'..='z' => b, b'~'..=b'\\xff' => c, _ => d }"),
        ("string", "g(\"'[' or '>'\")"),
        ("jump", "loop { continue; break } while a { break } 'a: for _ in b { break 'a }"),
        ("arguments", "z.cell(a, b, b); max(a, b); unknown(a, b)"),
        ("method", "a.iter().last(); a.contains(&b)"),
    ] {
        assert_eq!(mutated(operator, statements), [""; 0], "{operator}");
    }
}

#[test]
fn look_alikes_make_no_mutant() {
    for (operator, statements) in [
        ("condition", "if let A = a {} if cfg!(unix) {}"),
        ("literal", "let [1, ..]: [u8; 9] = [a; 9]; [1, 2, 3, 4, 5, 6, 7, 8, 9]; a.0; 1.5"),
        ("twin", "a.min(b, c); a.any()"),
        ("statement", "let a; a = g(); pin!(a); assert!(a);"),
        ("exit", "let A = a else { return };"),
        ("statement", "let a = match b { A => 1, _ => { std::process::exit(1); } };"),
        ("match-arm", "match a { 1 => b, n => c }"),
        ("struct-field", "S { a, b }"),
        ("binary", "assert!(a < b); other!(a + b);"),
    ] {
        assert_eq!(mutated(operator, statements), [""; 0], "{statements}");
    }
}

#[test]
fn bodies_are_replaced_by_the_values_of_cargo_mutants() {
    for (ty, values) in [
        ("Result<Option<i8>, E>", "Ok(None) Ok(Some(0)) Ok(Some(1)) Ok(Some(-1))"),
        ("fmt::Result", "Ok(Default::default())"),
        ("&'a [String]", "Vec::leak(Vec::new()) Vec::leak(vec![String::new()]) Vec::leak(vec![\"xyzzy\".into()])"),
        ("(bool, ())", "(true, ()) (false, ())"),
        ("&T", "Box::leak(Box::new(Default::default()))"),
        ("[NonZeroU8; 2]", "[1.try_into().unwrap(); 2]"),
        ("Arc<T>", "Arc::new(Default::default())"),
        ("HashMap<K, ()>", "HashMap::new() HashMap::from_iter([(Default::default(), ())])"),
        ("Own<()>", "Own::new() Own::from_iter([()]) Own::new(()) Own::from(())"),
        ("impl Iterator<Item = ()>", "::std::iter::empty() ::std::iter::once(())"),
        ("!", ""),
    ] {
        let catalog = catalog_of(&format!("fn f() -> {ty} {{ g() }}"), OperatorSet::CargoMutants);
        assert_eq!(
            catalog.mutants.iter().map(|mutant| &*mutant.edit.replacement).collect::<Vec<_>>().join(" "),
            values
        );
    }
    assert_eq!(descriptions("fn f() -> bool { true }", OperatorSet::All), ["replace f -> bool with false"]);
}

#[test]
fn the_peers_set_passes_over_what_the_peer_does() {
    let text = "mod m { impl<T> S<T> { fn new() -> u8 { !a } } impl Default for S { fn default() -> S { !a } }
                impl Add for S { fn add() { format!(\"\", !a); -a } } unsafe fn u() { !a } }";
    assert_eq!(
        descriptions(text, OperatorSet::CargoMutants),
        ["replace m::<impl Add for S>::add with ()", "delete - in m::<impl Add for S>::add"]
    );
    let all = descriptions(text, OperatorSet::All);
    assert_eq!(all.iter().filter(|name| name.starts_with("delete !")).count(), 4, "{all:?}");
}

fn ids(text: &str) -> Vec<String> {
    catalog_of(text, OperatorSet::All).mutants.into_iter().map(|mutant| mutant.stored_id).collect()
}

#[test]
fn ids_survive_formatting_and_edits_elsewhere() {
    let tight = "fn f() { match a { A => b + 1, _ => g(|c| c && d && e, x) } }";
    let loose = "// New.\nfn f() {\n match a {\n A => { b + 1 }\n _ => g(\n|c| { c && d\n && e },\n x,\n ),\n }\n}";
    assert_eq!(ids(tight), ids(loose));
    let before = ids("fn f() { if a < b { g(); } }");
    let after = ids("fn e() { h(); } fn f() { let z = y; if a < b { i(); g(); } }");
    assert!(before.iter().all(|id| after.contains(id)));
}

#[test]
fn an_id_never_slides_onto_a_twin() {
    for (both, second_alone) in [
        ("if a { x += y; } if b { x += y; }", "if b { x += y; }"),
        ("if a { x += y; } else { x += y; }", "if a { } else { x += y; }"),
        ("x += y; x += y;", "x += y;"),
        ("g(x + y); h(x + y);", "h(x + y);"),
    ] {
        let binary_ids = |statements| {
            let catalog = catalog_of(&format!("fn f() {{ {statements} }}"), OperatorSet::CargoMutants);
            catalog
                .mutants
                .into_iter()
                .filter(|mutant| mutant.operator == Operator::Binary)
                .map(|mutant| mutant.stored_id)
                .collect::<Vec<_>>()
        };
        let (before, after) = (binary_ids(both), binary_ids(second_alone));
        assert!(before[..2].iter().all(|id| !after.contains(id) && !before[2..].contains(id)), "{both}");
    }
}

/// Returns the one mutant whose name contains `change`, in a function with these statements.
fn only(change: &str, statements: &str) -> Mutant {
    let catalog = catalog_of(&format!("fn f(a: u8) {{ {statements} }}"), OperatorSet::All);
    let found = catalog.mutants.into_iter().filter(|mutant| mutant.name.contains(change));
    itertools::Itertools::exactly_one(found).ok().expect(statements)
}

#[test]
fn a_mutant_is_copied_only_if_the_code_that_it_removes_could_decide_a_type() {
    for (change, statements, needs_a_copy) in [
        ("`break 5;`", "let b = loop { if a > 1 { break 5; } break g(); };", true),
        ("early exit", "loop { if a > 1 { break; } g(); }", false),
        ("match arm", "let b = match a { 1 => E::One, _ => E::Two };", false),
        ("match arm", "let b = match a { 1 => E::One, _ => Other::Two };", true),
        ("match arm", "let b = match a { 1 => E::new, _ => E::old };", true),
        ("match arm", "let b = Default::default(); match b { 1 | 2..=3 => h(), _ => {} }; h();", false),
        ("match arm", "let b = Default::default(); match b { 1u8 => h(), _ => {} }; h();", true),
    ] {
        assert_eq!(only(change, statements).exactness == Exactness::NeedsCopy, needs_a_copy, "{statements}");
    }
}

#[test]
fn arithmetic_on_values_that_the_compiler_knows_may_fail_a_lint() {
    let viability = |value| only("+ with -", &format!("let b = {value}; let c = {value}; g(b + c);")).viability;
    assert_eq!([viability("1u8"), viability("a")], [Viability::Doubtful, Viability::Follows]);
}

#[test]
fn an_error_is_swallowed_only_if_the_value_has_a_default() {
    let counts = ["&str", "&[u8]", "&Z"].map(|ty| mutated("try", &format!("let a: {ty} = unknown()?;")).len());
    assert_eq!(counts, [1, 1, 0]);
}

#[test]
fn a_new_name_for_its_function_changes_only_the_last_part_of_a_likeness() {
    let [old, new] = ["f", "g"].map(|name| catalog_of(&format!("fn {name}() {{ a + b; }}"), OperatorSet::All));
    let parts = |catalog: &Catalog| Vec::from_iter(catalog.mutants.raw[1].likeness.split('-').map(str::to_owned));
    assert_eq!(Vec::from_iter(parts(&old).iter().zip(&parts(&new)).map(|(old, new)| old == new)), [true, true, false]);
}

#[test]
fn a_method_is_exported_only_if_another_crate_can_name_its_type_or_is_handed_one() {
    let hidden =
        ["Inner", "Named", "Given"].map(|ty| format!("pub struct {ty}; impl {ty} {{ pub fn f() -> {ty} {{ {ty} }} }}"));
    let text = format!("mod m {{ {} }} pub use m::Named; pub fn g() -> m::Given {{ h() }}", hidden.concat());
    let catalog = catalog_of(&text, OperatorSet::All);
    let methods = catalog.bodies.iter().filter(|body| body.name == "f");
    assert_eq!(Vec::from_iter(methods.map(|body| body.interface.is_exported)), [false, true, true]);
}
