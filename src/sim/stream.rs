//! Streams and events. Work is done the moment that it is queued.

use crate::api::{Handle, Out, Result, api};
use crate::capture::{self, Capture};
use crate::context::Context;
use crate::state::{State, state};

/// The handles up to this one name the default stream: null, legacy and per-thread.
const LAST_DEFAULT: Handle = 2;

pub struct Stream {
    context: Context,
    pub capture: Option<Capture>,
}

fn context_of(state: &mut State, stream: Handle) -> Result<Context> {
    if stream <= LAST_DEFAULT { Context::current() } else { Ok(state.streams.get(stream)?.context) }
}

/// Queues one piece of work, and says in which context.
pub fn enqueue(state: &mut State, stream: Handle) -> Result<Context> {
    if let Ok(Stream { capture: Some(capture), .. }) = state.streams.get(stream) {
        capture.add_node()?;
    }
    context_of(state, stream)
}

fn create() -> Result<Handle> {
    let context = Context::current()?;
    Ok(state().streams.insert(Some(context), Stream { context, capture: None }))
}

fn synchronize(stream: Handle) -> Result {
    capture::forbid()?;
    let mut state = state();
    context_of(&mut state, stream)?;
    state.pools.release_spare()
}

api! {
    fn cuStreamCreate @ 2000 (stream: Out<Handle>, _flags: u32) {
        stream.fill(create)
    }

    fn cuStreamCreateWithPriority @ 5050 (stream: Out<Handle>, _flags: u32, _priority: i32) {
        stream.fill(create)
    }

    fn cuStreamDestroy @ 2000 | cuStreamDestroy_v2 @ 4000 (stream: Handle) {
        state().streams.remove(stream)
    }

    fn cuStreamGetCtx @ 9020 | cuStreamGetCtx_ptsz @ 9020 (stream: Handle, context: Out<Handle>) {
        context.set(context_of(&mut state(), stream)?.handle())
    }

    fn cuStreamGetCtx_v2 @ 12050 | cuStreamGetCtx_v2_ptsz @ 12050
        (stream: Handle, context: Out<Handle>, green_context: Out<Handle>)
    {
        green_context.set_if_wanted(0);
        context.set(context_of(&mut state(), stream)?.handle())
    }

    fn cuStreamSynchronize @ 2000 | cuStreamSynchronize_ptsz @ 7000 (stream: Handle) {
        synchronize(stream)
    }

    fn cuCtxSynchronize @ 2000 | cuCtxSynchronize_v2 @ 13000 () {
        synchronize(0)
    }

    fn cuEventCreate @ 2000 (event: Out<Handle>, _flags: u32) {
        event.fill(|| Ok(state().events.insert(Some(Context::current()?), ())))
    }

    fn cuEventDestroy @ 2000 | cuEventDestroy_v2 @ 4000 (event: Handle) {
        state().events.remove(event)
    }

    fn cuEventRecord @ 2000 | cuEventRecord_ptsz @ 7000 (event: Handle, stream: Handle) {
        let mut state = state();
        state.events.get(event)?;
        context_of(&mut state, stream).map(drop)
    }

    fn cuStreamWaitEvent @ 3020 | cuStreamWaitEvent_ptsz @ 7000 (stream: Handle, event: Handle, _flags: u32) {
        let mut state = state();
        state.events.get(event)?;
        context_of(&mut state, stream).map(drop)
    }

    fn cuEventElapsedTime @ 2000 | cuEventElapsedTime_v2 @ 12080 (milliseconds: Out<f32>, start: Handle, end: Handle) {
        let events = &mut state().events;
        events.get(start)?;
        events.get(end)?;
        milliseconds.set(0.0)
    }

    fn cuEventSynchronize @ 2000 | cuEventQuery @ 2000 (event: Handle) {
        state().events.get(event).map(drop)
    }
}
