//! HCL's native syntax, and the formatter.
#![no_main]

use terrane_fuzz::parse;
use terrane_hcl::{format, parse_file};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (_, valid) = parse(text, parse_file);
    if valid {
        let formatted = format(text);
        assert!(parse(&formatted, parse_file).1, "formatting broke the file:\n{formatted}");
    }
});
