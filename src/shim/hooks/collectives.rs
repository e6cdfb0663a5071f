//! NCCL's operations, each of which uses a communicator and some buffers.

use super::handles;
use crate::intercept::{Any, Call, Handle, Status, hooks};
use crate::recorder::{InHook, is_watching};

hooks! {
    fn ncclAllReduce | ncclReduceScatter | ncclBroadcast | ncclGather | ncclScatter(
        sent: Handle, received: Handle, count: Any, kind: Any, operation_or_root: Any, comm: Handle, stream: Any,
    ) -> Status, unless (!is_watching()) = |call| operate(call, comm, &[sent, received]);
    fn ncclReduce(
        sent: Handle, received: Handle, count: Any, kind: Any, operation: Any, root: Any, comm: Handle, stream: Any,
    ) -> Status, unless (!is_watching()) = |call| operate(call, comm, &[sent, received]);
    fn ncclAllGather | ncclAlltoAll(
        sent: Handle, received: Handle, count: Any, kind: Any, comm: Handle, stream: Any,
    ) -> Status, unless (!is_watching()) = |call| operate(call, comm, &[sent, received]);
    fn ncclSend | ncclRecv | ncclBcast(
        buffer: Handle, count: Any, kind: Any, peer: Any, comm: Handle, stream: Any,
    ) -> Status, unless (!is_watching()) = |call| operate(call, comm, &[buffer]);
}

fn operate(call: Call<Status>, comm: Handle, buffers: &[Handle]) -> Status {
    if let Some(in_hook) = InHook::enter() {
        in_hook.record_use(|recorder| {
            recorder.ledger.survivors.note_handle(handles::key(comm));
            recorder.ledger.survivors.note_addresses(buffers);
            Ok(())
        });
    }
    (call.forward)()
}
