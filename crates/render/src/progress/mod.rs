//! What is under way, told as it happens.

mod text;
pub(crate) mod words;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use terrane_address::{Mode, ObjectAddress};
use terrane_plan::{Activity, Event, Goal};

use crate::stream;
use crate::style::{Ink, Style};
use crate::tally::Tally;

const REMINDER_INTERVAL: Duration = Duration::from_secs(10);

/// Turns events into lines. Each method returns whole lines, or nothing.
pub struct Progress {
    view: View,
    running: BTreeMap<ObjectAddress, Running>,
    tally: Tally,
}

enum View {
    Text(Style),
    Json,
}

struct Running {
    activity: Activity,
    id: Option<(String, String)>,
    started: SystemTime,
    reminded: SystemTime,
}

impl Progress {
    pub fn new(style: Style) -> Self {
        Self::with_view(View::Text(style))
    }

    /// For `-json`.
    pub fn json() -> Self {
        Self::with_view(View::Json)
    }

    fn with_view(view: View) -> Self {
        Self { view, running: BTreeMap::new(), tally: Tally::default() }
    }

    pub fn event(&mut self, event: Event, now: SystemTime) -> String {
        match event {
            Event::Started { address, activity, id } if words::of(activity).is_some() => {
                let id = id.map(|(name, text)| (name.to_owned(), text.to_owned()));
                let running = Running { activity, id, started: now, reminded: now };
                self.running.insert(address.clone(), running);
            }
            Event::Finished { address, activity, .. } => {
                self.running.remove(address);
                self.count(address, activity);
            }
            Event::Failed { address, .. } => drop(self.running.remove(address)),
            _ => {}
        }
        match self.view {
            View::Text(style) => text::event(event, style),
            View::Json => stream::hooks::event(event, now),
        }
    }

    fn count(&mut self, address: &ObjectAddress, activity: Activity) {
        match activity {
            _ if address.instance.resource.mode != Mode::Managed => {}
            Activity::Create => self.tally.add += 1,
            Activity::Update => self.tally.change += 1,
            Activity::Delete => self.tally.remove += 1,
            Activity::Adopt => self.tally.import += 1,
            _ => {}
        }
    }

    /// A line for each action that has gone ten seconds without one. Call it about once a second.
    pub fn tick(&mut self, now: SystemTime) -> String {
        let mut out = String::new();
        for (address, running) in &mut self.running {
            let intervals = |time: SystemTime| {
                let elapsed = time.duration_since(running.started).unwrap_or_default();
                elapsed.as_secs() / REMINDER_INTERVAL.as_secs()
            };
            if intervals(now) <= intervals(running.reminded) {
                continue;
            }
            let seconds = intervals(now) * REMINDER_INTERVAL.as_secs();
            running.reminded = now;
            out += &match self.view {
                View::Text(style) => text::reminder(address, running, seconds, style),
                View::Json => stream::hooks::reminder(address, running.activity, seconds, now),
            };
        }
        out
    }

    /// "Apply complete!" or "Destroy complete!", with the count of what finished.
    pub fn summary(&self, goal: Goal, now: SystemTime) -> String {
        match self.view {
            View::Text(style) => {
                format!("\n{}\n", style.paint(Ink::BoldGreen, self.tally.applied(goal)))
            }
            View::Json => stream::applied(self.tally, goal, now),
        }
    }
}
