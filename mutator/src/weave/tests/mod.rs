mod blame;

use super::*;
use crate::config::OperatorSet;
use crate::mutate::Catalog;
use crate::mutate::tests::catalog_of;

fn planned(text: &str) -> (Catalog, Plan) {
    let catalog = catalog_of(text, OperatorSet::All);
    let mut plan = Plan::new(&catalog, &index_vec::index_vec![true; catalog.mutants.len()]);
    plan.add_spare_copies(&catalog, SpareCopies::ForLints);
    (catalog, plan)
}

fn weave(catalog: &Catalog, plan: &Plan) -> WovenFiles {
    super::weave(catalog, plan, "/build".into())
}

/// Returns a random expression, drawn from every shape that gets a switch or a probe.
fn expression(random: &mut fastrand::Rng, depth: usize) -> String {
    const LEAVES: [&str; 5] = ["a", "1", "K", "\"x\ny\"", "s.f"];
    const FORMS: [&str; 22] = [
        "§ + §",
        "§ * §",
        "§-§",
        "§ & §",
        "(§ < §)",
        "(§ == §)",
        "§ && §",
        "§ ||\n §",
        "!§",
        "-§",
        "(§)?",
        "(§ as u8)",
        "(§).min(§)",
        "(§).unwrap_or(§)",
        "g(&§, |c| §)",
        "vec![§, §]",
        "(S { f: §, ..§ })",
        "(if (§) { return §; } else if (§) { h(§); })",
        "(match (§) { 1 => §, _ if (§) => {} _ => { a += §; § } })",
        "({ while (§) { if (§) { break } /* c */ h(§)?; } § })",
        "({ let A = (§) else { return }; § })",
        "a[§]",
    ];
    if depth == 0 {
        return LEAVES[random.usize(..LEAVES.len())].to_owned();
    }
    let mut parts = FORMS[random.usize(..FORMS.len())].split('§');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| {
        let depth = random.usize(..depth);
        text + &expression(random, depth) + part
    })
}

#[test]
fn woven_code_and_each_diff_parse_and_keep_their_lines() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut mutants = 0;
    for round in 0..300 {
        let text = format!("fn f() -> u8 {{\n{}\n}}\nconst C: u8 = 1 + 2;", expression(&mut random, 4));
        let (catalog, mut plan) = planned(&text);
        let inline: Vec<_> = catalog.mutants.indices().filter(|&id| plan.routes[id] == Route::Inline).collect();
        let exact = plan.exact(&catalog, &inline);
        if round % 4 == 1 {
            plan.add_spare_copies(&catalog, SpareCopies::All);
        }
        let woven = &weave(&catalog, if round % 4 == 0 { &exact } else { &plan })[0];
        for copy in &woven.included {
            assert!(syn::parse_str::<syn::Expr>(&copy.text).is_ok(), "{text}\n{}", copy.text);
        }
        let woven = &woven.text;
        assert!(syn::parse_file(woven).is_ok(), "{text}\n{woven}");
        assert_eq!(woven.lines().count(), text.lines().count(), "{woven}");
        for (mutant, route) in catalog.mutants.iter().zip(plan.routes.iter()) {
            let diff = mutant.edit.apply(&text);
            assert_eq!(syn::parse_file(&diff).is_err(), matches!(route, Route::Unviable(_)), "{diff}");
            mutants += 1;
        }
    }
    assert!(mutants > 3000);
}

#[test]
fn size_grows_with_depth_and_not_with_its_square() {
    let size = |depth: usize| {
        let (catalog, plan) = planned(&format!("fn f() {{ {}a{} }}", "(a - ".repeat(depth), ")".repeat(depth)));
        weave(&catalog, &plan)[0].text.len()
    };
    assert!(size(40) < size(10) * 5);
}

#[test]
fn a_const_fn_is_switched_unless_a_constant_calls_it() {
    let text = "const fn a() { !x } const fn b() { c() } const fn c() { !x } const K: () = b();";
    let (catalog, plan) = planned(text);
    let is_switched = |name: &str| {
        catalog
            .mutants
            .iter()
            .zip(plan.routes.iter())
            .any(|(mutant, route)| mutant.name.ends_with(name) && *route == Route::Inline)
    };
    assert_eq!((is_switched("! in a"), is_switched("! in c")), (true, false));
}

#[test]
fn a_woven_function_is_not_forced_inline() {
    let text = "#[inline(always)] #[cfg_attr(unix, inline(\nalways))] #[inline(never)] fn f() { !x }";
    let (catalog, plan) = planned(text);
    let woven = &weave(&catalog, &plan)[0].text;
    assert!(woven.starts_with("#[inline] #[cfg_attr(unix, inline\n)] #[inline(never)] fn f()"), "{woven}");
}

#[test]
fn a_copy_has_the_lines_and_columns_of_its_diff_unless_a_macro_takes_it_apart() {
    let copies = |attribute: &str| {
        let (catalog, plan) = planned(&format!("{attribute}\nfn f() {{\n\t g(a\n|| b); // c\n  h()\n}}"));
        let side = catalog.mutants.position(|mutant| mutant.name.contains("drop `a`")).unwrap();
        Vec::from_iter(
            weave(&catalog, &plan.exact(&catalog, &[side])).remove(0.into()).included.into_iter().map(|it| it.text),
        )
    };
    assert_eq!(copies("#[inline]"), ["{\n\n\t g(\nb); // c\n  h()\n}", "{\n\n\t g(a\n|| b); // c\n  h()\n}"]);
    assert_eq!(copies("#[traced]"), [""; 0]);
}

#[test]
fn an_exact_build_takes_at_least_one_copy_of_a_function_and_leaves_the_rest_of_a_long_one() {
    let (catalog, plan) = planned(&format!("fn f() {{ {} }}", "g(a + b);\n".repeat(1000)));
    let all: Vec<_> = catalog.mutants.indices().filter(|&id| plan.routes[id].is_switched()).collect();
    let taken = plan.exact(&catalog, &all).routes.iter().filter(|route| **route == Route::Copied).count();
    assert!((1..100).contains(&taken) && all.len() > 2000, "{taken}");
}
