//! What holds its objects has a limit, such as a `deque` with a `maxlen`, and the device has room for that many.

use crate::judge::{Reason, Run, Subject, Suspect};

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    let Subject { tally, holder: Some(holder), capacity: Some(capacity), .. } = suspect.subject else { return false };
    let Some(limit) = holder.limit() else { return false };
    let bytes_when_full = (tally.peak.bytes / tally.peak.count.max(1)).saturating_mul(limit);
    !run.ran_out() && !suspect.lengthens && tally.peak.count <= limit && bytes_when_full <= capacity
}
