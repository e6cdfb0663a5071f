//! Copies and fills. They make nothing, but they show that the program is at work, as launches do.

use super::familiar::{self, COPIES};
use crate::guest::clock;
use crate::intercept::{Any, Call, Status, hooks};
use crate::recorder::InHook;
use crate::session;

hooks! {
    fn cuMemcpy | cuMemcpy_ptds | cuMemcpyHtoD_v2 | cuMemcpyHtoD_v2_ptds | cuMemcpyDtoH_v2 | cuMemcpyDtoH_v2_ptds
        | cuMemcpyDtoD_v2 | cuMemcpyDtoD_v2_ptds | cuMemsetD8_v2 | cuMemsetD8_v2_ptds | cuMemsetD32_v2
        | cuMemsetD32_v2_ptds(target: Any, source: Any, size: Any) -> Status, unless (familiar::passes(COPIES)) = |call| forward(call);
    fn cuMemcpyAsync | cuMemcpyAsync_ptsz | cuMemcpyHtoDAsync_v2 | cuMemcpyHtoDAsync_v2_ptsz | cuMemcpyDtoHAsync_v2
        | cuMemcpyDtoHAsync_v2_ptsz | cuMemcpyDtoDAsync_v2 | cuMemcpyDtoDAsync_v2_ptsz | cuMemsetD8Async
        | cuMemsetD8Async_ptsz | cuMemsetD32Async | cuMemsetD32Async_ptsz(
        target: Any, source: Any, size: Any, stream: Any,
    ) -> Status, unless (familiar::passes(COPIES)) = |call| forward(call);
}

fn forward(call: Call<Status>) -> Status {
    if let Some(in_hook) = InHook::enter_unchecked() {
        let now = clock::rough_seconds();
        in_hook.count_work(familiar::take_launches(COPIES), now);
        familiar::admit_late(COPIES, now);
        // A loop may do nothing but copy, and still leak on the host.
        if session::current().is_some_and(|session| session.budgets.is_sample_due(now)) {
            InHook::catch_up();
        }
    }
    (call.forward)()
}
