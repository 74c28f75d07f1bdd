//! Chooses simple types for generic parameters, by their bounds.

use itertools::Itertools;
use serde_json::Value;

use super::index::{Index, either, list, text};
use super::types::{Bindings, Ty};

/// At most this many combinations of types are tried for the generic parameters of one function.
const MOST_CHOICES: usize = 8;
const CAPACITY: &str = "4";
const TRAITS_OF_DATA: [&str; 4] = ["AsRef", "BufRead", "Read", "Write"];

/// Chooses the type for a generic parameter of the type with this id. All impls of the type get the same choice, so
/// that their calls can be chained.
pub fn for_a_type(index: &Index, id: &Value, parameter: &Value) -> Ty {
    let own = Some(&parameter["kind"]["type"]["default"]).filter(|default| !default.is_null());
    let default = own.or_else(|| index.default_beside(id, &parameter["name"]));
    match default.map_or(Ty::Unknown, |default| index.ty(default, &Bindings::new())) {
        _ if parameter["kind"].get("const").is_some() => Ty::std(CAPACITY),
        Ty::Unknown => by_the_impls(index, id, &parameter["name"]).unwrap_or(Ty::std("i32")),
        default => default,
    }
}

/// Chooses a type for a parameter that an impl of the type with this id bounds by a trait for texts or streams.
fn by_the_impls(index: &Index, id: &Value, parameter: &Value) -> Option<Ty> {
    let inner = index.item(id)["inner"].as_object()?.values().next()?;
    let impls = list(&inner["impls"]).iter().map(|id| &index.item(id)["inner"]["impl"]);
    let bounds =
        impls.filter(|it| it["blanket_impl"].is_null()).flat_map(|it| bounds_of(parameter, &[&it["generics"]]));
    let mut known = bounds.filter(|it| TRAITS_OF_DATA.contains(&index.origin(&it["trait_bound"]["trait"]).1));
    // The type must own a buffer that it writes into, since no test holds that buffer.
    for_a_bound(index, known.next()?, &Bindings::new())?.into_iter().find(|ty| !matches!(ty, Ty::Ref(true, _)))
}

/// Returns the bounds that these generics put on the parameter with this name, in a `where` clause or beside the name.
fn bounds_of<'a>(name: &Value, generics: &[&'a Value]) -> Vec<&'a Value> {
    let predicates = generics.iter().flat_map(|it| list(&it["where_predicates"])).map(|it| &it["bound_predicate"]);
    let parameters = generics.iter().flat_map(|it| list(&it["params"])).filter(|it| it["name"] == *name);
    let holders =
        predicates.filter(|it| it["type"]["generic"] == *name).chain(parameters.map(|it| &it["kind"]["type"]));
    holders.flat_map(|it| list(&it["bounds"])).collect()
}

/// Returns the ways to extend `given` with a type for each parameter of `generics` that it does not bind yet.
pub fn choices(index: &Index, generics: &[&Value], given: Bindings) -> Vec<Bindings> {
    let predicates = generics.iter().flat_map(|it| list(&it["where_predicates"])).map(|it| &it["bound_predicate"]);
    let parameters = generics.iter().flat_map(|it| list(&it["params"]));
    let open = parameters.filter(|it| it["kind"].get("lifetime").is_none() && !given.contains_key(text(&it["name"])));
    let with_bounds = open.map(|parameter| {
        let own = &parameter["kind"]["type"];
        let bounds = bounds_of(&parameter["name"], generics);
        // An `impl Trait` parameter has no name, so its bounds serve as its key.
        let is_anonymous = either(own, ["is_synthetic", "synthetic"]) == true;
        (if is_anonymous { own["bounds"].to_string() } else { text(&parameter["name"]).to_owned() }, parameter, bounds)
    });
    // A bound may name another parameter, which must be chosen first.
    let in_order = with_bounds.sorted_by_key(|it| it.2.iter().any(|bound| bound.to_string().contains("\"generic\"")));
    let mut all = vec![given.clone()];
    for (name, parameter, bounds) in in_order {
        let is_named_elsewhere = |mark: &str| {
            let others =
                predicates.clone().filter(|it| it["type"]["generic"] != parameter["name"]).map(Value::to_string);
            others.into_iter().any(|it| it.contains(&format!("\"generic\":\"{name}\"")) && it.contains(mark))
        };
        let candidates = |bindings: &Bindings| match bounds.iter().find_map(|it| for_a_bound(index, it, bindings)) {
            _ if parameter["kind"].get("const").is_some() => vec![Ty::std(CAPACITY)],
            Some(candidates) => candidates,
            None if is_named_elsewhere("IntoIterator") => vec![Ty::Std("Vec".into(), vec![Ty::std("i32")])],
            None if is_named_elsewhere("TryFrom") => vec![Ty::std("str").shared(), Ty::std("u16")],
            None => vec![Ty::std("i32"), Ty::std("str").shared()],
        };
        let extended = all.iter().flat_map(|bindings| {
            candidates(bindings)
                .into_iter()
                .map(|ty| bindings.clone().into_iter().chain([(name.clone(), ty)]).collect())
        });
        all = extended.take(MOST_CHOICES).collect();
    }
    all
}

