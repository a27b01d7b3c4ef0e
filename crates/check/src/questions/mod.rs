//! The questions of `can`, and their replies.

pub mod permission;
pub mod pull;
pub mod reach;
pub mod workloads;

use std::fmt;

use serde::{Serialize, Serializer};
use terrane_access::Answer;
use terrane_access::network::{Port, Topology};

use crate::converge::{Failure, first_paragraph};
use crate::scene::{Scene, place_of_error};
use crate::{Place, Verdict};

const FORMS: &str = "A question is FROM reach TO PORT[/udp], WHO do PERMISSION on RESOURCE, or \
                     NODES pull REPOSITORY.";

/// An error says what is wrong with the question.
pub type Asked = Result<Reply, String>;

#[derive(Clone, Debug)]
pub enum Question {
    Reach { from: String, to: String, port: u16, udp: bool },
    Do { who: String, permission: String, resource: String },
    Pull { nodes: String, repository: String },
}

#[derive(Clone, Debug, Serialize)]
pub struct Reply {
    pub question: String,
    #[serde(rename = "answer", serialize_with = "as_word")]
    pub verdict: Verdict,
    pub steps: Vec<Step>,
    /// For a no, the smallest change that would make it yes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The full names of the machines, subnetworks and networks that a packet passes, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(rename = "answer", serialize_with = "as_word")]
    pub verdict: Verdict,
    pub why: String,
    /// What decided, unless the lack of anything did.
    #[serde(flatten)]
    pub place: Option<Place>,
}

pub fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Yes => "yes",
        Verdict::No => "no",
        Verdict::Unknown => "unknown",
    }
}

fn as_word<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(word(*verdict))
}

impl Question {
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Self, String> {
        Ok(match words.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
            [from, "reach", to, port] => {
                let (number, protocol) = port.split_once('/').unwrap_or((port, "tcp"));
                let port = (number.parse().ok().filter(|_| ["tcp", "udp"].contains(&protocol)))
                    .ok_or(format!("{port:?} is not a port such as 443 or 53/udp."))?;
                Self::Reach { from: from.into(), to: to.into(), port, udp: protocol == "udp" }
            }
            [who, "do", permission, "on", resource] => Self::Do {
                who: who.into(),
                permission: permission.into(),
                resource: resource.into(),
            },
            [nodes, "pull", repository] => {
                Self::Pull { nodes: nodes.into(), repository: repository.into() }
            }
            _ => return Err(FORMS.into()),
        })
    }

    pub(crate) fn answer(&self, scene: &Scene, topology: &Topology) -> Asked {
        let reply = match self {
            Self::Reach { from, to, port, udp } => {
                reach::answer(scene, topology, from, to, Port { number: *port, udp: *udp })
            }
            Self::Do { who, permission, resource } => {
                permission::answer(scene, who, permission, resource)
            }
            Self::Pull { nodes, repository } => pull::answer(scene, topology, nodes, repository),
        };
        Ok(Reply { question: self.to_string(), ..reply? })
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reach { from, to, port, udp } => {
                write!(f, "{from} reach {to} {port}{}", if *udp { "/udp" } else { "" })
            }
            Self::Do { who, permission, resource } => {
                write!(f, "{who} do {permission} on {resource}")
            }
            Self::Pull { nodes, repository } => write!(f, "{nodes} pull {repository}"),
        }
    }
}

impl Reply {
    /// Gives each step its place. One that an assumed object decided is unknown.
    pub(crate) fn of(scene: &Scene, answer: Answer) -> Self {
        let fixes =
            answer.steps.iter().filter(|step| step.verdict == Verdict::No).filter_map(|step| {
                step.fix.clone().or_else(|| {
                    Some(format!(
                        "Change {}.",
                        scene.declared(step.object.as_ref()?, step.element.as_deref())?.address
                    ))
                })
            });
        let fix = fixes.collect::<Vec<_>>().join(" ");
        let step = |step: terrane_access::Step| {
            let is_guess = step.object.as_ref().is_some_and(|object| scene.is_assumed(object));
            Step {
                verdict: if is_guess { Verdict::Unknown } else { step.verdict },
                why: step.why,
                place: step.object.map(|object| scene.source(&object, step.element.as_deref())),
            }
        };
        let reply = Self::with(answer.steps.into_iter().map(step).collect());
        Self { fix: (reply.verdict == Verdict::No && !fix.is_empty()).then_some(fix), ..reply }
    }

