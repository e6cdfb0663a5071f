//! Copies and fills. They make nothing, but they are work and they use memory, as launches do.

use super::familiar::{self, COPIES};
use crate::guest::clock;
use crate::intercept::{Any, Call, Handle, Status, hooks};
use crate::recorder::{InHook, Recorder};
use crate::session;

/// The sizes of `CUDA_MEMCPY2D`, and of `CUDA_MEMCPY3D` and its kin.
const FLAT_BYTES: usize = 128;
const CUBIC_BYTES: usize = 200;

hooks! {
    fn cuMemcpy | cuMemcpy_ptds | cuMemcpyDtoH_v2 | cuMemcpyDtoH_v2_ptds | cuMemcpyDtoD_v2 | cuMemcpyDtoD_v2_ptds(
        target: Handle, source: Handle, bytes: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, source);
    fn cuMemcpyAsync | cuMemcpyAsync_ptsz | cuMemcpyDtoHAsync_v2 | cuMemcpyDtoHAsync_v2_ptsz | cuMemcpyDtoDAsync_v2
        | cuMemcpyDtoDAsync_v2_ptsz(
        target: Handle, source: Handle, bytes: Any, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, source);
    fn cuMemcpyPeer | cuMemcpyPeer_ptds(
        target: Handle, its_context: Any, source: Handle, context: Any, bytes: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, source);
    fn cuMemcpyPeerAsync | cuMemcpyPeerAsync_ptsz(
        target: Handle, its_context: Any, source: Handle, context: Any, bytes: Any, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, source);

    fn cuMemcpyHtoD_v2 | cuMemcpyHtoD_v2_ptds(
        target: Handle, source: usize, bytes: usize,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| upload(call, target, source, bytes);
    fn cuMemcpyHtoDAsync_v2 | cuMemcpyHtoDAsync_v2_ptsz(
        target: Handle, source: usize, bytes: usize, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| upload(call, target, source, bytes);

    fn cuMemcpy2D_v2 | cuMemcpy2D_v2_ptds | cuMemcpy2DUnaligned_v2 | cuMemcpy2DUnaligned_v2_ptds(
        copy: usize,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[copy], FLAT_BYTES);
    fn cuMemcpy2DAsync_v2 | cuMemcpy2DAsync_v2_ptsz(
        copy: usize, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[copy], FLAT_BYTES);
    fn cuMemcpy3D_v2 | cuMemcpy3D_v2_ptds | cuMemcpy3DPeer | cuMemcpy3DPeer_ptds(
        copy: usize,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[copy], CUBIC_BYTES);
    fn cuMemcpy3DAsync_v2 | cuMemcpy3DAsync_v2_ptsz | cuMemcpy3DPeerAsync | cuMemcpy3DPeerAsync_ptsz(
        copy: usize, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[copy], CUBIC_BYTES);
    fn cuMemcpyBatchAsync | cuMemcpyBatchAsync_ptsz(
        targets: usize, sources: usize, sizes: Any, count: usize, options: Any, indexes: Any, kinds: Any, failed: Any, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[targets, sources], count.saturating_mul(8));
    fn cuMemcpyBatchAsync_v2 | cuMemcpyBatchAsync_v2_ptsz(
        targets: usize, sources: usize, sizes: Any, count: usize, options: Any, indexes: Any, kinds: Any, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| described(call, &[targets, sources], count.saturating_mul(8));

    fn cuMemsetD8_v2 | cuMemsetD8_v2_ptds | cuMemsetD32_v2 | cuMemsetD32_v2_ptds(
        target: Handle, value: Any, count: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, 0);
    fn cuMemsetD8Async | cuMemsetD8Async_ptsz | cuMemsetD32Async | cuMemsetD32Async_ptsz(
        target: Handle, value: Any, count: Any, stream: Any,
    ) -> Status, unless (familiar::passes_as_work(COPIES)) = |call| between(call, target, 0);
}

fn between(call: Call<Status>, target: Handle, source: Handle) -> Status {
    forward(call, &|recorder| recorder.ledger.survivors.note_addresses(&[target, source]))
}

fn upload(call: Call<Status>, target: Handle, source: usize, bytes: usize) -> Status {
    forward(call, &|recorder| {
        recorder.ledger.survivors.note_addresses(&[target]);
        recorder.note_upload(source, bytes);
    })
}

/// The addresses are among so many bytes from each of these starts.
fn described(call: Call<Status>, starts: &[usize], bytes: usize) -> Status {
    forward(call, &|recorder| starts.iter().for_each(|&start| recorder.note_words_at(start, bytes)))
}

fn forward(call: Call<Status>, note_use: &dyn Fn(&mut Recorder)) -> Status {
    if let Some(in_hook) = InHook::enter_unchecked() {
        let now = clock::rough_seconds();
        in_hook.count_work(now);
        familiar::admit(COPIES, now);
        in_hook.record_use(|recorder| {
            note_use(recorder);
            Ok(())
        });
        // A loop may do nothing but copy, and still leak on the host.
        if session::current().is_some_and(|session| session.budgets.is_sample_due(now)) {
            InHook::catch_up();
        }
    }
    (call.forward)()
}
