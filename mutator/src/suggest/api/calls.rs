//! Generates calls for each public function, method, constant, field and variant.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::arguments::{Form, buffer_for, forms, zeros};
use super::generics::{choices, for_a_type};
use super::index::{Index, either, identifier, key_of, list, text};
use super::traits;
use super::types::{Bindings, Ty};
use crate::suggest::scenario::{Access, Call, Role, in_full};

/// At most this many ways to write the arguments are kept, for one function with one choice of generics.
const MOST_FORMS: usize = 4;

pub struct Api {
    pub calls: Vec<Call>,
    /// Maps the name of a function that cannot be called to the argument type that cannot be constructed.
    pub unbuilt: BTreeMap<String, String>,
}

struct Maker<'a> {
    index: &'a Index<'a>,
    edition: u32,
    api: Api,
    /// The result types seen so far, for which `parts` adds helper calls.
    results: Vec<Ty>,
}

pub fn calls_of(json: &Value, edition: u32) -> Api {
    let index = &Index::new(json);
    let mut maker =
        Maker { index, edition, api: Api { calls: Vec::new(), unbuilt: BTreeMap::new() }, results: Vec::new() };
    let mut impls = Vec::new();
    for (item, path) in index.public_items() {
        let Some((kind, inner)) = item["inner"].as_object().and_then(|inner| inner.iter().next()) else { continue };
        let base = Call { name: text(&item["name"]).to_owned(), ..Call::default() };
        match kind.as_str() {
            "function" => maker.function(item, &Value::Null, Bindings::new(), &[format!("«{path}»(ALL)")], &base),
            "constant" => maker.add(Form::fixed(&format!("«{path}»")), &base),
            "struct" | "enum" => maker.data(item, inner, path),
            _ => {}
        }
        impls.extend(list(either(inner, ["impls", "implementations"])));
    }
    impls.into_iter().unique_by(|id| key_of(id)).for_each(|id| maker.implementation(&index.item(id)["inner"]["impl"]));
    std::mem::take(&mut maker.results).iter().unique_by(ToString::to_string).for_each(|ty| maker.parts(ty));
    let mut seen = HashSet::new();
    maker.api.calls.retain(|call| seen.insert(call.source()));
    maker.api
}

