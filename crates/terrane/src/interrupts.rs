//! One interrupt stops gracefully and saves. A second stops at once, and leaves it to the journal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Until this is called an interrupt simply ends the process, which suits a command that holds nothing.
pub fn catch(stop: &Arc<AtomicBool>) {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
        let stop = stop.clone();
        std::thread::spawn(move || {
            for _ in signals.forever() {
                if stop.swap(true, Ordering::Relaxed) {
                    eprintln!("\nTwo interrupts received. Exiting at once; the next run recovers what was done.");
                    std::process::exit(1);
                }
                eprintln!("\nInterrupt received. Waiting for what is under way; interrupt again to exit at once.");
            }
        });
    });
}
