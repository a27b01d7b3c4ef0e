//! Ephemeral resources: opened anew in each phase, renewed while in use, and closed after their
//! last user. Nothing of them reaches the plan or the state.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use terrane_address::ResourceInstance;
use terrane_config::graph::NodeId;
use terrane_hcl::Diagnostic;
use terrane_plan::Activity;
use terrane_provider::{Answer, Call, Lease, Problem, Session, check_plan};
use terrane_value::{Marks, Value};

use crate::driver::Driver;
use crate::frame::Place;
use crate::lock;
use crate::resource::Prepared;
use crate::run::{Outcome, Run, for_all};

/// A provider that keeps asking for a renewal at once does not make us spin.
const SHORTEST_LEASE: Duration = Duration::from_millis(100);

/// The open instances, by node.
#[derive(Default)]
pub struct Leases(Mutex<HashMap<NodeId, Vec<Open>>>);

struct Open {
    address: ResourceInstance,
    session: Arc<dyn Session>,
    lease: Lease,
    /// Dropping the sender ends the renewals. The thread gives the last lease.
    renewer: Option<(Sender<()>, JoinHandle<Answer<Lease>>)>,
}

impl Run<'_> {
    /// While the configuration is not known, the instance stays shut and its value unknown.
    pub fn open_ephemeral(
        &self,
        prepared: &Prepared<'_>,
        driver: &Driver<'_>,
        place: Place<'_>,
    ) -> Outcome {
        let (scope, address) = (&prepared.scope(self, place), &place.address(prepared.block));
        prepared.between_conditions(scope, place, || {
            let config = prepared.configuration(scope, address)?;
            if !config.is_wholly_known() {
                place.set(
                    Value::unknown(driver.schema.block.ty().clone()).with_marks(Marks::EPHEMERAL),
                );
                return Ok(None);
            }
            let open = || self.open(prepared.node, driver, address, &config);
            let value = self.observe(&address.current(), Activity::Open, None, open, |_| None)?;
            Ok(Some(driver.marked_like(&value, &config).with_marks(Marks::EPHEMERAL)))
        })
    }

    fn open(
        &self,
        node: NodeId,
        driver: &Driver<'_>,
        address: &ResourceInstance,
        marked: &Value,
    ) -> Outcome<Value> {
        let (session, config) = (driver.session()?.clone(), &marked.unmarked_deep());
        let opened = session.open(Call { address, meta: None }, config);
        let (value, lease) = driver.accept(driver.redacted(opened, marked), address)?;
        let mut open = Open { address: address.clone(), session, lease, renewer: None };
        let renewing = open.keep_alive();
        lock(&self.leases.0).entry(node).or_default().push(open);
        renewing.map_err(|error| {
            Diagnostic::error("Cannot renew ephemeral resource", format!("{address}: {error}."))
        })?;
        driver.conforming(&value, address)?;
        let mut complaints = check_plan(&driver.schema.block, &driver.null(), config, &value);
        complaints.extend((!value.is_wholly_known()).then(|| "the result is not known".into()));
        if !complaints.is_empty() {
            return Err(driver.bug(
                "Provider produced invalid ephemeral resource instance",
                address,
                &complaints,
            ));
        }
        Ok(value)
    }

    /// Closes whatever instances of a node are open.
    pub fn close_ephemeral(&self, node: NodeId) -> Outcome {
        let instances = lock(&self.leases.0).remove(&node);
        for_all(instances.into_iter().flatten(), |open| {
            let address = open.address.current();
            let close = || self.settle(self.engine.prepared(node)?.pin(open.close(), &address));
            self.observe(&address, Activity::Close, None, close, |()| None)
        })
    }
}

impl Open {
    fn keep_alive(&mut self) -> std::io::Result<()> {
        if self.lease.renew_at.is_none() {
            return Ok(());
        }
        let (address, session, mut lease) =
            (self.address.clone(), self.session.clone(), self.lease.clone());
        let (in_use, done) = mpsc::channel();
        let renew = move || {
            let mut problems = Vec::new();
            while let Some(due) = lease.renew_at {
                let wait = due.duration_since(SystemTime::now()).unwrap_or_default();
                if done.recv_timeout(wait.max(SHORTEST_LEASE)) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                let answer = session.renew(Call { address: &address, meta: None }, &lease);
                problems.extend(answer.problems);
                match answer.value {
                    Some(renewed) if !problems.iter().any(Problem::is_error) => lease = renewed,
                    _ => break,
                }
            }
            Answer { value: Some(lease), problems }
        };
        self.renewer = Some((in_use, thread::Builder::new().spawn(renew)?));
        Ok(())
    }

    fn close(self) -> Vec<Problem> {
        let renewed = self.renewer.and_then(|(in_use, thread)| {
            drop(in_use);
            thread.join().ok()
        });
        let Answer { value, mut problems } =
            renewed.unwrap_or(Answer { value: None, problems: Vec::new() });
        let call = Call { address: &self.address, meta: None };
        problems.extend(self.session.close(call, &value.unwrap_or(self.lease)));
        problems
    }
}

/// Steps to add to a walk, each as the step that it follows and its own needs. For each of the
/// `sources` and each step downstream of one there is a step that runs once that step and
/// everything downstream of it are done. This mirror image keeps the edges linear in number.
pub fn afterwards(needs: &[&[usize]], sources: &[usize]) -> Vec<(usize, Vec<usize>)> {
    if sources.is_empty() {
        return Vec::new();
    }
    let dependants = crate::walk::dependants(needs);
    let mut steps: Vec<(usize, Vec<usize>)> =
        sources.iter().map(|&step| (step, vec![step])).collect();
    let mut positions: HashMap<usize, usize> = sources.iter().copied().zip(0..).collect();
    let mut next = 0;
    while let Some(&(step, _)) = steps.get(next) {
        for &dependant in &dependants[step] {
            let position = *positions.entry(dependant).or_insert_with(|| {
                steps.push((dependant, vec![dependant]));
                steps.len() - 1
            });
            steps[next].1.push(needs.len() + position);
        }
        next += 1;
    }
    steps
}
