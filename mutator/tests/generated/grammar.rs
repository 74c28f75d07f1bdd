//! The forms that a case is made of. A word after `$` is a hole, which `generate` fills.
//!
//! `$T` is the case's integer type, and `$tag` a number of its own. `$new_KIND` declares a variable, and `$it` repeats its name. `$a_KIND` names one
//! that is in scope, and `$moved_KIND` ends its scope. A form that has no such variable is not chosen.

pub const EDITIONS: [u32; 4] = [2015, 2018, 2021, 2024];
pub const TYPES: &[&str] = &["u8", "u8", "i8", "i32", "u64", "usize"];
pub const NUMBERS: &[&str] = &["0", "1", "1", "2", "3", "4", "16", "100"];
pub const OPERATORS: &[&str] = &["+", "-", "*", "/", "%", "&", "|", "|", "^", ">>"];
pub const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

/// Each has `a`, `b` and `flag` in scope at its holes.
pub const FUNCTIONS: &[&str] = &[
    "pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$statements\n$int\n}",
    "pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$statement\n$int\n}",
    "pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$int\n}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { Own(loud(a)).run(a, b, flag) }
struct Own(Loud<$T>);
impl Own {
fn run(self, mut a: $T, mut b: $T, flag: bool) -> $T {\n$statements\nif $bool { drop(self); }\n$int\n}
}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { ().run(a, b, flag) }
impl Run for () {}
trait Run {
fn run(&self, mut a: $T, mut b: $T, flag: bool) -> $T {\n$statements\n$int\n}
}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { run(Wrapped(a), b, flag) }
fn run<W: ::std::ops::Deref<Target = $T>>(from: W, mut b: $T, flag: bool) -> $T {
let mut a = *from;\n$statements\n$int $operator *from
}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { let later = make(a, b, flag, loud(a)); log(\"made\"); later() }
fn make(mut a: $T, mut b: $T, flag: bool, permit: Loud<$T>) -> impl FnOnce() -> $T {
move || {\n$statement\ndrop(permit);\n$int\n}
}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { let later = run(a, b, flag, loud(b)); log(\"made\"); block_on(later) }
async fn run(mut a: $T, mut b: $T, flag: bool, _: Loud<$T>) -> $T {\n$statements\nasync { $int }.await\n}",
    "pub fn case(a: $T, b: $T, flag: bool) -> $T { seen(run(a, b, flag)).unwrap_or(b) }
fn run(mut a: $T, mut b: $T, flag: bool) -> Option<$T> {\n$statement\na.checked_sub($int)?;\n$statement\nSome($int)\n}",
    "use self::known::{FIRST$tag, Known};
mod known {
pub const FIRST$tag: $T = $number $operator $number;
pub struct Known;
impl Known { pub const SECOND$tag: $T = scaled$tag(FIRST$tag) $operator $number; }
const fn scaled$tag(n: $T) -> $T { if n $comparison $number { n / 2 } else { n } }
}
static BOTH$tag: [$T; 2] = [FIRST$tag, Known::SECOND$tag];
pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {
const OWN: $T = $number $operator $number;\n$statement
show(match a { FIRST$tag => OWN, _ => b $operator Known::SECOND$tag });
BOTH$tag[flag as usize]
}",
    "use self::limits::{Unit, *};
mod limits {
pub struct Unit;
pub const MOST$tag: $T = $number $operator $number;
pub const LEAST$tag: $T = $number;
}
macro_rules! least { () => { LEAST$tag } }
pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$statement\nshow(least!());\nMOST$tag $operator $int\n}",
    "pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$statement\nreport($int);\nb\n}
fn report(value: $T) {
let cell = ::std::cell::RefCell::new(value);
if let Some(next) = cell.borrow().checked_add(1) {\nshow(next);\n}
::std::hint::black_box(value);
}",
    "use self::inner::*;
mod inner { pub fn drop<T>(value: T) { ::std::mem::forget(value) } }
macro_rules! shadow { () => { fn first<T>(_: T, value: T) -> T { value } } }
shadow!();
pub fn case(mut a: $T, mut b: $T, flag: bool) -> $T {\n$statements\nfirst($int, $int)\n}",
];

pub const STATEMENTS: &[&str] = &[
    "let mut $new_int = $int;",
    "let mut $new_int: $T = $int;",
    "let mut $new_int = $number;\nsame_type(&$it, &a);\nshow($it);",
    "let mut $new_int = !$number;\nif $it $comparison b { log(\"past\"); }\nshow($it);",
    "let mut $new_int = $number;\n$it += $number;\nshow($it);",
    "let mut $new_int = first($number, $number);\nb = $it;\nshow($it);",
    "let mut $new_int = Default::default();\nsame_type(&$it, &b);\nshow($it);",
    "let mut $new_int;\nif $bool { $it = $int; } else { $it = $number; }",
    "declare!($new_int = $number);\nshow($it $operator $int);\nshow($it);",
    "let $new_bool = $bool;",
    "let $new_option = if $bool { Some($int) } else { None };",
    "let mut $new_option = None;\nif $bool { $it = Some($int); }\nshow($it);",
    "let mut $new_list = Vec::new();\n$it.push($int);\n$it.push($number);\nshow(&$it);",
    "let mut $new_list = vec![$number, $number];\n$it.push(a);\nshow(&$it);",
    "let mut $new_array = [$int, $int];",
    "let $new_loud = loud($int);",
    "let $new_loud = loud($number);\nsame_type(&$it.0, &a);",
    "let $new_wrapped = Wrapped($int);",
    "let mut $new_odd = Odd($int as i32);",
    "let $new_cell = ::std::cell::RefCell::new(vec![]);\nrecord(&$it, $bool || $it.borrow().is_empty());",
    "let $new_other = &loud($int);\nlog(\"kept\");",
    "let _ = loud($int);",
    "let $new_other = Pair { left: $int, guard: loud($number), ..Default::default() };\nshow(&$it);",
    "let $new_other = Pair { left: a, right: b, guard: loud(a) };\nshow(Pair { guard: loud(b), ..$it });\nlog(\"after\");",
    "let $new_other = move || { drop($moved_loud); log(\"ran\"); };\nlog(\"made\");\nif $bool { $it(); }",
    "let $new_other = || { if $bool { drop($moved_loud); } };\nif flag { $it(); } else { drop($it); }\nlog(\"after\");",
    "let $new_other = move || flag && $moved_loud.get() $comparison $number;\nshow($it());\ndrop($it);\nlog(\"after\");",
    "let $new_other = async move { show($moved_loud); };\nif flag { block_on($it); } else { drop($it); }\nlog(\"after\");",
    "let $new_other = |value| { same_type(&value, &a); show(value); };\n$it($number);",
    "let $new_other = Some(loud($int));\napply((), |_| { match $it { Some(held) => drop(held), _ => {} }; });\nlog(\"after\");",
    "hold();\nrelease();",
    "notify();",
    "show(at_line($int)\n.min($int));",
    "show($bool\n|| from_line(flag));",
    "$a_int = $int;",
    "$a_int $operator= $int;",
    "show($int);",
    "show($bool);",
    "show(width(&$a_int));",
    "drop($moved_loud);",
    "$a_list.push($int);",
    "if $a_list.len() > 1 { $same.truncate(1); }\nshow(&$same);",
    "if !$a_list.is_empty() { for item in &$same { show(item); } }",
    "if $a_odd.len() > 1 { $same.truncate(1); }\nshow($same);",
    "show($a_odd + 0);",
    "show(!($a_odd | 0));",
    "show(if $a_odd $comparison Odd(2) { $same } else { Odd(2) });",
    "show($a_odd.max(Odd(3)));",
    "Some([a, b]).filter(|_| flag).unwrap_or($a_array).reverse();\nshow($same);",
    "show(loud($int).min(loud($int)));",
    "show(match $bool && loud($int).get() > 1 { true => seen(1), false => seen(2) });",
    "if $bool { return $int; }",
    "if $bool {\n$statements\n}",
    "if $bool {\n$statement\n} else {\n$statement\n}",
    "if let Some(found) = $a_option.or(Some(loud(b).get())) { show(found); } else { log(\"none\"); }",
    "if $a_int > b { $same = b; }",
    "match $int {\n0 => { $statement }\n1 | 2 if $bool => show(loud(1)),\n_ => { $statement }\n}",
    "match (loud(a), loud(b)) {\n(left, right) if flag => log(\"pair\"),\n_ => log(\"pair\"),\n}",
    "for turn in 0..$number % 3 {\nif $bool { continue; }\n$statement\nif $bool { break; }\nshow(turn);\n}",
    "show(loop { count_turn(); if $bool { break a; } break $number; });",
    "{\nuse crate::logging::lookalikes::*;\nshow(match a as u8 { nothing => a as u8 * ONE, _ => b as u8 | ZERO });\n}",
    "{\nmacro_rules! bump { () => { a = a ^ 1 } }\nif $bool { bump!(); }\n}",
];

/// A case that has one of these needs a plain build for many of its mutants, so they are rare.
pub const RARE_STATEMENTS: &[&str] = &["{
fn halve(n: u32) -> u32 {\ndescend();\nif n == 0 { 0 } else if n % 2 == 0 { halve(n / 2) } else { halve(n - 1) }\n}
show(halve(11_000));\n}"];

pub const INT_LEAVES: &[&str] = &["$a_int", "$a_int", "$a_int", "$number", "$a_loud.get()", "*$a_wrapped"];

pub const INTS: &[&str] = &[
    "($int $operator $int)",
    "($a_int $operator $number)",
    "(a $operator b $operator $number)",
    "((a & 3) << 2 | b & 3)",
    "((a as u8 as u16) << 8 | b as u8 as u16) as $T",
    "(!$int)",
    "seen($int)",
    "first($int, $int)",
    "twice!($int)",
    "a.min($int)",
    "b.max($int)",
    "loud($int).get()",
    "$a_option.unwrap_or($int)",
    "$a_array[$number % 2]",
    "($a_list.len() as $T)",
    "(a * Tagged(1u16).unit() as $T)",
    "(if $bool { $int } else { $int })",
    "(if a $comparison b { a } else { b })",
    "(match $int { 0 => $number, 3 => $int, _ => $number })",
    "(match $a_option { Some(found) if found > 1 => found, Some(_) => $number, _ => b })",
    "({ let kept = loud($int); loud(kept.get()).get() })",
    "apply($int, |value| value $operator $int)",
    "$a_list.iter().cloned().max().unwrap_or($int)",
    "block_on(async { $int })",
];

pub const BOOL_LEAVES: &[&str] = &["flag", "$a_bool", "$a_int $comparison $number", "a $comparison b"];

pub const BOOLS: &[&str] = &[
    "($int) $comparison $int",
    "($int) $comparison $int",
    "($bool && $bool)",
    "($bool || $bool)",
    "!($bool)",
    "seen($bool)",
    "loud($bool).get()",
    "(a > 1 && a > 2)",
    "$a_option.is_some()",
    "$a_list.iter().any(|item| *item > 1)",
    "$a_cell.borrow().is_empty()",
    "$a_odd.is_empty()",
    "loud(a) $comparison loud(b)",
    "matches!($int, 1 | 2)",
];
