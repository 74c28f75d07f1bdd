//! What attributes say about the code under them.

use std::ops::Range;

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

/// The reasons to leave a piece of code unmutated or to treat it specially. Code inherits them from all that encloses
/// it.
#[derive(Clone, Debug, Default)]
pub struct Exemptions {
    pub is_test: bool,
    /// cargo-mutants 27.1 makes no mutant here.
    pub is_ignored_by_peer: bool,
    pub skipped: Option<SkipReason>,
    /// The patterns of the enclosing `#[mutants::exclude_re("..")]` attributes.
    pub excluded_names: Vec<String>,
    /// The condition of each enclosing `cfg`, or the name of a `cfg_*!` macro that stands for one.
    pub cfgs: Vec<String>,
    /// An attribute macro, or a macro that is called with items, gets the tokens of this code and may rewrite them.
    pub is_under_a_macro: bool,
}

/// These attributes of the compiler and its tools leave the code under them as it is. Any other may be a macro.
const INERT: &str = "allow automatically_derived cfg clippy cold coverage deny deprecated diagnostic expect \
    export_name forbid inline link_section macro_use must_use mutants no_mangle path proc_macro proc_macro_attribute \
    proc_macro_derive rustfmt target_feature track_caller unsafe warn";

/// Why a mutant is listed but not tested.
#[derive(Clone, Debug)]
pub enum SkipReason {
    Attribute,
    /// The pattern of a `#[mutants::exclude_re]`.
    ExcludedName(String),
    InUnsafeFunction,
    InCallTo(String),
    /// The reason that the user gave in a `[[skip]]` entry.
    Configured(String),
}

impl Exemptions {
    /// Returns the exemptions of the code under `attributes`. This is for nodes on which cargo-mutants does not look
    /// for test attributes; `under_item` is for the others.
    pub fn under(&self, attributes: &[Attribute]) -> Self {
        let mut exemptions = self.clone();
        for meta in attributes.iter().flat_map(|attribute| possible(&attribute.meta)) {
            let path: Vec<_> = meta.path().segments.iter().map(|segment| segment.ident.to_string()).collect();
            match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["mutants", "skip"] => exemptions.skipped = Some(SkipReason::Attribute),
                ["mutants", "exclude_re"] => {
                    let pattern = meta.require_list().and_then(|list| list.parse_args::<syn::LitStr>());
                    exemptions.excluded_names.extend(pattern.map(|pattern| pattern.value()));
                }
                _ => {}
            }
        }
        let outer = attributes.iter().filter(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
        let is_inert = |meta: Meta| INERT.split(' ').any(|name| meta.path().segments[0].ident == name);
        exemptions.is_under_a_macro |= !outer.flat_map(|attribute| possible(&attribute.meta)).all(is_inert);
        exemptions.is_test |= marks_a_test(attributes)
            || conditions(attributes).flat_map(|cfg| arguments(&cfg.meta)).any(|cfg| needs_test(&cfg));
        let lists = conditions(attributes).filter_map(|cfg| cfg.meta.require_list().ok());
        exemptions.cfgs.extend(lists.map(|list| list.tokens.to_string()));
        exemptions
    }

    pub fn with_cfgs(&self, cfgs: impl IntoIterator<Item = String>) -> Self {
        Self { cfgs: self.cfgs.iter().cloned().chain(cfgs).collect(), ..self.clone() }
    }

    /// Returns the exemptions under the attributes of a file, module, function, impl or trait. On these, cargo-mutants
    /// recognises `#[test]` and `#[cfg(test)]`, so those also set `is_ignored_by_peer`.
    pub fn under_item(&self, attributes: &[Attribute]) -> Self {
        let is_plain_test = |attribute: &Attribute| {
            attribute.path().segments.last().is_some_and(|last| last.ident == "test")
                || attribute.path().is_ident("cfg")
                    && matches!(&arguments(&attribute.meta)[..], [Meta::Path(only)] if only.is_ident("test"))
        };
        let mut exemptions = self.under(attributes);
        exemptions.is_ignored_by_peer |= attributes.iter().any(is_plain_test);
        exemptions
    }

    /// Returns whether this is test code that every set of operators skips, cargo-mutants' set included.
    pub fn is_ignored(&self) -> bool {
        self.is_test && self.is_ignored_by_peer
    }
}

