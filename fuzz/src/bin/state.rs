//! State files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok((state, revision)) = terrane_state::State::decode(bytes) {
        terrane_fuzz::store(&state, &revision);
    }
});
