//! Replaces a function's body by a value of its return type.

use itertools::Itertools;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, GenericArgument, PathArguments, PathSegment, ReturnType, Signature, Type, TypeParamBound};

use super::{Change, replace};
use crate::mutate::cases::{Case, Difference, Effect};
use crate::mutate::model::{Operator, Reading, Shape};
use crate::mutate::spelling::spelled;
use crate::mutate::syntax::{Exits, inside_of, is_opaque, item_type, last_name};

/// Caps the number of replacement values, which grows exponentially with the width of a tuple.
const MOST_VALUES: usize = 1000;
const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];

pub fn replaced_body(
    name: &str,
    signature: &Signature,
    block: &Block,
    exits: &Exits,
    errors: &[TokenStream],
) -> Vec<Change> {
    let inside = inside_of(block);
    let (values, reading, heading) = match &signature.output {
        ReturnType::Default => (vec![quote!(())], None, name.to_owned()),
        ReturnType::Type(_, ty) => {
            (values_of(ty, errors), reading_of(ty), format!("{name} {}", spelled(&signature.output)))
        }
    };
    let shape = if is_opaque(&signature.output) { Shape::Constant } else { Shape::Return };
    let observed = reading.filter(|_| shape == Shape::Return);
    let observed = observed.map(|reading| (reading, [std::slice::from_ref(&inside), &exits.returned].concat()));
    let sole_statement = block.stmts.iter().exactly_one().ok().map(spelled);
    let change = |value: String| {
        let description = format!("replace {heading} with {value}");
        let difference = match value.as_str() {
            "()" => Difference::Effect(Effect::Function),
            "Ok(())" | "Ok(Default::default())" if !exits.has_question_mark && exits.returned.is_empty() => {
                Difference::Effect(Effect::FunctionAndResult)
            }
            _ => {
                Difference::When(Case::ReturnsOtherThan { function: signature.ident.to_string(), value: value.clone() })
            }
        };
        let change = Change::new(Operator::Body, description, inside.clone(), replace(inside.clone(), value));
        Change { shape: shape.clone(), observed: observed.clone(), difference, ..change }.copied_if(exits.has_impl)
    };
    values.iter().map(spelled).filter(|value| Some(value) != sole_statement.as_ref()).map(change).collect()
}

/// Returns how the runtime reads a value of this type, or `None` if it cannot read one.
fn reading_of(ty: &Type) -> Option<Reading> {
    let path = match ty {
        Type::Path(ty) => &ty.path,
        Type::Reference(to) => {
            return matches!(&*to.elem, Type::Path(ty) if ty.path.is_ident("str")).then_some(Reading::Value);
        }
        _ => return None,
    };
    match last_name(path).as_str() {
        "Option" => Some(Reading::Option),
        "Result" => Some(Reading::Result),
        "Vec" => Some(Reading::Vec),
        "bool" | "char" | "f32" | "f64" | "String" | "Ordering" => Some(Reading::Value),
        name => (UNSIGNED.contains(&name) || SIGNED.contains(&name)).then_some(Reading::Value),
    }
}