impl Maker<'_> {
    fn add(&mut self, form: Form, base: &Call) {
        let numbers = (0..form.parameters.len()).map(|at| format!("‹{at}›")).collect_vec();
        let template = form.text.split("‹›").interleave(numbers.iter().map(String::as_str)).collect();
        self.api.calls.push(Call { template, parameters: form.parameters, ..base.clone() });
    }

    /// Adds a helper call on values of type `ty`. `expression` has a `§` for each such value.
    fn helper(&mut self, ty: &Ty, name: &str, access: Access, expression: &str) {
        let base = Call { name: name.to_owned(), owner: ty.name().to_owned(), role: Role::Helper, ..Call::default() };
        self.add(Form::joined(expression, &vec![Form::value(access, ty); expression.matches('§').count()]), &base);
    }

    fn implementation(&mut self, block: &Value) {
        if !block["blanket_impl"].is_null() || either(block, ["is_synthetic", "synthetic"]) == true {
            return;
        }
        let (index, mut bindings) = (self.index, Bindings::new());
        // An impl's parameter that is an argument of one of the library's types gets the choice made for that type.
        let of_the_trait = list(&block["trait"]["args"]["angle_bracketed"]["args"]).iter().map(|it| &it["type"]);
        for ty in [&block["for"]].into_iter().chain(of_the_trait) {
            let path = &ty.get("borrowed_ref").map_or(ty, |it| &it["type"])["resolved_path"];
            let given = list(&path["args"]["angle_bracketed"]["args"]).iter().filter(|it| it.get("lifetime").is_none());
            for (argument, parameter) in given.zip(index.parameters_of(&path["id"])) {
                let name = argument["type"]["generic"].as_str().or(argument["const"]["expr"].as_str());
                name.map(|name| {
                    bindings.entry(name.to_owned()).or_insert_with(|| for_a_type(index, &path["id"], parameter))
                });
            }
        }
        for mut bindings in choices(index, &[&block["generics"]], bindings) {
            bindings.insert("Self".to_owned(), index.ty(&block["for"], &bindings));
            for item in list(&block["items"]).iter().map(|id| index.item(id)) {
                let ty = index.ty(either(&item["inner"]["assoc_type"], ["type", "default"]), &bindings);
                bindings.insert(format!("Self::{}", text(&item["name"])), ty);
            }
            self.methods(block, &bindings);
        }
    }

    fn methods(&mut self, block: &Value, bindings: &Bindings) {
        let (index, own, path) = (self.index, &bindings["Self"], &block["trait"]);
        let ((library, name), own_trait) = (index.origin(path), index.paths.get(&key_of(&path["id"])));
        match name {
            "Iterator" => {
                let (collection, item) = match bindings.get("Self::Item") {
                    Some(Ty::Std(name, parts)) if name == "Result" => ("Result<Vec<_>, _>", parts.first()),
                    item => ("Vec<_>", item),
                };
                self.helper(own, "collect", Access::Moved, &format!("§.collect::<{collection}>()"));
                self.helper(own, "size_hint", Access::Shared, "§.size_hint()");
                self.results.push(Ty::Std("Vec".into(), vec![item.cloned().unwrap_or(Ty::Unknown)]));
            }
            "Hash" => self.helper(own, "hash", Access::Shared, "hash_of(&§) == hash_of(&§)"),
            _ => {}
        }
        let provided = list(&index.item(&path["id"])["inner"]["trait"]["items"]).iter().filter(|_| own_trait.is_some());
        let items = list(&block["items"]).iter().chain(provided).map(|id| index.item(id));
        for item in items.unique_by(|item| text(&item["name"])).filter(|item| item["deprecation"].is_null()) {
            let (method, function) = (identifier(text(&item["name"])), &item["inner"]["function"]);
            let imports = own_trait.cloned().or(traits::import(library, name, self.edition).map(str::to_owned));
            let base = Call {
                name: if name == "Display" { "display".to_owned() } else { text(&item["name"]).to_owned() },
                owner: own.name().to_owned(),
                imports: Vec::from_iter(imports),
                role: if name == "Debug" { Role::Debug } else { Role::Function },
                may_panic: ["Index", "IndexMut", "Extend", "FromIterator"].contains(&name),
                ..Call::default()
            };
            let has_receiver = either(function, ["sig", "decl"])["inputs"][0][0] == "self";
            let expressions = match (path.is_null() || own_trait.is_some(), has_receiver) {
                (true, true) => vec![format!("¤.{method}(ALL)")],
                (true, false) => vec![format!("SELF::{method}(ALL)")],
                (false, _) => traits::expressions(name, &method),
            };
            let argument = index.arguments(path, bindings).first().map(Ty::to_string).unwrap_or_default();
            let filled = |it: &String| {
                it.replace("SELF", &own.in_a_path()).replace("TYPE", &own.to_string()).replace("ARGUMENT", &argument)
            };
            if !function.is_null() {
                self.function(item, path, bindings.clone(), &expressions.iter().map(filled).collect_vec(), &base);
            } else if item["inner"].get("assoc_const").is_some() && path.is_null() {
                self.add(Form::fixed(&format!("{}::{method}", own.in_a_path())), &base);
            }
        }
    }

    /// Adds the calls of one function. `of_trait` is the path of the trait that the function implements, or null.
    fn function(&mut self, item: &Value, of_trait: &Value, given: Bindings, expressions: &[String], base: &Call) {
        let (index, function) = (self.index, &item["inner"]["function"]);
        let (signature, header) = (either(function, ["sig", "decl"]), &function["header"]);
        if either(header, ["is_unsafe", "unsafe"]) == true || either(header, ["is_async", "async"]) == true {
            return;
        }
        let output = signature["output"].to_string();
        let base = Call {
            may_panic: base.may_panic || text(&item["docs"]).to_lowercase().contains("panic"),
            borrows: ["lifetime", "qualified_path", "impl_trait"].iter().any(|mark| output.contains(mark)),
            ..base.clone()
        };
        let ending = if output.starts_with("{\"impl_trait") && output.contains("Iterator") {
            ".collect::<Vec<_>>()"
        } else {
            ""
        };
        for (bindings, expression) in
            choices(index, &[&function["generics"]], given).iter().cartesian_product(expressions)
        {
            let outlives_its_arguments = base.borrows && outlives_its_arguments(index, signature, bindings);
            let base = Call { outlives_its_arguments, ..base.clone() };
            let taken =
                if expression.contains("(ALL)") { usize::MAX } else { expression.matches(['§', '¤']).count() };
            let inputs = list(&signature["inputs"]).iter().take(taken).map(|input| {
                let (ty, written) = (index.ty(&input[1], bindings), input[1].to_string());
                let is_generic =
                    written.contains("\"generic\"") && !written.contains("\"Self\"") || written.contains("impl_trait");
                let forms = forms(&ty, is_generic || !index.arguments(of_trait, bindings).is_empty());
                if forms.is_empty() {
                    let name = if ty.is_known() { in_full(&ty.to_string()) } else { text(&input[0]).to_owned() };
                    self.api.unbuilt.insert(text(&item["name"]).to_owned(), name);
                }
                self.results.extend(if let Ty::Ref(true, inner) = ty { buffer_for(&inner) } else { None });
                forms
            });
            let inputs = inputs.collect_vec();
            let spelled = if inputs.is_empty() {
                vec![Vec::new()]
            } else {
                inputs.into_iter().multi_cartesian_product().take(MOST_FORMS).collect()
            };
            spelled.into_iter().for_each(|forms| self.add(filled(&format!("{expression}{ending}"), forms), &base));
            self.results.push(index.ty(&signature["output"], bindings));
        }
    }

    /// Adds calls that construct a struct or an enum, read and assign a struct's fields, and test for an enum's
    /// variants.
    fn data(&mut self, item: &Value, inner: &Value, path: &str) {
        let index = self.index;
        let parameters = index.parameters_of(&item["id"]);
        let bindings: Bindings =
            parameters.iter().map(|it| (text(&it["name"]).to_owned(), for_a_type(index, &item["id"], it))).collect();
        let required = parameters.iter().filter(|it| it["kind"]["type"]["default"].is_null());
        let own = Ty::Own(path.to_owned(), required.map(|it| for_a_type(index, &item["id"], it)).collect());
        let variants = list(&inner["variants"]).iter().map(|id| index.item(id));
        let variants =
            variants.map(|it| (format!("«{path}»::{}", text(&it["name"])), it, &it["inner"]["variant"]["kind"]));
        let whole = inner.get("kind").map(|kind| (format!("«{path}»"), item, kind));
        for (start, part, kind) in variants.chain(whole) {
            let named = either(kind, ["plain", "struct"]);
            let fields =
                list(kind.get("tuple").unwrap_or(&named["fields"])).iter().map(|id| index.item(id)).collect_vec();
            let types = fields.iter().map(|field| index.ty(&field["inner"]["struct_field"], &bindings)).collect_vec();
            let names = fields.iter().map(|field| text(&field["name"])).collect_vec();
            let (around, pattern) = match kind {
                Value::String(_) => (start.clone(), start),
                _ if named.is_null() => {
                    (format!("{start}({})", vec!["§"; names.len()].join(", ")), format!("{start}(..)"))
                }
                _ => (
                    format!("{start} {{ {} }}", names.iter().map(|it| format!("{it}: §")).join(", ")),
                    format!("{start} {{ .. }}"),
                ),
            };
            let base = Call {
                name: text(&part["name"]).to_owned(),
                owner: own.name().to_owned(),
                role: Role::Helper,
                ..Call::default()
            };
            let spelled = types.iter().map(|ty| forms(ty, false)).multi_cartesian_product().take(MOST_FORMS);
            spelled.for_each(|forms| self.add(Form::joined(&around, &forms), &base));
            if inner.get("kind").is_none() {
                self.helper(&own, &base.name, Access::Shared, &format!("matches!(§, {pattern})"));
                continue;
            }
            for (name, ty) in names.into_iter().zip(types).filter(|(name, _)| !name.is_empty()) {
                let is_plain = matches!(&ty, Ty::Std(name, parts) if parts.iter().all(|it| matches!(it, Ty::Std(..))) && !["String", "Vec"].contains(&&**name));
                self.helper(&own, name, Access::Shared, &format!("{}§.{name}", if is_plain { "" } else { "&" }));
                for form in forms(&ty, false) {
                    let base = Call { name: name.to_owned(), ..base.clone() };
                    self.add(
                        Form::joined(&format!("§.{name} = §"), &[Form::value(Access::Mutable, &own), form]),
                        &base,
                    );
                }
                self.results.push(ty);
            }
        }
    }

    /// Adds helper calls that take apart a list or a tuple of the library's own types, or that create and read a
    /// buffer.
    fn parts(&mut self, ty: &Ty) {
        let is_own = ty.is_known() && ty.to_string().contains('«');
        match ty {
            _ if buffer_for(ty).as_ref() == Some(ty) => {
                let filled = if *ty == Ty::bytes() { vec![zeros()] } else { forms(ty, true) };
                let base = Call { name: "buffer".to_owned(), role: Role::Helper, ..Call::default() };
                filled.into_iter().for_each(|form| self.add(form, &base));
                self.helper(ty, "new", Access::Moved, &format!("{}::new()", ty.in_a_path()));
                self.helper(ty, "contents", Access::Shared, "&§[..]");
            }
            Ty::Std(name, parts) if name == "Option" || name == "Result" => {
                parts.iter().take(1).for_each(|it| self.parts(it))
            }
            Ty::Ref(_, inner) => self.parts(inner),
            Ty::Std(_, _) | Ty::Slice(_) if is_own && ["Vec", ""].contains(&ty.name()) => {
                [("len", "§.len()"), ("first", "§.first()"), ("last", "§.last()")]
                    .iter()
                    .for_each(|it| self.helper(ty, it.0, Access::Shared, it.1));
            }
            Ty::Tuple(parts) if is_own => {
                (0..parts.len()).for_each(|at| self.helper(ty, "part", Access::Moved, &format!("§.{at}")))
            }
            _ => {}
        }
    }
}