    pub(crate) fn unknown(why: &str) -> Self {
        Self::with(vec![Step { verdict: Verdict::Unknown, why: why.into(), place: None }])
    }

    /// For a subject with several parts, such as a cluster's pools: the reply of the one that fares worst.
    pub(crate) fn of_all(replies: Vec<Self>, if_none: &str) -> Self {
        replies
            .into_iter()
            .min_by_key(|reply| reply.verdict)
            .unwrap_or_else(|| Self::unknown(if_none))
    }

    /// For a subject whose parts may fare differently: their common answer, or else unknown.
    pub(crate) fn of_each(mut replies: Vec<Self>, part: &str) -> Option<Self> {
        replies.sort_by_key(|reply| reply.verdict);
        let best = replies.pop()?;
        let Some(mut worst) = replies.into_iter().next().filter(|it| it.verdict != best.verdict)
        else {
            return Some(best);
        };
        let why =
            format!("it depends on the {part}: for another the answer is {}", word(best.verdict));
        worst.steps.push(Step { verdict: Verdict::Unknown, why, place: None });
        Some(Self { verdict: Verdict::Unknown, fix: None, ..worst })
    }

    /// Adds hurdles that must be passed too.
    pub(crate) fn extend(&mut self, more: Self) {
        self.verdict = self.verdict.min(more.verdict);
        self.steps.extend(more.steps);
        self.fix =
            [self.fix.take(), more.fix].into_iter().flatten().reduce(|a, b| format!("{a} {b}"));
    }

    /// Something could turn the answer either way.
    pub(crate) fn doubt(&mut self, why: &str, place: Place) {
        (self.verdict, self.fix) = (Verdict::Unknown, None);
        self.steps.push(Step { verdict: Verdict::Unknown, why: why.into(), place: Some(place) });
    }

    /// Doubts the answer if a placeholder or an assumed policy bears on any of these names.
    pub(crate) fn doubt_guessed<'a>(
        &mut self,
        scene: &Scene,
        names: impl IntoIterator<Item = &'a str>,
    ) {
        if let Some(object) = names.into_iter().find_map(|name| scene.guessed.get(name)) {
            self.doubt("part of this is made up, and could bear on it", scene.source(object, None));
        }
    }

    /// Doubts the answer if the configuration has an unserved type that starts in one of these ways.
    pub(crate) fn doubt_unserved(&mut self, scene: &Scene, starts: &[&str]) {
        if let Some((name, place)) =
            scene.unserved.iter().find(|(name, _)| starts.iter().any(|it| name.starts_with(it)))
        {
            self.doubt(&format!("{name} is not modelled, and could bear on it"), place.clone());
        }
    }

    /// All the steps must hold.
    pub(crate) fn with(steps: Vec<Step>) -> Self {
        let verdict = steps.iter().map(|step| step.verdict).min().unwrap_or(Verdict::Yes);
        Self { question: String::new(), verdict, steps, fix: None, path: Vec::new() }
    }

    /// What a failed apply leaves is not what the configuration describes.
    pub(crate) fn after_failure(scene: &Scene, question: &Question, failure: &Failure) -> Self {
        let error = &failure.error;
        let words = first_paragraph(error);
        let why = format!("the configuration does not apply here. {}. {words}", error.summary);
        let step = Step {
            verdict: Verdict::Unknown,
            why,
            place: Some(place_of_error(scene.config, error)),
        };
        Self { question: question.to_string(), ..Self::with(vec![step]) }
    }
}
