//! Gives each input to the reader named in `KIND`. The readers are private to the gate, so their source is included.
#![no_main]
#![allow(dead_code)]

#[path = "../src/formats/mod.rs"]
mod formats;
#[path = "../src/syntax/mod.rs"]
mod syntax;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let kind = std::env::var("KIND").expect("KIND names a format, such as tap");
    let format = formats::FORMATS.iter().find(|format| format.kind == kind).expect("KIND is known");
    if let Ok(tally) = format.count(bytes, "a.0", 1 << 16) {
        assert!(tally.failed <= tally.executed && tally.executed <= tally.total);
    }
});
