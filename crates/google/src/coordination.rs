//! What keeps the provider's concurrent calls from racing each other.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::iam::Queue;

#[derive(Default)]
pub struct Coordination {
    turns: Keyed<Mutex<()>>,
    /// The changes that wait for each policy, by URL.
    pub policies: Keyed<Queue>,
    /// The emails of the service accounts that this run made, which Google may not see yet.
    pub new_accounts: Mutex<HashSet<String>>,
}

#[derive(Default)]
pub struct Keyed<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T: Default> Keyed<T> {
    pub fn get(&self, key: &str) -> Arc<T> {
        lock(&self.0).entry(key.to_owned()).or_default().clone()
    }
}

impl Coordination {
    /// Runs `work` while no other work with this key runs: for reading, changing and writing an
    /// object that several resources share. The key is usually its URL.
    pub fn in_turn<T>(&self, key: &str, work: impl FnOnce() -> T) -> T {
        let turn = self.turns.get(key);
        let _held = lock(&turn);
        work()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
