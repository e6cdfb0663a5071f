//! Graphs, the capturing of streams into them, and the nodes that allocate.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, Request, SUCCESS, free, watch};
use super::objects::{Cost, create};
use crate::guest::{ProcessLock, contain, keep_errno, mix};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Ending, Key, Space};
use crate::measure::{AllocationNode, KernelNode};
use crate::recorder::{InHook, Placement, Scope, is_watching};

const GRAPH: Request = Request::of(Kind::Graph, Space::Graph).placed(Placement::Device);
const EXECUTABLE: Request = Request::of(Kind::Graph, Space::Graph);
const CHILD_GRAPH_NODE: u32 = 4;
const ALLOCATION_NODE: u32 = 10;
const MOVED: u32 = 1;
const PER_THREAD_STREAM: Handle = 2;

/// While there is none, an allocation need not ask whether its stream is being captured.
static CAPTURES: AtomicUsize = AtomicUsize::new(0);
/// The streams that are being captured into a graph that exists already, such as a conditional node's body.
static INTO_OTHERS: ProcessLock<Vec<Handle>> = ProcessLock::new(Vec::new());

/// `CUgraphNodeParams`, as far as it is read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NodeParameters {
    kind: u32,
    reserved: [u32; 3],
    /// Its first two words are a child's graph and ownership.
    of_kind: AllocationNode,
}

hooks! {
    fn cuGraphCreate | cuGraphClone(graph: Ptr<Handle>, from: Any) -> Status = |call| create(call, GRAPH, graph, Cost::Nothing);
    fn cuGraphDestroy | cuGraphExecDestroy(graph: Handle) -> Status = |call| free(call, Space::Graph, graph);

    fn cuStreamBeginCapture | cuStreamBeginCapture_ptsz(stream: Handle) -> Status = |call| begin_capture(call, None);
    fn cuStreamBeginCapture_v2 | cuStreamBeginCapture_v2_ptsz(stream: Handle, mode: Any) -> Status = |call| begin_capture(call, None);
    fn cuStreamBeginCaptureToGraph | cuStreamBeginCaptureToGraph_ptsz(
        stream: Handle, graph: Handle, after: Any, edges: Any, count: Any, mode: Any,
    ) -> Status = |call| begin_capture(call, Some(stream));
    fn cuStreamBeginRecaptureToGraph | cuStreamBeginRecaptureToGraph_ptsz(
        stream: Handle, mode: Any, graph: Handle, callback: Any, data: Any,
    ) -> Status = |call| begin_capture(call, Some(stream));
    fn cuStreamEndCapture | cuStreamEndCapture_ptsz(stream: Handle, graph: Ptr<Handle>) -> Status = |call|
        end_capture(call, stream, graph);

    fn cuGraphAddMemAllocNode(node: Any, graph: Handle, after: Any, count: Any, allocation: Ptr<AllocationNode>) -> Status = |call|
        watch(call, |recorder, status| recorder.plan_node(call.name, allocation.get().filter(|_| status == SUCCESS)));
    fn cuGraphAddNode(node: Any, graph: Handle, after: Any, count: Any, parameters: Ptr<NodeParameters>) -> Status = |call|
        add_node(call, parameters);
    fn cuGraphAddNode_v2 | cuGraphAddNode_v3(
        node: Any, graph: Handle, after: Any, edges: Any, count: Any, parameters: Ptr<NodeParameters>,
    ) -> Status = |call| add_node(call, parameters);

    fn cuGraphInstantiate | cuGraphInstantiate_v2(
        executable: Ptr<Handle>, graph: Handle, failed_node: Any, log: Any, log_bytes: Any,
    ) -> Status = |call| instantiate(call, executable, graph);
    fn cuGraphInstantiateWithFlags | cuGraphInstantiateWithParams | cuGraphInstantiateWithParams_ptsz(
        executable: Ptr<Handle>, graph: Handle, options: Any,
    ) -> Status = |call| instantiate(call, executable, graph);
    fn cuGraphExecUpdate(executable: Handle, graph: Handle, failed_node: Any, result: Any) -> Status = |call| update(call, executable, graph);
    fn cuGraphExecUpdate_v2(executable: Handle, graph: Handle, result: Any) -> Status = |call| update(call, executable, graph);
    fn cuGraphExecKernelNodeSetParams_v2(executable: Any, node: Any, kernel: Ptr<KernelNode>) -> Status, unless (!is_watching()) =
        |call| set_kernel(call, kernel);

    fn cuGraphLaunch | cuGraphLaunch_ptsz(graph: Handle, stream: Handle) -> Status = |call| launch(call, graph, true);
    fn cuGraphUpload | cuGraphUpload_ptsz(graph: Handle, stream: Handle) -> Status = |call| launch(call, graph, false);
    fn cuDeviceGraphMemTrim(device: u32) -> Status = |call| watch(call, |recorder, _| recorder.settle_graph_reserve(device));
}

