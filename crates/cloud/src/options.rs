use std::time::SystemTime;

/// What a cloud takes from its surroundings.
pub struct Options {
    /// The time of a request, read once for each.
    pub clock: Box<dyn Fn() -> SystemTime + Send>,
    /// The source of object ids, etags and operation names. It must not repeat itself within the
    /// life of a store.
    pub ids: Box<dyn FnMut() -> u64 + Send>,
    /// The poll at which an operation first reports that it is done. With 0 it is done in the
    /// reply that starts it. The change itself always takes effect at once.
    pub operation_polls: u32,
    /// Whether a look-up of a project, or of its billing info, brings the project into being as
    /// any other request that names it does. Otherwise an unknown project gives Google's 403.
    pub projects_spring_on_look_up: bool,
}

impl Default for Options {
    /// The system clock, random ids, and operations that are done at once.
    fn default() -> Self {
        let mut random = fastrand::Rng::new();
        Self {
            clock: Box::new(SystemTime::now),
            ids: Box::new(move || random.u64(..)),
            operation_polls: 0,
            projects_spring_on_look_up: true,
        }
    }
}
