//! Changes to a policy. Those that wait for the same policy go to Google as one write.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::Policy;
use super::parent::Target;
use crate::coordination::lock;
use crate::error::Result;

const CONFLICT_PATIENCE: Duration = Duration::from_secs(30);
/// How long the first change waits for others that the engine starts beside it.
const GATHERING: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Queue {
    waiting: Mutex<Vec<Arc<Change>>>,
    turn: Mutex<()>,
}

struct Change {
    edit: Box<dyn Fn(&mut Policy) + Send + Sync>,
    /// The policy that a merged write left.
    written: OnceLock<Arc<Policy>>,
}

impl Target<'_> {
    /// Reads, changes and writes the policy, and gives it as it then is.
    pub fn modify(
        &self,
        edit: impl Fn(&mut Policy) + Send + Sync + 'static,
    ) -> Result<Arc<Policy>> {
        let client = &self.context.client;
        let queue = client.coordination.policies.get(&self.url);
        let own = Arc::new(Change { edit: Box::new(edit), written: OnceLock::new() });
        // In a rehearsal each grant is its own request, so that the cloud knows its origin.
        if client.transport.is_remote() {
            lock(&queue.waiting).push(own.clone());
        }
        let _turn = lock(&queue.turn);
        if lock(&queue.waiting).iter().any(|change| Arc::ptr_eq(change, &own)) {
            client.transport.pause(GATHERING);
            let merged = std::mem::take(&mut *lock(&queue.waiting));
            match self.write(&merged) {
                Ok(policy) => {
                    for change in merged {
                        change.written.get_or_init(|| policy.clone());
                    }
                }
                Err(error) if merged.len() == 1 => return Err(error),
                // Each tries alone, so that only the one at fault fails.
                Err(_) => {}
            }
        }
        own.written.get().cloned().map_or_else(|| self.write(std::slice::from_ref(&own)), Ok)
    }

    /// Starts again if someone else wrote between the read and the write.
    fn write(&self, changes: &[Arc<Change>]) -> Result<Arc<Policy>> {
        let mut back_off =
            self.context.client.back_off(Duration::from_millis(100), CONFLICT_PATIENCE);
        loop {
            let mut policy = self.get()?;
            changes.iter().for_each(|change| (change.edit)(&mut policy));
            match self.set(&policy) {
                Err(error) if error.is_stale() && back_off.pause() => {}
                written => return written.map(Arc::new),
            }
        }
    }
}