fn values_of(ty: &Type, errors: &[TokenStream]) -> Vec<TokenStream> {
    let each = |inner: &Type, wrap: &dyn Fn(TokenStream) -> TokenStream| {
        values_of(inner, errors).into_iter().map(wrap).collect()
    };
    let after = |first: TokenStream, rest: Vec<TokenStream>| [vec![first], rest].concat();
    match ty {
        Type::Path(named) => named_values(&named.path, errors),
        Type::Array(syn::TypeArray { elem, len, .. }) => each(elem, &|item| quote!([#item; #len])),
        Type::Slice(slice) => {
            after(quote!(Vec::leak(Vec::new())), each(&slice.elem, &|item| quote!(Vec::leak(vec![#item]))))
        }
        Type::Reference(to) => match &*to.elem {
            Type::Slice(_) => values_of(&to.elem, errors),
            Type::Path(named) if named.path.is_ident("str") && to.mutability.is_none() => values_of(&to.elem, errors),
            target => each(target, &|value| quote!(Box::leak(Box::new(#value)))),
        },
        Type::Tuple(tuple) => {
            let rows = tuple.elems.iter().map(|part| values_of(part, errors)).multi_cartesian_product();
            rows.take(MOST_VALUES).map(|row| quote!((#(#row),*))).collect()
        }
        Type::ImplTrait(opaque) => match opaque.bounds.iter().find_map(iterator_item) {
            Some(item) => after(quote!(::std::iter::empty()), each(item, &|item| quote!(::std::iter::once(#item)))),
            None => Vec::new(),
        },
        Type::Never(_) => Vec::new(),
        _ => vec![quote!(Default::default())],
    }
}

fn named_values(path: &syn::Path, errors: &[TokenStream]) -> Vec<TokenStream> {
    if let Some(values) = path.get_ident().and_then(|name| primitive_values(&name.to_string())) {
        return values;
    }
    let Some(last) = path.segments.last() else { return Vec::new() };
    let (name, types) = (&last.ident, type_arguments(last));
    let has_only_types = arguments(last).count() == types.len();
    let inner = types.first().map(|ty| values_of(ty, errors)).unwrap_or_default();
    let non_zero = |is_unsigned| match is_unsigned {
        true => vec![quote!(1.try_into().unwrap())],
        false => vec![quote!(1.try_into().unwrap()), quote!((-1).try_into().unwrap())],
    };
    let starting =
        |first: TokenStream, rest: &mut dyn Iterator<Item = TokenStream>| std::iter::once(first).chain(rest).collect();
    let spelled_name = name.to_string();
    let non_zero_of = spelled_name.strip_prefix("NonZero").unwrap_or_default().to_lowercase();
    match (spelled_name.as_str(), &types[..]) {
        _ if UNSIGNED.contains(&&*non_zero_of) || SIGNED.contains(&&*non_zero_of) => {
            non_zero(non_zero_of.starts_with('u'))
        }
        ("NonZero", [of, ..]) => non_zero(UNSIGNED.contains(&&*of.to_token_stream().to_string())),
        ("Result", _) => {
            let inner = if types.is_empty() { vec![quote!(Default::default())] } else { inner };
            inner.iter().map(|value| quote!(Ok(#value))).chain(errors.iter().map(|error| quote!(Err(#error)))).collect()
        }
        ("HttpResponse", _) => vec![quote!(HttpResponse::Ok().finish())],
        ("Option", [_, ..]) => starting(quote!(None), &mut inner.iter().map(|value| quote!(Some(#value)))),
        ("Vec", [_, ..]) => starting(quote!(vec![]), &mut inner.iter().map(|item| quote!(vec![#item]))),
        ("Cow", [_, ..]) => inner
            .iter()
            .flat_map(|value| [quote!(Cow::Borrowed(#value)), quote!(Cow::Owned(#value.to_owned()))])
            .collect(),
        ("Box" | "Cell" | "RefCell" | "Arc" | "Rc" | "Mutex", [_]) if has_only_types => {
            inner.iter().map(|value| quote!(#name::new(#value))).collect()
        }
        ("BinaryHeap" | "BTreeSet" | "HashSet" | "LinkedList" | "VecDeque", [_]) if has_only_types => {
            starting(quote!(#name::new()), &mut inner.iter().map(|item| quote!(#name::from_iter([#item]))))
        }
        ("BTreeMap" | "HashMap", [_, value]) if has_only_types => {
            let entries = inner.iter().cartesian_product(values_of(value, errors)).take(MOST_VALUES);
            starting(quote!(#name::new()), &mut entries.map(|(key, value)| quote!(#name::from_iter([(#key, #value)]))))
        }
        (_, [_]) => {
            let guesses =
                |item| [quote!(#name::from_iter([#item])), quote!(#name::new(#item)), quote!(#name::from(#item))];
            starting(quote!(#name::new()), &mut inner.iter().flat_map(guesses).take(MOST_VALUES))
        }
        _ => vec![quote!(Default::default())],
    }
}

fn primitive_values(name: &str) -> Option<Vec<TokenStream>> {
    Some(match name {
        "bool" => vec![quote!(true), quote!(false)],
        "String" => vec![quote!(String::new()), quote!("xyzzy".into())],
        "str" => vec![quote!(""), quote!("xyzzy")],
        "f32" | "f64" => vec![quote!(0.0), quote!(1.0), quote!(-1.0)],
        _ if UNSIGNED.contains(&name) => vec![quote!(0), quote!(1)],
        _ if SIGNED.contains(&name) => vec![quote!(0), quote!(1), quote!(-1)],
        _ => return None,
    })
}

fn arguments(segment: &PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let bracketed = match &segment.arguments {
        PathArguments::AngleBracketed(bracketed) => Some(&bracketed.args),
        _ => None,
    };
    bracketed.into_iter().flatten()
}

fn type_arguments(segment: &PathSegment) -> Vec<&Type> {
    arguments(segment)
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
        .collect()
}

fn iterator_item(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    item_type(bound.path.segments.last().filter(|last| last.ident == "Iterator")?)
}
