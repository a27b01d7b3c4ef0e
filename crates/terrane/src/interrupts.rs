//! One interrupt stops gracefully and saves. A second stops at once, and leaves it to the journal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static LAST_WORDS: OnceLock<Box<dyn Fn() -> String + Send + Sync>> = OnceLock::new();

/// For a command that keeps no journal and cleans up after one interrupt: what a second one says.
pub fn before_exit(say: impl Fn() -> String + Send + Sync + 'static) {
    LAST_WORDS.get_or_init(|| Box::new(say));
}

/// Until this is called an interrupt simply ends the process, which suits a command that holds nothing.
pub fn catch(stop: &Arc<AtomicBool>) {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
        let stop = stop.clone();
        std::thread::spawn(move || {
            for _ in signals.forever() {
                if stop.swap(true, Ordering::Relaxed) {
                    let words = LAST_WORDS.get().map_or_else(|| "The next run recovers what was done.\n".into(), |say| say());
                    eprint!("\nTwo interrupts received. Exiting at once.\n{words}");
                    std::process::exit(1);
                }
                // The clean-up needs the providers, so nothing else may be stopped.
                if LAST_WORDS.get().is_some() {
                    eprintln!("\nInterrupt received. Finishing this run and cleaning up; interrupt again to exit at once.");
                    continue;
                }
                eprintln!("\nInterrupt received. Waiting for what is under way; interrupt again to exit at once.");
                crate::plugins::stop_all();
            }
        });
    });
}
