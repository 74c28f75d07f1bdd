//! Edits that look like no-ops, but that some input, profile or caller exposes.

use super::check;
use crate::prove::Depth;

#[test]
fn values() {
    let cases = r#"
        fn control(a: u8) -> u8 { a «*→/» 1 } // identity
        fn overflow(a: u8) -> u8 { a «+→-» 128 } // differs
        fn only_overflow(a: u8, b: u8) { let _ = a «+→*» b; } // differs
        fn unchecked(a: u8) -> bool { let b = a + 200; b «>→>=» 55 } // differs
        fn only_in_debug(a: u8, b: u8) -> bool { debug_assert!(a != b); a «>→>=» b } // differs
        fn float(a: f64) -> f64 { a «+→-» 0.0 } // differs
        fn float_tie(a: f32, b: f32) -> f32 { if a «>→>=» b { a } else { b } } // differs
        fn overlap(a: u8, b: u8) -> u8 { (a & 0xf8) «|→^» (b & 0x0f) } // differs
        fn signed(a: i8, b: i8) -> i16 { i16::from(a) << 8 «|→^» i16::from(b) } // differs
        fn regrouped(a: u8, b: u8) -> u8 { (a & 1) «|→^» (b & 2) ^ (a & 1) } // differs
        fn as_long(s: &str) -> bool { s.eq_ignore_ascii_case("ab") «|→^» s.eq_ignore_ascii_case("AB") } // differs
        fn escaped(s: &str) -> bool { (s == "\u{e9}\n") «|→^» s.eq_ignore_ascii_case("é\x0a") } // differs
        fn addresses<'a>(a: &'a u8, b: &'a u8) -> &'a u8 { if a «>→>=» b { a } else { b } } // differs
        fn generic<T: Ord + Copy>(a: T, b: T) -> T { if a «>→>=» b { a } else { b } } // differs
        fn way_round(a: u8, b: u8) -> bool { (a != b || a == 0) && a «>→>=» b } // differs
        fn promoted() -> &'static u8 { &«1→2» } // differs
        fn text(a: bool) -> &'static str { if «a→true» { "a // x" } else { "a // y" } } // differs
        fn letter(a: bool) -> [char; 3] { if «a→true» { ['"', 'a', '"'] } else { ['"', 'b', '"'] } } // differs
        static A: u8 = 1; static B: u8 = 1;
        fn statics(a: bool) -> &'static u8 { if «a→true» { &A } else { &B } } // differs
        fn message(v: &[u8], a: bool) -> u8 { if v.len() > 0 { return 0 } if «a→true» { v[1] } else { v[2] } } // differs
        fn inner() -> u8 { const K: u8 = «1→2»; K } // differs
        fn length() -> usize { [0u8; 1 «+→*» 1].len() } // differs
        union U { a: u8, b: u8 }
        fn union(mut u: U) -> u8 { u.b = 1; «u.a = 2;→» unsafe { u.b } } // differs
        fn array(i: usize, j: usize) -> u8 { let mut a = [0; 4]; a[j & 3] = 1; «a[i & 3] = 2;→» a[j & 3] } // differs
    "#;
    check(cases, Depth::Full);
}

#[test]
fn memory() {
    let cases = r#"
        use std::cell::Cell;
        fn control(a: &u8, b: u8) -> bool { *a != b && *a «>→>=» b } // guard
        fn assigned(mut a: u8, b: u8) -> bool { if a == b { return false } a /= 2; a «>→>=» b } // differs
        fn lent(mut a: u8, b: u8) -> bool { if a == b { return false } note(&mut a); a «>→>=» b } // differs
        fn through(mut a: u8, b: u8) -> bool { if a == b { return false } let r = &mut a; *r = b; a «>→>=» b } // differs
        fn kept(b: u8, f: fn(*mut u8), g: fn()) -> bool { let mut a = 0; f(&mut a); a = 1; g(); a «>→>=» 2 } // differs
        fn seen(f: fn(*const u8), g: fn()) { let mut a = 0; f(&a); «a = 1;→» g(); a = 2; } // differs
        fn nested(f: fn(&&u8)) { let mut a = 0; «a = 1;→» let r = &a; f(&r) } // differs
        fn sliced() -> u8 { let mut a = [0; 2]; «a = [1; 2];→» let s: &[u8] = &a; s[0] } // differs
        fn cast() -> u8 { let mut a = 0u8; let p = &mut a as *mut u8 as *const i8; «a = 1;→» unsafe { *p as u8 } } // differs
        fn either(c: bool) -> u8 { let (mut a, mut b) = (0, 0); *(if «c→true» { &mut a } else { &mut b }) = 1; a } // differs
        fn twice(f: fn(&u8, &u8), c: bool) { let (a, b) = (0, 0); if «c→true» { f(&a, &a) } else { f(&a, &b) } } // differs
        fn cell(c: &Cell<u8>, b: u8, f: fn()) -> bool { if c.get() == b { return false } f(); c.get() «>→>=» b } // differs
        unsafe fn aliased(p: *mut u8, q: *mut u8) -> bool { if *p == 3 { return false } *q = 3; *p «>→>=» 3 } // differs
        fn stored(a: &mut u8, f: fn()) { «*a = 1;→» f(); *a = 2 } // differs
        fn captured(mut a: u8) -> u8 { «a = 1;→» let f = move || a; f() } // differs
        fn fields(p: (u8, u8), mut a: u8) -> u8 { «a = 1;→» let f = move || p.0 ^ p.1 ^ a; f() } // differs
        struct Counter(Cell<u8>); impl Counter { fn get(&self) -> u8 { self.0.replace(self.0.get() + 1) } }
        fn getter(c: &Counter, n: u8) -> u8 { if c.get() «>→>=» n { c.get() } else { n } } // differs
        struct Tick(u8); impl Tick { fn get(&mut self) -> u8 { self.0 ^= 1; self.0 } }
        fn ticking(mut t: Tick) -> u8 { «t.get();→» t.get() } // differs
        fn cut_less(v: &mut Vec<u8>, n: usize) { if «v.len() > n + 1→true» { v.truncate(n) } } // differs
        fn cut_other(v: &mut Vec<u8>, w: &Vec<u8>) { if «w.len() > 1→true» { v.truncate(1) } } // differs
        fn cut_later(v: &mut Vec<u8>) { let n = v.len(); v.push(1); if «n > 1→true» { v.truncate(1) } } // differs
    "#;
    check(cases, Depth::Full);
}

