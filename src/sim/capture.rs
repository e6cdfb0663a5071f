//! Stream capture, and the calls that break it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::api::{Error, Handle, Out, Result, api, require};
use crate::graph::Graph;
use crate::state::{State, state};

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

/// Spares allocations the lock while nothing is being captured.
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local!(static THREAD_MODE: Cell<u32> = const { Cell::new(GLOBAL) });

pub struct Capture {
    mode: u32,
    thread: usize,
    graph: Handle,
    work: u64,
    broken: bool,
}

impl Capture {
    pub fn add_node(&mut self) -> Result {
        self.work += 1;
        if self.broken { Err(Error::CaptureInvalidated) } else { Ok(()) }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        UNDER_WAY.fetch_sub(1, Relaxed);
    }
}

/// The graph that the stream is being captured into.
pub fn graph_of(state: &mut State, stream: Handle) -> Option<Handle> {
    state.streams.get(stream).ok()?.capture.as_ref().map(|capture| capture.graph)
}

fn begin(stream: Handle, graph: Option<Handle>, mode: u32) -> Result {
    require(mode <= RELAXED)?;
    let state = &mut *state();
    let capture = &mut state.streams.get(stream).map_err(|_| Error::CaptureUnsupported)?.capture;
    if capture.is_some() {
        return Err(Error::IllegalState);
    }
    UNDER_WAY.fetch_add(1, Relaxed);
    let graph = graph.unwrap_or_else(|| state.graphs.insert(None, Graph::default()));
    *capture = Some(Capture { mode, thread: this_thread(), graph, work: 0, broken: false });
    Ok(())
}

fn this_thread() -> usize {
    THREAD_MODE.with(|mode| mode.as_ptr() as usize)
}

/// Begins a call that is not allowed during a capture: it fails, and so do the captures that forbade it.
pub fn forbid() -> Result {
    if UNDER_WAY.load(Relaxed) == 0 || THREAD_MODE.get() == RELAXED {
        return Ok(());
    }
    let mut result = Ok(());
    for capture in state().streams.objects().filter_map(|stream| stream.capture.as_mut()) {
        let own = capture.thread == this_thread() && capture.mode != RELAXED;
        if own || (capture.mode, THREAD_MODE.get()) == (GLOBAL, GLOBAL) {
            capture.broken = true;
            result = Err(Error::CaptureUnsupported);
        }
    }
    result
}

api! {
    fn cuStreamBeginCapture_v2 @ 10010 | cuStreamBeginCapture_v2_ptsz @ 10010 (stream: Handle, mode: u32) {
        begin(stream, None, mode)
    }

    fn cuStreamBeginCaptureToGraph @ 12030
        (stream: Handle, graph: Handle, _after: usize, _edges: usize, _count: usize, mode: u32)
    {
        begin(stream, Some(graph), mode)
    }

    fn cuStreamBeginRecaptureToGraph @ 13030 (stream: Handle, mode: u32, graph: Handle) {
        begin(stream, Some(graph), mode)
    }

    fn cuStreamEndCapture @ 10000 | cuStreamEndCapture_ptsz @ 10000 (stream: Handle, graph: Out<Handle>) {
        let mut state = state();
        let capture = state.streams.get(stream)?.capture.take().ok_or(Error::IllegalState)?;
        if capture.broken {
            return Err(Error::CaptureInvalidated);
        }
        state.graphs.get(capture.graph)?.work += capture.work;
        graph.set(capture.graph)
    }

    fn cuStreamIsCapturing @ 10000 | cuStreamIsCapturing_ptsz @ 10000 (stream: Handle, status: Out<u32>) {
        let mut state = state();
        let capture = state.streams.get(stream).ok().and_then(|stream| stream.capture.as_ref());
        status.set(capture.map_or(0, |capture| 1 + u32::from(capture.broken)))
    }

    fn cuThreadExchangeStreamCaptureMode @ 10010 (mode: Option<&mut u32>) {
        let mode = mode.filter(|mode| **mode <= RELAXED).ok_or(Error::InvalidValue)?;
        *mode = THREAD_MODE.replace(*mode);
        Ok(())
    }
}
