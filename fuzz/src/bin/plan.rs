//! Saved plans, with the checksum put right.
#![no_main]

use terrane_plan::SavedPlan;

/// The magic line, the version and the checksum.
const HEADER: usize = b"terrane plan\n".len() + 4 + 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if let Some((header, body)) = bytes.split_at_mut_checked(HEADER) {
        header[HEADER - 4..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    if let Ok(plan) = SavedPlan::decode(&bytes) {
        assert!(SavedPlan::decode(&plan.encode()).is_ok(), "a saved plan is readable");
    }
});