pub fn marks_a_test(attributes: &[Attribute]) -> bool {
    let known = ["test", "rstest", "proptest", "test_case", "quickcheck", "bench"];
    let metas = attributes.iter().flat_map(|attribute| possible(&attribute.meta));
    let mut names = metas.filter_map(|meta| Some(meta.path().segments.last()?.ident.to_string()));
    names.any(|name| known.contains(&&*name) || name.ends_with("_test"))
}

/// Returns the byte range of the `(always)` in each `inline(always)`, also where a `cfg_attr` holds it.
pub fn forced_inlining(attributes: &[Attribute]) -> Vec<Range<usize>> {
    let metas = attributes.iter().flat_map(|attribute| possible(&attribute.meta));
    let lists = metas.filter_map(|meta| if let Meta::List(list) = meta { Some(list) } else { None });
    let forced = lists.filter(|list| list.path.is_ident("inline") && list.tokens.to_string() == "always");
    forced.map(|list| list.delimiter.span().join().byte_range()).collect()
}

/// Returns the `#[cfg(..)]` attributes.
pub fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"))
}

/// Returns the plain `#[path]`, if any, and each path that a `cfg_attr` may apply, with its condition.
pub fn paths(attributes: &[Attribute]) -> (Option<String>, Vec<(String, String)>) {
    let path_in = |meta: &Meta| match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
            _ => None,
        },
        _ => None,
    };
    let conditional = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg_attr"));
    let with_condition = |attribute: &Attribute| {
        let condition = arguments(&attribute.meta).first().to_token_stream().to_string();
        possible(&attribute.meta).into_iter().filter_map(move |meta| Some((path_in(&meta)?, condition.clone())))
    };
    (attributes.iter().find_map(|attribute| path_in(&attribute.meta)), conditional.flat_map(with_condition).collect())
}

/// Returns the attribute itself, or for a `cfg_attr` every attribute that it may apply. Doc comments are dropped.
fn possible(meta: &Meta) -> Vec<Meta> {
    match meta.path().get_ident() {
        Some(name) if name == "doc" => Vec::new(),
        Some(name) if name == "cfg_attr" => arguments(meta).iter().skip(1).flat_map(possible).collect(),
        _ => vec![meta.clone()],
    }
}

fn arguments(meta: &Meta) -> Vec<Meta> {
    let list = meta.require_list().and_then(|list| list.parse_args_with(Punctuated::<_, Token![,]>::parse_terminated));
    list.into_iter().flatten().collect()
}

/// Returns whether the `cfg` condition can hold only in a test build.
fn needs_test(condition: &Meta) -> bool {
    let inner = arguments(condition);
    match condition.path().get_ident().map(ToString::to_string).as_deref() {
        Some("test" | "doctest") => true,
        Some("all") => inner.iter().any(needs_test),
        Some("any") => !inner.is_empty() && inner.iter().all(needs_test),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exemptions(attribute: &str) -> Exemptions {
        Exemptions::default()
            .under_item(&syn::parse_str::<syn::ItemFn>(&format!("{attribute} fn f() {{}}")).unwrap().attrs)
    }

    #[test]
    fn test_code_is_known_however_it_is_marked() {
        for mark in ["#[test]", "#[tokio::test(flavor = \"x\")]", "#[cfg(all(unix, test))]", "#[cfg_attr(unix, test)]"]
        {
            assert!(exemptions(mark).is_test, "{mark}");
        }
        for mark in ["#[cfg(not(test))]", "#[cfg(any(test, unix))]", "#[cfg_attr(test, inline)]", "#[latest]"] {
            assert!(!exemptions(mark).is_test, "{mark}");
        }
    }

    #[test]
    fn any_attribute_that_is_not_the_compilers_may_be_a_macro() {
        for (mark, may_be) in [
            ("#[inline] #[doc = \"a\"] #[cfg_attr(unix, cold, rustfmt::skip)]", false),
            ("#[tracing::instrument]", true),
            ("#[cfg_attr(unix, inline, async_trait)]", true),
        ] {
            assert_eq!(exemptions(mark).is_under_a_macro, may_be, "{mark}");
        }
    }

    #[test]
    fn skips_are_honoured_inside_cfg_attr() {
        assert!(exemptions("#[cfg_attr(feature = \"m\", inline, mutants::skip)]").skipped.is_some());
        assert!(exemptions("#[rustfmt::skip]").skipped.is_none());
        assert_eq!(exemptions("#[cfg_attr(test, mutants::exclude_re(\"with 0\"))]").excluded_names, ["with 0"]);
    }
}
