//! Which attributes leave the code as it is written.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

const HARMLESS: &[&str] = &[
    "allow",
    "automatically_derived",
    "clippy",
    "cold",
    "coverage",
    "default",
    "deny",
    "deprecated",
    "derive",
    "diagnostic",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "inline",
    "link_section",
    "macro_use",
    "must_use",
    "mutants",
    "no_mangle",
    "non_exhaustive",
    "repr",
    "rustfmt",
    "target_feature",
    "track_caller",
    "unsafe",
    "warn",
];

/// Helpers of well-known derives, which can add to a type and never change it.
const DERIVE_HELPERS: &[&str] = &["arg", "clap", "command", "error", "schemars", "serde", "strum", "value"];

/// The attribute neither rewrites nor removes what it stands on.
pub fn is_harmless(attribute: &Attribute) -> bool {
    all_named(&attribute.meta, &|name| HARMLESS.contains(&name))
}

/// Some attribute may be a macro that rewrites the item.
pub fn may_rewrite(attributes: &[Attribute]) -> bool {
    let derives = attributes.iter().any(|attribute| !all_named(&attribute.meta, &|name| name != "derive"));
    let known = |name: &str| name == "cfg" || HARMLESS.contains(&name) || (derives && DERIVE_HELPERS.contains(&name));
    !attributes.iter().all(|attribute| all_named(&attribute.meta, &known))
}

/// Some build may leave the item out.
pub fn is_conditional(attributes: &[Attribute]) -> bool {
    !attributes.iter().all(|attribute| all_named(&attribute.meta, &|name| name != "cfg"))
}

/// Every build derives this trait.
pub fn derives(attributes: &[Attribute], name: &str) -> bool {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("derive"));
    lists.filter_map(|attribute| arguments(&attribute.meta)).flatten().any(|meta| meta.path().is_ident(name))
}

/// Tests the first segment of the attribute's name, looking through `cfg_attr`.
fn all_named(meta: &Meta, test: &dyn Fn(&str) -> bool) -> bool {
    if meta.path().is_ident("cfg_attr") {
        return arguments(meta).is_some_and(|all| all.iter().skip(1).all(|inner| all_named(inner, test)));
    }
    meta.path().segments.first().is_some_and(|first| test(&first.ident.to_string()))
}

fn arguments(meta: &Meta) -> Option<Punctuated<Meta, Token![,]>> {
    meta.require_list().ok()?.parse_args_with(Punctuated::parse_terminated).ok()
}
