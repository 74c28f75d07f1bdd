//! The ways to write an argument of a given type, from literals and from the results of other calls.

use itertools::Itertools;

use super::types::Ty;
use crate::suggest::scenario::{Access, Parameter};
use crate::suggest::value::Shape;

const LONGEST_ARRAY: usize = 8;
const LONGEST_BUFFER: i128 = 64;
/// This many seconds after the Unix epoch is a little past the year 9999.
const LATEST_SECOND: i128 = 260_000_000_000;

/// An expression with `‹›` for each parameter, in order.
#[derive(Clone)]
pub struct Form {
    pub text: String,
    pub parameters: Vec<Parameter>,
}

impl Form {
    pub fn fixed(text: &str) -> Self {
        Self { text: text.to_owned(), parameters: Vec::new() }
    }

    /// Combines the forms into one expression. `around` is a template with a `§` for each form.
    pub fn joined(around: &str, forms: &[Form]) -> Self {
        let text = around.split('§').interleave(forms.iter().map(|form| &*form.text)).collect();
        Self { text, parameters: forms.iter().flat_map(|form| form.parameters.clone()).collect() }
    }

    fn literal(shape: Shape, is_ambiguous: bool) -> Self {
        Self { text: "‹›".to_owned(), parameters: vec![Parameter::Literal { shape, is_ambiguous }] }
    }

    pub fn value(access: Access, ty: &Ty) -> Self {
        Self {
            text: "‹›".to_owned(),
            parameters: vec![Parameter::Value { access, written: ty.to_string(), name: String::new() }],
        }
    }

    fn inside(self, around: &str) -> Self {
        Self::joined(around, &[self])
    }
}

/// Returns the ways to write an argument of this type, or none if the type cannot be constructed. `is_ambiguous` means
/// that the callee does not fix the type.
pub fn forms(ty: &Ty, is_ambiguous: bool) -> Vec<Form> {
    let literal = |shape: Shape| Form::literal(shape, is_ambiguous);
    let around =
        |text: &str, inner: &Ty| forms(inner, is_ambiguous).into_iter().map(|form| form.inside(text)).collect_vec();
    let all_of = |text: &str, parts: &[Ty]| {
        let firsts: Option<Vec<_>> = parts.iter().map(|part| forms(part, is_ambiguous).into_iter().next()).collect();
        Vec::from_iter(firsts.map(|firsts| Form::joined(text, &firsts)))
    };
    let list = |item: &Ty, before: &str, after: &str| match shape_of(item) {
        Some(shape) => vec![literal(Shape::List(shape.into())).inside(&format!("{before}§{after}"))],
        None => [
            around(&format!("{before}[§]{after}"), item),
            all_of(&format!("{before}[§, §]{after}"), &[item.clone(), item.clone()]),
        ]
        .concat(),
    };
    let parts = |integer: &str, count: usize| vec![forms(&Ty::std(integer), false); count].concat();
    let seconds = || Form::literal(Shape::Integer("u64", 0, LATEST_SECOND), false);
    if let Some(shape) = shape_of(ty) {
        return vec![literal(shape)];
    }
    match ty {
        Ty::Own(..) if ty.is_known() => vec![Form::value(Access::Moved, ty)],
        Ty::Ref(is_mutable, inner) => match (&**inner, is_mutable) {
            (Ty::Own(..), false) if inner.is_known() => vec![Form::value(Access::Shared, inner).inside("&§")],
            (Ty::Own(..), true) if inner.is_known() => vec![Form::value(Access::Mutable, inner).inside("&mut §")],
            (_, true) if let Some(buffer) = buffer_for(inner) => {
                vec![Form::value(Access::Mutable, &buffer).inside("&mut §")]
            }
            (Ty::Std(name, _), false) if name == "Path" || name == "OsStr" => {
                vec![Form::literal(Shape::Text, false).inside(&format!("{inner}::new(§)"))]
            }
            (Ty::Slice(item), false) => list(item, "&", if is_ambiguous { "[..]" } else { "" }),
            (Ty::Slice(item), true) => list(item, "&mut ", ""),
            (_, false) => around("&§", inner),
            (_, true) => around("&mut §", inner),
        },
        Ty::Std(name, arguments) => match (name.as_str(), &arguments[..]) {
            ("String", _) => vec![Form::literal(Shape::Text, false).inside("String::from(§)")],
            ("PathBuf" | "OsString", _) => vec![Form::literal(Shape::Text, false).inside(&format!("{ty}::from(§)"))],
            ("Vec", [item]) if *item == Ty::std("u8") => vec![Form::literal(Shape::Bytes, false).inside("§.to_vec()")],
            ("Vec", [item]) => list(item, "Vec::from(", ")"),
            ("Option", [inner]) => [around("Some(§)", inner), vec![Form::fixed("None")]].concat(),
            ("Box" | "Rc" | "Arc", [inner]) => around(&format!("{}::new(§)", Ty::std(name)), inner),
            (name, _) if let Some(Shape::Integer(integer, _, max)) = integer_in_non_zero(name, arguments) => {
                let non_zero = format!("«std::num::NonZero{}»", heck::AsUpperCamelCase(integer));
                vec![
                    Form::literal(Shape::Integer(integer, 1, max), false)
                        .inside(&format!("{non_zero}::new(§).unwrap()")),
                ]
            }
            ("Ipv4Addr", _) => vec![Form::joined(&format!("{ty}::new(§, §, §, §)"), &parts("u8", 4))],
            ("Ipv6Addr", _) => vec![Form::joined(&format!("{ty}::new(§, §, 0, 0, 0, 0, 0, §)"), &parts("u16", 3))],
            ("IpAddr", _) => ["4", "6"]
                .iter()
                .flat_map(|it| around(&format!("{ty}::V{it}(§)"), &Ty::std(&format!("Ipv{it}Addr"))))
                .collect(),
            ("Cow", [inner]) => around("«std::borrow::Cow»::Borrowed(§)", &inner.clone().shared()),
            ("Cursor", [inner]) => {
                forms(inner, true).into_iter().map(|it| it.inside("«std::io::Cursor»::new(§)")).collect()
            }
            ("Range", [end]) => all_of("§..§", &[end.clone(), end.clone()]),
            ("RangeInclusive", [end]) => all_of("§..=§", &[end.clone(), end.clone()]),
            ("RangeFrom", [end]) => around("§..", end),
            ("RangeTo", [end]) => around("..§", end),
            ("RangeFull", _) => vec![Form::fixed("..")],
            ("RandomState", _) => vec![Form::fixed(&format!("{ty}::new()"))],
            ("SystemTime", _) => around("«std::time::UNIX_EPOCH» + §", &Ty::std("Duration")),
            ("Duration", _) => vec![
                seconds().inside(&format!("{ty}::from_secs(§)")),
                Form::joined(
                    &format!("{ty}::new(§, §)"),
                    &[seconds(), Form::literal(Shape::Integer("u32", 0, 999_999_999), false)],
                ),
            ],
            _ => Vec::new(),
        },
        Ty::Foreign(_) => vec![Form::literal(Shape::Text, false).inside(&format!("{ty}::from(§)"))],
        Ty::Items(item, ending) => list(item, "", ending),
        Ty::Array(item, length @ ..=LONGEST_ARRAY) => {
            all_of(&format!("[{}]", vec!["§"; *length].join(", ")), &vec![(**item).clone(); *length])
        }
        Ty::Tuple(parts) => all_of(&format!("({})", vec!["§"; parts.len()].join(", ")), parts),
        Ty::Expression(text) => vec![Form::fixed(text)],
        _ => Vec::new(),
    }
}

