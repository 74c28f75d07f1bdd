//! Writes a value of a standard library type as a Rust expression, for use in a test.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub trait Literal {
    /// Returns an expression of exactly this type. Each path that may need an import is enclosed in `«»`.
    fn exact(&self) -> String;

    /// Returns an expression that `assert_eq!` can compare with this type. It may be shorter than `exact`.
    fn comparable(&self) -> String {
        self.exact()
    }

    /// Returns an expression for a reference to this value.
    fn borrowed(&self) -> String {
        format!("&{}", self.exact())
    }

    fn list(items: &[Self]) -> String
    where
        Self: Sized,
    {
        format!("[{}]", Vec::from_iter(items.iter().map(Self::exact)).join(", "))
    }
}

macro_rules! by_debug {
    ($($known:ty)*) => {$(
        impl Literal for $known {
            fn exact(&self) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

by_debug!(() bool char u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize Range<usize>);

impl Literal for u8 {
    fn exact(&self) -> String {
        self.to_string()
    }

    fn list(bytes: &[u8]) -> String {
        match bytes.is_empty() || bytes.iter().any(u8::is_ascii_graphic) {
            true => format!("*b\"{}\"", bytes.escape_ascii()),
            false => format!("{bytes:?}"),
        }
    }
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Literal for $float {
            fn exact(&self) -> String {
                let name = |name: &str| format!("{}::{name}", stringify!($float));
                match format!("{self:?}") {
                    text if text == "inf" => name("INFINITY"),
                    text if text == "-inf" => name("NEG_INFINITY"),
                    text if text == "NaN" => name("NAN"),
                    text => text,
                }
            }
        }
    )*};
}

floats!(f32 f64);

impl Literal for str {
    fn exact(&self) -> String {
        format!("*{self:?}")
    }

    fn borrowed(&self) -> String {
        format!("{self:?}")
    }
}

macro_rules! texts {
    ($($text:ty: $ending:literal,)*) => {$(
        impl Literal for $text {
            fn exact(&self) -> String {
                format!("{self:?}{}", $ending)
            }

            fn comparable(&self) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

texts! {
    String: ".to_string()",
    Cow<'_, str>: ".into()",
}

impl<T: Literal + ?Sized> Literal for &T {
    fn exact(&self) -> String {
        T::borrowed(self)
    }

    fn comparable(&self) -> String {
        // A byte string literal is already a reference.
        let exact = self.exact().replace("&*b\"", "b\"");
        let bytes = exact.strip_prefix('&').filter(|rest| rest.starts_with("b\""));
        bytes.unwrap_or(&exact).trim_end_matches("[..]").to_owned()
    }
}

impl<T: Literal + ?Sized> Literal for &mut T {
    fn exact(&self) -> String {
        format!("&mut {}", T::exact(self))
    }
}

impl<T: Literal> Literal for [T] {
    fn exact(&self) -> String {
        format!("{}[..]", T::list(self).trim_start_matches('*'))
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn exact(&self) -> String {
        T::list(self)
    }
}

impl<T: Literal> Literal for Vec<T> {
    fn exact(&self) -> String {
        format!("vec![{}]", Vec::from_iter(self.iter().map(T::exact)).join(", "))
    }

    fn comparable(&self) -> String {
        T::list(self).trim_start_matches('*').to_owned()
    }
}

impl<T: Literal> Literal for Option<T> {
    fn exact(&self) -> String {
        self.as_ref().map_or("None".to_owned(), |inner| format!("Some({})", inner.exact()))
    }
}

impl<A: Literal, B: Literal> Literal for (A, B) {
    fn exact(&self) -> String {
        format!("({}, {})", self.0.exact(), self.1.exact())
    }
}

impl<A: Literal, B: Literal, C: Literal> Literal for (A, B, C) {
    fn exact(&self) -> String {
        format!("({}, {}, {})", self.0.exact(), self.1.exact(), self.2.exact())
    }
}

impl Literal for Ordering {
    fn exact(&self) -> String {
        format!("«std::cmp::Ordering»::{self:?}")
    }
}

impl Literal for Duration {
    fn exact(&self) -> String {
        match self.subsec_nanos() {
            0 => format!("«std::time::Duration»::from_secs({})", self.as_secs()),
            nanos => format!("«std::time::Duration»::new({}, {nanos})", self.as_secs()),
        }
    }
}

impl Literal for SystemTime {
    fn exact(&self) -> String {
        match self.duration_since(UNIX_EPOCH) {
            Ok(after) => format!("«std::time::UNIX_EPOCH» + {}", after.exact()),
            Err(before) => format!("«std::time::UNIX_EPOCH» - {}", before.duration().exact()),
        }
    }
}

impl Literal for Path {
    fn exact(&self) -> String {
        format!("*{}", self.borrowed())
    }

    fn borrowed(&self) -> String {
        format!("«std::path::Path»::new({:?})", self.to_string_lossy())
    }
}

impl Literal for PathBuf {
    fn exact(&self) -> String {
        format!("«std::path::PathBuf»::from({:?})", self.to_string_lossy())
    }
}

impl Literal for Ipv4Addr {
    fn exact(&self) -> String {
        format!("«std::net::Ipv4Addr»::new({})", self.to_string().replace('.', ", "))
    }
}

impl Literal for Ipv6Addr {
    fn exact(&self) -> String {
        format!("\"{self}\".parse::<«std::net::Ipv6Addr»>().unwrap()")
    }
}

impl Literal for IpAddr {
    fn exact(&self) -> String {
        format!("\"{self}\".parse::<«std::net::IpAddr»>().unwrap()")
    }
}