/// Returns types that satisfy the bound, or `None` if the bound does not suggest any.
fn for_a_bound(index: &Index, bound: &Value, bindings: &Bindings) -> Option<Vec<Ty>> {
    let path = &bound["trait_bound"]["trait"];
    let (first, (library, name)) = (index.arguments(path, bindings).into_iter().next(), index.origin(path));
    let constraint = list(either(&path["args"]["angle_bracketed"], ["constraints", "bindings"])).first();
    let item = constraint.map_or(Ty::std("i32"), |it| index.ty(&it["binding"]["equality"]["type"], bindings));
    let text_too = |ty: Ty| vec![ty, Ty::std("str").shared()];
    Some(match (name, first) {
        ("Fn" | "FnMut" | "FnOnce", _) => closures(index, &path["args"]["parenthesized"], bindings),
        ("RangeBounds", Some(ty)) => {
            let ranges =
                ["Range", "RangeInclusive", "RangeFrom", "RangeTo"].map(|it| Ty::Std(it.into(), vec![ty.clone()]));
            ranges.into_iter().chain([Ty::Expression("..".into())]).collect()
        }
        ("IntoIterator", _) => vec![Ty::Items(item.into(), "")],
        ("Iterator", _) => vec![Ty::Items(item.into(), ".into_iter()")],
        ("AsRef", Some(ty)) if ["Path", "OsStr"].contains(&ty.name()) => vec![Ty::std("str").shared()],
        ("AsRef" | "Borrow", Some(ty)) => vec![ty.shared()],
        ("Into" | "TryInto", Some(ty)) => text_too(ty),
        ("ToString" | "Display", _) => vec![Ty::std("str").shared()],
        ("BuildHasher", _) => vec![Ty::std("RandomState")],
        // A test can inspect the buffer afterwards only if it passes the buffer by reference.
        ("Write", _) => {
            // A slice fails once it is full, which shows whether an error is passed on.
            let slices = [0, 2].map(|size| Ty::Expression(format!("[0_u8; {size}].as_mut_slice()")));
            let slices = slices.into_iter().filter(|_| library != "core");
            [Ty::Ref(true, Ty::writer(library).into()), Ty::writer(library)].into_iter().chain(slices).collect()
        }
        ("Read" | "BufRead", _) => vec![Ty::Slice(Ty::std("u8").into()).shared()],
        _ => {
            let impls = list(&index.item(&path["id"])["inner"]["trait"]["implementations"]).iter();
            let types =
                impls.map(|id| index.ty(&index.item(id)["inner"]["impl"]["for"], bindings)).filter(Ty::is_known);
            Some(types.take(4).collect_vec()).filter(|types| !types.is_empty())?
        }
    })
}

/// Returns a few closures for this signature, which differ in their result or their effect.
fn closures(index: &Index, signature: &Value, bindings: &Bindings) -> Vec<Ty> {
    let inputs = list(&signature["inputs"]).iter().map(|it| index.ty(it, bindings)).collect_vec();
    let closure = |named: &[(usize, &str)], body: &str| {
        let name = |at: usize| named.iter().find(|it| it.0 == at).map_or("_", |it| it.1);
        Ty::Expression(format!("|{}| {body}", (0..inputs.len()).map(name).join(", ")))
    };
    let mutable = inputs.iter().position(|it| matches!(it, Ty::Ref(true, _))).unwrap_or(0);
    let first = if matches!(inputs.first(), Some(Ty::Ref(..))) { "*item" } else { "item" };
    match index.ty(&signature["output"], bindings).name() {
        "bool" => {
            vec![closure(&[(0, "item")], &format!("{first} % 2 == 0")), closure(&[], "true"), closure(&[], "false")]
        }
        "Ordering" if inputs.len() == 1 => vec![closure(&[(0, "item")], "item.cmp(&2)")],
        "Ordering" => {
            vec![closure(&[(0, "a"), (inputs.len() / 2, "b")], "b.cmp(a)"), closure(&[(0, "item")], "item.cmp(&2)")]
        }
        "" => vec![closure(&[(mutable, "value")], "*value += 1"), closure(&[], "()")],
        "Option" => vec![closure(&[], "None"), closure(&[], "Some(7)")],
        _ => vec![closure(&[(0, "item")], &format!("-{first}")), closure(&[], "7")],
    }
}