/// Returns whether the result cannot borrow from a reference that is passed to the call. By the elision rules that
/// holds if no input reference has a named lifetime and the output elides no lifetime.
fn outlives_its_arguments(index: &Index, signature: &Value, bindings: &Bindings) -> bool {
    let output = signature["output"].to_string();
    let is_lent_for_the_call = |ty: &Value| match index.ty(ty, bindings) {
        Ty::Ref(..) => ty.get("borrowed_ref").is_some_and(|it| it["lifetime"].is_null()),
        _ => true,
    };
    !["\"lifetime\":null", "'_", "impl_trait"].iter().any(|mark| output.contains(mark))
        && list(&signature["inputs"]).iter().all(|input| is_lent_for_the_call(&input[1]))
}

/// Substitutes the arguments into a template with the placeholders that `traits::expressions` describes.
fn filled(expression: &str, mut forms: Vec<Form>) -> Form {
    let marks = expression.matches(['§', '¤']).collect_vec();
    for (form, _) in forms.iter_mut().zip(&marks).filter(|it| *it.1 == "¤") {
        let place = form.text.strip_prefix("&mut ").or(form.text.strip_prefix('&'));
        let is_borrowed = place.is_none() && form.parameters.iter().any(|it| it.is_a_borrowed_literal());
        // A string literal is already a reference, so it is dereferenced unless it is the receiver of a method.
        form.text = if is_borrowed && !expression.starts_with("¤.") && form.text == "‹›" {
            "*‹›".to_owned()
        } else {
            place.unwrap_or(&form.text).to_owned()
        };
    }
    let rest = vec!["§"; forms.len().saturating_sub(marks.len())].join(", ");
    Form::joined(&expression.replace('¤', "§").replace("(ALL)", &format!("({rest})")), &forms)
}
