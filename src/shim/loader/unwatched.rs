//! The functions that pass through unrecorded. They are often looked up before there is a record to say so.

use crate::guest::ProcessLock;

static FUNCTIONS: ProcessLock<Vec<String>> = ProcessLock::new(Vec::new());

pub(super) fn note(function: &str) {
    let mut functions = FUNCTIONS.lock();
    if !functions.iter().any(|known| known == function) {
        functions.push(function.into());
    }
}

pub fn all() -> Vec<String> {
    FUNCTIONS.lock().clone()
}
