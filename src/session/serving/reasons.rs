//! Finds the reasons for the payments that are not allowed, on threads of their own, so that no other request waits.

use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex};

use super::desk::Job;
use super::{Answer, Reply};
use crate::graph::Node;
use crate::investigate::Investigation;

pub struct Unexplained {
    pub investigation: Investigation,
    pub node: Node,
    pub waiting: Explained,
}

pub struct Explained {
    pub answer: Answer,
    pub is_dry: bool,
    pub reply: Reply<Answer>,
}

/// The threads end when the sender is dropped.
pub fn start(desk: SyncSender<Job>, tell: fn(&str)) -> Sender<Unexplained> {
    let (sender, queue) = mpsc::channel::<Unexplained>();
    let queue = Arc::new(Mutex::new(queue));
    for _ in 0..rayon::current_num_threads().div_ceil(2) {
        let (queue, desk) = (queue.clone(), desk.clone());
        std::thread::spawn(move || {
            while let Some(Unexplained { investigation, node, mut waiting }) =
                queue.lock().ok().and_then(|queue| queue.recv().ok())
            {
                // A decision must go out even if it cannot be explained.
                let reasons =
                    investigation.reasons_for(node).inspect_err(|error| tell(&format!("{error:#}")));
                waiting.answer.reasons = Some(reasons.unwrap_or_default());
                let _ = desk.send(Job::Explained(waiting));
            }
        });
    }
    sender
}
