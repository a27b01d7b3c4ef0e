//! The ready queue: runs each step of a graph once the steps it needs have succeeded.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::lock;

/// The cause has been reported. Whatever needs this step is skipped.
pub struct Failed;

pub struct Walk<'a, J> {
    /// By step. There is no cycle.
    pub needs: &'a [&'a [usize]],
    pub parallelism: usize,
    pub stop: &'a AtomicBool,
    /// Begins a step. It ends when the jobs that this returns have ended.
    pub start: &'a (dyn Fn(usize) -> Result<Vec<J>, Failed> + Sync),
    pub work: &'a (dyn Fn(J) -> Result<(), Failed> + Sync),
}

struct Board<J> {
    ready: VecDeque<(usize, Option<J>)>,
    /// By step: unmet needs until it starts, then unfinished jobs.
    outstanding: Vec<usize>,
    failed: Vec<bool>,
    workers: usize,
    idle: usize,
}

struct Shared<'a, J> {
    walk: Walk<'a, J>,
    dependants: Vec<Vec<usize>>,
    board: Mutex<Board<J>>,
    changed: Condvar,
}

/// By step, the steps that need it.
pub fn dependants(needs: &[&[usize]]) -> Vec<Vec<usize>> {
    let mut dependants = vec![Vec::new(); needs.len()];
    for (step, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|&need| dependants[need].push(step));
    }
    dependants
}

impl<J: Send> Walk<'_, J> {
    pub fn run(self) {
        let dependants = dependants(self.needs);
        let outstanding: Vec<usize> = self.needs.iter().map(|needs| needs.len()).collect();
        let ready = (0..outstanding.len())
            .filter(|&step| outstanding[step] == 0)
            .map(|step| (step, None))
            .collect();
        let board = Board {
            ready,
            failed: vec![false; outstanding.len()],
            outstanding,
            workers: 1,
            idle: 0,
        };
        let shared =
            Shared { walk: self, dependants, board: Mutex::new(board), changed: Condvar::new() };
        thread::scope(|scope| shared.serve(scope));
    }
}

impl<J: Send> Shared<'_, J> {
    fn serve<'s>(&'s self, scope: &'s thread::Scope<'s, '_>) {
        let mut board = lock(&self.board);
        loop {
            if self.walk.stop.load(Ordering::Relaxed) {
                board.ready.clear();
            }
            let Some((step, job)) = board.ready.pop_front() else {
                board.idle += 1;
                if board.idle < board.workers {
                    board = self.changed.wait(board).unwrap_or_else(PoisonError::into_inner);
                }
                if board.idle == board.workers && board.ready.is_empty() {
                    return self.changed.notify_all();
                }
                board.idle -= 1;
                continue;
            };
            if !board.ready.is_empty() {
                self.call_for_help(&mut board, scope);
            }
            drop(board);
            let starting = job.is_none();
            let outcome = match job {
                Some(job) => (self.walk.work)(job).map(|()| Vec::new()),
                None => (self.walk.start)(step),
            };
            board = lock(&self.board);
            board.failed[step] |= outcome.is_err();
            let jobs = outcome.unwrap_or_default();
            board.outstanding[step] =
                if starting { jobs.len() } else { board.outstanding[step] - 1 };
            board.ready.extend(jobs.into_iter().map(|job| (step, Some(job))));
            if board.outstanding[step] == 0 && !board.failed[step] {
                for &dependant in &self.dependants[step] {
                    board.outstanding[dependant] -= 1;
                    if board.outstanding[dependant] == 0 {
                        board.ready.push_back((dependant, None));
                    }
                }
            }
        }
    }

    /// Wakes or starts one worker, which calls the next if there is still more to do.
    fn call_for_help<'s>(&'s self, board: &mut Board<J>, scope: &'s thread::Scope<'s, '_>) {
        if board.idle > 0 {
            self.changed.notify_one();
        } else if board.workers < self.walk.parallelism {
            let builder = thread::Builder::new().stack_size(terrane_hcl::STACK_SIZE);
            // Without a new thread the work is only slower.
            board.workers +=
                usize::from(builder.spawn_scoped(scope, move || self.serve(scope)).is_ok());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_failed_job_spares_its_siblings_and_skips_dependants() {
        let done = Mutex::new(Vec::new());
        Walk {
            needs: &[&[], &[0], &[1], &[0]],
            parallelism: 4,
            stop: &AtomicBool::new(false),
            start: &|step| Ok(vec![step * 10, step * 10 + 1]),
            work: &|job| {
                lock(&done).push(job);
                if job == 10 { Err(Failed) } else { Ok(()) }
            },
        }
        .run();
        let mut done = done.into_inner().unwrap();
        done[..2].sort_unstable();
        done[2..].sort_unstable();
        assert_eq!(done, [0, 1, 10, 11, 30, 31]);
    }

    #[test]
    fn as_many_jobs_overlap_as_the_parallelism_allows() {
        let (together, threads) = (Barrier::new(3), Mutex::new(std::collections::HashSet::new()));
        Walk {
            needs: &[&[]],
            parallelism: 3,
            stop: &AtomicBool::new(false),
            start: &|_| Ok(vec![(); 9]),
            work: &|()| {
                together.wait();
                lock(&threads).insert(thread::current().id());
                Ok(())
            },
        }
        .run();
        assert_eq!(lock(&threads).len(), 3);
    }
}
