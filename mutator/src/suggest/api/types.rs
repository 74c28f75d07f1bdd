//! Represents a type with all its generic arguments chosen, and without lifetimes.

use std::collections::HashMap;
use std::fmt;

use itertools::Itertools;
use serde_json::Value;

use super::index::{Index, either, key_of, list, text};

/// Types of the standard library that need an import, with their public module.
const MODULES: [(&str, &str); 21] = [
    ("Arc", "sync"),
    ("Cow", "borrow"),
    ("Cursor", "io"),
    ("Duration", "time"),
    ("HashMap", "collections"),
    ("HashSet", "collections"),
    ("IpAddr", "net"),
    ("Ipv4Addr", "net"),
    ("Ipv6Addr", "net"),
    ("Ordering", "cmp"),
    ("OsStr", "ffi"),
    ("OsString", "ffi"),
    ("Path", "path"),
    ("PathBuf", "path"),
    ("RandomState", "collections::hash_map"),
    ("Range", "ops"),
    ("RangeFrom", "ops"),
    ("RangeInclusive", "ops"),
    ("RangeTo", "ops"),
    ("Rc", "rc"),
    ("SystemTime", "time"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    /// A standard library type by its bare name, a primitive, or the value of a const generic.
    Std(String, Vec<Ty>),
    /// A type of the library under test, by its public path.
    Own(String, Vec<Ty>),
    Foreign(String),
    Ref(bool, Box<Ty>),
    Slice(Box<Ty>),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// Any iterable with this item type, and the suffix that turns an array into that iterable.
    Items(Box<Ty>, &'static str),
    /// An argument that is written exactly as this text, such as a closure.
    Expression(String),
    Unknown,
}

/// Maps a name to its type, for each generic parameter, for `Self`, and for each associated type of an impl.
pub type Bindings = HashMap<String, Ty>;

impl Ty {
    pub fn std(name: &str) -> Self {
        Self::Std(name.to_owned(), Vec::new())
    }

    pub fn bytes() -> Self {
        Self::Std("Vec".into(), vec![Self::std("u8")])
    }

    /// Returns a buffer that implements the `Write` of this library: `fmt::Write` is in `core`, and `io::Write` is not.
    pub fn writer(library: &str) -> Self {
        if library == "core" { Self::std("String") } else { Self::bytes() }
    }

    pub fn shared(self) -> Self {
        Self::Ref(false, self.into())
    }

    pub fn is_known(&self) -> bool {
        !self.to_string().contains('?')
    }

    /// Returns the type as it is written at the start of an expression's path, such as `Vec::<u8>` or `<[u8]>`.
    pub fn in_a_path(&self) -> String {
        match self {
            Self::Std(..) | Self::Own(..) | Self::Foreign(_) => self.to_string().replacen('<', "::<", 1),
            _ => format!("<{self}>"),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Std(path, _) | Self::Own(path, _) | Self::Foreign(path) => path.rsplit("::").next().unwrap_or(path),
            Self::Ref(_, inner) => inner.name(),
            _ => "",
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let angled =
            |types: &[Ty]| if types.is_empty() { String::new() } else { format!("<{}>", types.iter().join(", ")) };
        match self {
            Self::Std(name, arguments) => match MODULES.iter().find(|known| known.0 == name) {
                Some((_, module)) => write!(formatter, "«std::{module}::{name}»{}", angled(arguments)),
                None => write!(formatter, "{name}{}", angled(arguments)),
            },
            Self::Own(path, arguments) => write!(formatter, "«{path}»{}", angled(arguments)),
            Self::Foreign(path) => write!(formatter, "«{path}»"),
            Self::Ref(is_mutable, inner) => write!(formatter, "&{}{inner}", if *is_mutable { "mut " } else { "" }),
            Self::Slice(item) => write!(formatter, "[{item}]"),
            Self::Array(item, length) => write!(formatter, "[{item}; {length}]"),
            Self::Tuple(parts) => write!(formatter, "({})", parts.iter().join(", ")),
            Self::Items(..) | Self::Expression(_) | Self::Unknown => formatter.write_str("?"),
        }
    }
}

impl Index<'_> {
    pub fn ty(&self, json: &Value, bindings: &Bindings) -> Ty {
        let Some((kind, inner)) = json.as_object().and_then(|object| object.iter().next()) else { return Ty::Unknown };
        let bound = |name: &str| bindings.get(name).cloned().unwrap_or(Ty::Unknown);
        let part = |json: &Value| Box::new(self.ty(json, bindings));
        match kind.as_str() {
            "primitive" => Ty::std(text(inner)),
            "generic" => bound(text(inner)),
            "impl_trait" => bound(&inner.to_string()),
            // A reference to a buffer or a cursor coerces to these trait objects.
            "dyn_trait" => match self.origin(&inner["traits"][0]["trait"]) {
                (library, "Write") => Ty::writer(library),
                (_, "Read" | "BufRead") => Ty::Std("Cursor".into(), vec![Ty::Slice(Ty::std("u8").into()).shared()]),
                _ => Ty::Unknown,
            },
            "qualified_path" if inner["self_type"]["generic"] == "Self" => {
                bound(&format!("Self::{}", text(&inner["name"])))
            }
            "borrowed_ref" => Ty::Ref(either(inner, ["is_mutable", "mutable"]) == true, part(&inner["type"])),
            "slice" => Ty::Slice(part(inner)),
            "tuple" => Ty::Tuple(list(inner).iter().map(|it| *part(it)).collect()),
            "array" => {
                let length = bindings.get(text(&inner["len"])).map_or(text(&inner["len"]), Ty::name).parse();
                length.map_or(Ty::Unknown, |length| Ty::Array(part(&inner["type"]), length))
            }
            "resolved_path" => self.named(inner, self.arguments(inner, bindings)),
            _ => Ty::Unknown,
        }
    }

    /// Returns the types and constants between the angle brackets of a path.
    pub fn arguments(&self, path: &Value, bindings: &Bindings) -> Vec<Ty> {
        let argument = |json: &Value| match (json.get("type"), json["const"]["expr"].as_str()) {
            (Some(ty), _) => Some(self.ty(ty, bindings)),
            (_, constant) => constant.map(|it| bindings.get(it).cloned().unwrap_or_else(|| Ty::std(it))),
        };
        list(&path["args"]["angle_bracketed"]["args"]).iter().filter_map(argument).collect()
    }

    fn named(&self, path: &Value, mut arguments: Vec<Ty>) -> Ty {
        let item = &self.item(&path["id"])["inner"];
        let parameters = self.parameters_of(&path["id"]);
        if let Some(alias) = item.get("type_alias").or(item.get("typedef")) {
            let names = parameters.iter().map(|parameter| text(&parameter["name"]).to_owned());
            return self.ty(&alias["type"], &names.zip(arguments).collect());
        }
        let default = |at: usize| Some(self.ty(&parameters.get(at)?["kind"]["type"]["default"], &Bindings::new()));
        while arguments
            .last()
            .is_some_and(|last| last.is_known() && Some(last) == default(arguments.len() - 1).as_ref())
        {
            arguments.pop();
        }
        match (self.paths.get(&key_of(&path["id"])), self.origin(path)) {
            (Some(public), _) => Ty::Own(public.clone(), arguments),
            (_, ("core" | "alloc" | "std", name)) => Ty::Std(name.to_owned(), arguments),
            (_, (library, name)) if item.is_null() && arguments.is_empty() => Ty::Foreign(format!("{library}::{name}")),
            _ => Ty::Unknown,
        }
    }

    /// Returns the generic parameters of a type, without its lifetimes.
    pub fn parameters_of(&self, id: &Value) -> Vec<&Value> {
        let inner = self.item(id)["inner"].as_object().and_then(|inner| inner.values().next());
        let all = inner.into_iter().flat_map(|inner| list(&inner["generics"]["params"]));
        all.filter(|parameter| parameter["kind"].get("lifetime").is_none()).collect()
    }
}