/// Returns the owned buffer to pass for a `&mut` of this type, if the type is one that functions write into. A test
/// creates the buffer before the call and inspects it afterwards.
pub fn buffer_for(ty: &Ty) -> Option<Ty> {
    match ty {
        Ty::Slice(item) if **item == Ty::std("u8") => Some(Ty::bytes()),
        Ty::Std(name, parts) if name == "Vec" && matches!(&parts[..], [Ty::Std(item, _)] if is_plain(item)) => {
            Some(ty.clone())
        }
        _ => (*ty == Ty::std("String")).then(|| ty.clone()),
    }
}

/// Returns the integer of a `NonZero<u8>` or a `NonZeroU8`, and so on.
fn integer_in_non_zero(name: &str, arguments: &[Ty]) -> Option<Shape> {
    let suffix = name.strip_prefix("NonZero")?.to_lowercase();
    Shape::of_primitive(arguments.first().map_or(&suffix, Ty::name))
}

fn is_plain(name: &str) -> bool {
    name == "String" || Shape::of_primitive(name).is_some()
}

/// Returns the form of a zero-filled byte buffer, whose length is a literal.
pub fn zeros() -> Form {
    Form::literal(Shape::Integer("usize", 0, LONGEST_BUFFER), false).inside("vec![0_u8; §]")
}

fn shape_of(ty: &Ty) -> Option<Shape> {
    match ty {
        Ty::Std(name, _) => Shape::of_primitive(name),
        Ty::Ref(false, inner) if **inner == Ty::std("str") => Some(Shape::Text),
        Ty::Ref(false, inner) if **inner == Ty::Slice(Ty::std("u8").into()) => Some(Shape::Bytes),
        Ty::Tuple(parts) if parts.len() == 2 => Some(Shape::Pair([shape_of(&parts[0])?, shape_of(&parts[1])?].into())),
        _ => None,
    }
}