/// Whether a call on this stream only makes a node.
#[inline]
pub fn is_captured(call: Call<Status>, stream: Handle) -> bool {
    #[cold]
    fn ask(stream: Handle) -> Option<bool> {
        InHook::enter()?.record_free(|recorder| Ok(recorder.local.driver.is_capturing(stream)))
    }
    CAPTURES.load(Relaxed) != 0
        && ask(if stream == 0 && call.name.ends_with("_ptsz") { PER_THREAD_STREAM } else { stream }) == Some(true)
}

fn begin_capture(call: Call<Status>, into_another: Option<Handle>) -> Status {
    let status = (call.forward)();
    if status == SUCCESS {
        CAPTURES.fetch_add(1, Relaxed);
        keep_errno(|| contain(|| INTO_OTHERS.lock().extend(into_another)));
    }
    status
}

fn end_capture(call: Call<Status>, stream: Handle, graph: Ptr<Handle>) -> Status {
    let was_captured = is_captured(call, stream);
    let take = || INTO_OTHERS.lock().extract_if(.., |other| *other == stream).count() > 0;
    let status = if keep_errno(|| contain(take)) == Some(true) {
        (call.forward)()
    } else {
        create(call, GRAPH, graph, Cost::Nothing)
    };
    if was_captured && !is_captured(call, stream) {
        CAPTURES.fetch_sub(1, Relaxed);
    }
    status
}

fn add_node(call: Call<Status>, parameters: Ptr<NodeParameters>) -> Status {
    watch(call, |recorder, status| match parameters.get().filter(|_| status == SUCCESS) {
        Some(NodeParameters { kind: ALLOCATION_NODE, of_kind, .. }) => recorder.plan_node(call.name, Some(of_kind)),
        // It now ends with its parent.
        Some(NodeParameters { kind: CHILD_GRAPH_NODE, of_kind, .. }) if of_kind.pool[1] as u32 == MOVED => {
            recorder.ledger.resources.end(Key { space: Space::Graph, id: of_kind.pool[0] }, Ending::Freed)
        }
        _ => Ok(()),
    })
}

fn instantiate(call: Call<Status>, executable: Ptr<Handle>, graph: Handle) -> Status {
    let status = create(call, EXECUTABLE, executable, Cost::Measured);
    if let (SUCCESS, Some(in_hook)) = (status, InHook::enter()) {
        in_hook.record_if_started(|recorder| recorder.read_nodes(call.name, executable.get().unwrap_or(0), graph));
    }
    status
}

fn update(call: Call<Status>, executable: Handle, graph: Handle) -> Status {
    watch(call, |recorder, status| {
        // Some programs update a graph before each launch, so its nodes are read again only if that can matter now.
        let may_matter =
            recorder.ledger.survivors.is_watching() || recorder.ledger.graphs.nodes_of(executable).is_some();
        if status == SUCCESS && may_matter { recorder.read_nodes(call.name, executable, graph) } else { Ok(()) }
    })
}

/// A node is given new operands only for a launch, so this counts as their use.
fn set_kernel(call: Call<Status>, node: Ptr<KernelNode>) -> Status {
    watch(call, |recorder, status| match node.get() {
        Some(node) if status == SUCCESS => recorder.note_launch(node.kernel(), node.arguments),
        _ => Ok(()),
    })
}

/// A graph takes its own memory when it is instantiated, even for local arrays, so there is nothing to measure here. Programs
/// count on graphs that they launch together to overlap, and time the first launches, so those are not held up by a sample.
fn launch(call: Call<Status>, graph: Handle, runs: bool) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let before = in_hook.record_without_sampling(|recorder| {
        let place = recorder.place(Placement::Context)?;
        place.mark_used();
        recorder.ledger.accounts.count_work(1, recorder.now);
        if runs && recorder.ledger.survivors.is_watching() {
            recorder.ledger.survivors.note_graph(graph);
        }
        // A new graph often gets the handle of one that was destroyed.
        let born =
            recorder.ledger.resources.find(Key { space: Space::Graph, id: graph }).map_or(0, |(entry, _)| entry.born);
        let identity = mix(graph, born.into());
        if recorder.is_first_use(call.name, identity) {
            recorder.note_use(call.name, identity);
        } else {
            recorder.sample_if_due()?;
        }
        Ok((place, recorder.ledger.graphs.nodes_of(graph)))
    });
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    match (status, before) {
        (OUT_OF_MEMORY, Some((place, _))) => {
            in_hook.record(|recorder| recorder.failed(Kind::Cost, call.name, place, None))
        }
        (SUCCESS, Some((place, Some(nodes)))) => in_hook.record_without_sampling(|recorder| {
            recorder.book_launch(call.name, place, if runs { &nodes } else { &[] })
        }),
        _ => None,
    };
    status
}
