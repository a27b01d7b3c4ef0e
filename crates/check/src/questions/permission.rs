use super::{Asked, Reply, Step};
use crate::Verdict;
use crate::scene::Scene;

pub fn answer(_scene: &Scene, _who: &str, _permission: &str, _resource: &str) -> Asked {
    let why = "this kind of question is not modelled".into();
    Ok(Reply::with(vec![Step { verdict: Verdict::Unknown, why, place: None }]))
}