#[test]
fn drops_and_types() {
    let cases = r#"
        fn control(a: Loud, c: bool) { if «c→true» { drop(a) } else { drop(a) } } // same-outcome
        fn order(a: Option<Loud>, b: Option<Loud>) { match (a, b) { «(Some(_a), Some(_b)) => {}→» _ => {} } } // differs
        fn earlier(a: Loud) { «drop(a);→» note(1) } // differs
        fn moved(a: Loud, c: bool) { if «c→true» { let _b = a; } note(1) } // differs
        fn unwinding(a: Loud, b: Loud, c: bool) -> ! { if «c→true» { let _a = a; panic!() } else { panic!() } } // differs
        fn extended(p: Option<&Loud>) { if p.is_none() { let _s = «p.unwrap_or(&Loud(1))→&Loud(1)»; note(2) } } // differs
        fn capture(a: Loud) -> impl Fn() { move || if false { «note(&a);→» } } // differs
        fn width() -> usize { let f = || { if false { «return 0u8;→» } 7 }; size_of_val(&f()) } // differs
        fn inferred() -> u64 { let mut a = 1; if false { «a = 0u64;→» } (a << 31) as u64 } // differs
        fn hidden() -> impl Sized { if false { «return 0u8;→» } 0 } // differs
        fn instance(c: bool) { if «c→true» { note(0u8) } else { note(0i8) } } // differs
        fn to_float(a: u8, c: bool) -> f32 { if «c→true» { a as f32 } else { a as i8 as f32 } } // differs
        fn closures(c: bool) -> fn() -> u8 { if «c→true» { || 1 } else { || 2 } } // differs
        trait Marked {}
        fn declares() { if false { «note({ impl Marked for u8 {} });→» } } // differs
        macro_rules! mark { () => { impl Marked for i8 {} } }
        fn declares_by_macro() { if false { «note({ mark!(); });→» } } // differs
        async fn cancelled(a: Loud, b: Loud) { if false { «drop(a);→» } std::future::pending::<()>().await } // differs
    "#;
    check(cases, Depth::Full);
}

#[test]
fn loops_and_recursion() {
    let cases = r#"
        fn control(v: &[u8]) { if «v.is_empty()→false» { return } for b in v { note(b) } } // same-outcome
        fn then_more(v: &[u8]) { if «v.is_empty()→false» { return } for b in v { note(b) } note(0) } // differs
        fn other(v: &[u8], w: &[u8]) { if «w.is_empty()→false» { return } for b in v { note(b) } } // differs
        fn inclusive(v: &[u8]) { if «v.is_empty()→false» { return } for i in 0..=v.len() { note(i) } } // differs
        fn split(s: &str) { if «s.is_empty()→false» { return } for part in s.split(',') { note(part) } } // differs
        fn chained(v: &[u8]) { if «v.is_empty()→false» { return } for b in v.iter().chain(&[1]).rev() { note(b) } } // differs
        fn later_turn(mut a: u8, b: u8) { if a != b { for _ in 0..9 { note(a «>→>=» b); a ^= 1 } } } // differs
        fn far_turn() -> u8 { let (mut i, mut t) = (0u8, 0); while i < 200 { if i «>→>=» 150 { t = i } i += 1; note(t) } t } // differs
        fn delayed(n: u8) -> u8 { let (mut a, mut b, mut c, mut d) = (0, 0, 0, 0); for _ in 0..n { d = c; c = b; b = a; a = «1→2» } d } // differs
        fn swapped(n: u8) { let (mut a, mut b) = (0, 0); let mut r: *mut u8 = &mut a; for _ in 0..n { unsafe { «*r = 1;→» } r = &mut b } note(b) } // differs
        fn endless(a: u8) { while «a == 1→false» {} } // differs
        fn endless_later(mut a: u8) { while a != 0 { «a >>= 1;→» } } // differs
        fn recursive(a: u8) -> u8 { if «a == 0→false» { return 0 } recursive(0) } // differs
    "#;
    check(cases, Depth::Full);
}

/// Each edit alone changes the length of the array, and both together do not.
#[test]
fn one_diff_cannot_hide_another() {
    let cases = r#"
        const fn base() -> usize { «1→2» } // differs
        fn length() -> usize { size_of::<[u8; base() * «2→1»]>() } // differs
    "#;
    check(cases, Depth::Full);
}

#[test]
fn checks_at_compile_time() {
    let cases = r#"
        struct Least<const N: usize>; impl<const N: usize> Least<N> { const HOLDS: () = assert!(N >= 1); }
        fn refuse<const N: usize>() { let () = Least::<N>::HOLDS; }
        fn called<const N: usize>() -> u8 { «refuse::<N>();→» 1 } // differs
        fn named<const N: usize>() -> u8 { «Least::<N>::HOLDS;→» 1 } // differs
        fn control(a: u8) -> u8 { a «*→/» 1 } // identity
    "#;
    check(cases, Depth::Full);
}
