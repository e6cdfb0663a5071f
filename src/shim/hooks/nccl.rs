//! NCCL's communicators, and the memory that it allocates for the program.

use culeak_record::Kind;

use super::calls::{SUCCESS, free, watch};
use super::handles::key;
use super::owned::{self, Library};
use crate::guest::readable::Window;
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{ContextId, Key, Resource, Space};
use crate::recorder::{InHook, Placement, Recorder};

const IN_PROGRESS: Status = 7;
const NCCL: Library = Library { kind: Kind::Handle, out_of_memory: None, in_progress: IN_PROGRESS };
/// A rank that a split leaves out never gets a communicator.
const MOST_AWAITED: usize = 64;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Id([u8; 128]);

hooks! {
    fn ncclCommInitRank(comm: Ptr<Handle>, ranks: u32, id: Id, rank: u32) -> Status = |call| join(call, comm, ranks, rank);
    fn ncclCommInitRankConfig(comm: Ptr<Handle>, ranks: u32, id: Id, rank: u32, config: Any) -> Status = |call|
        join(call, comm, ranks, rank);
    fn ncclCommInitRankScalable(comm: Ptr<Handle>, ranks: u32, rank: u32, count: Any, ids: Any, config: Any) -> Status =
        |call| join(call, comm, ranks, rank);
    fn ncclCommSplit(parent: Handle, colour: i32, order: Any, comm: Ptr<Handle>, config: Any) -> Status = |call|
        if colour < 0 { (call.forward)() } else { create(call, comm) };
    fn ncclCommShrink(parent: Handle, excluded: Any, count: Any, comm: Ptr<Handle>, config: Any, flags: Any) -> Status = |call|
        create(call, comm);
    fn ncclCommGrow(parent: Handle, ranks: Any, id: Any, rank: Any, comm: Ptr<Handle>, config: Any) -> Status = |call|
        create(call, comm);
    fn ncclCommInitAll(comms: Ptr<Handle>, count: u32, devices: Any) -> Status = |call|
        owned::create(call, NCCL, &|| (0..count as usize).map_while(|at| comms.at(at, &mut Window::default())).map(key).collect(), &|_, _| ());
    fn ncclCommDestroy | ncclCommAbort(comm: Handle) -> Status = |call| {
        book_awaited(false);
        owned::destroy(call, NCCL, key(comm))
    };

    // What a communicator gives back and takes again meanwhile is its own.
    fn ncclCommSuspend(comm: Handle, flags: Any) -> Status = |call| owned::work_for(call, NCCL, key(comm), &|_, _| ());
    fn ncclCommResume(comm: Handle) -> Status = |call| owned::work_for(call, NCCL, key(comm), &|_, _| ());

    fn ncclGroupEnd() -> Status = |call| {
        let status = (call.forward)();
        book_awaited(status != SUCCESS && status != IN_PROGRESS);
        status
    };
    fn ncclCommGetAsyncError(comm: Handle, state: Any) -> Status = |call| {
        let status = (call.forward)();
        book_awaited(false);
        status
    };

    fn ncclMemAlloc(address: Ptr<Handle>, bytes: u64) -> Status = |call|
        watch(call, |recorder, status| {
            let Some(id) = address.get().filter(|&id| status == SUCCESS && id != 0) else { return Ok(()) };
            let place = recorder.place(Placement::Device)?;
            recorder.made(Kind::Device, call.name, place, Key { space: Space::Address, id }, bytes)
        });
    fn ncclMemFree(address: Handle) -> Status = |call| if address == 0 { (call.forward)() } else { free(call, Space::Address, address) };
}

/// Lightning's launcher tells a worker the job's size, and not its rank. A communicator of that size does.
fn join(call: Call<Status>, comm: Ptr<Handle>, ranks: u32, rank: u32) -> Status {
    let note_rank = |recorder: &mut Recorder| {
        if std::env::var("WORLD_SIZE").is_ok_and(|size| size.trim().parse() == Ok(ranks)) {
            recorder.ledger.book.lock().writer.learn_rank(rank);
        }
        Ok(())
    };
    InHook::enter().and_then(|in_hook| in_hook.record(note_rank));
    create(call, comm)
}

/// Inside a group, or without blocking, the call may return before it has written its result.
fn create(call: Call<Status>, comm: Ptr<Handle>) -> Status {
    let made = || comm.get().filter(|&id| id != 0);
    let status = owned::create(call, NCCL, &|| made().map(key).into_iter().collect(), &|_, _| ());
    if matches!(status, SUCCESS | IN_PROGRESS) && comm.get() == Some(0) {
        InHook::enter().and_then(|in_hook| {
            in_hook.record(|recorder| {
                let device = recorder.place(Placement::Device)?.device;
                let site = recorder.site(Kind::Handle, call.name, device)?;
                let awaited = &mut recorder.local.awaited_results;
                awaited.retain(|(result, _)| *result != comm.address());
                awaited.extend((awaited.len() < MOST_AWAITED).then_some((comm.address(), site)));
                Ok(())
            })
        });
    }
    status
}

fn book_awaited(has_failed: bool) -> Option<()> {
    InHook::enter()?.record_free(|recorder| {
        for (result, site) in std::mem::take(&mut recorder.local.awaited_results).into_iter().filter(|_| !has_failed) {
            // The program may have given up on it, and freed the variable.
            match Window::default().word(result) {
                Some(0) => recorder.local.awaited_results.push((result, site)),
                Some(id) => {
                    let made = Resource { key: key(id as u64), bytes: 0, context: ContextId::NONE };
                    recorder.ledger.make(site, made, crate::guest::clock::seconds())?;
                }
                None => {}
            }
        }
        Ok(())
    })
}
