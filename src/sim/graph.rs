//! Graphs. Only an instantiated one takes device memory, and only a launched one allocates.

use crate::api::{Error, Handle, Out, Result, api, require};
use crate::budget::Charge;
use crate::context::Context;
use crate::device::Device;
use crate::graph_memory::Allocation;
use crate::state::{State, state};
use crate::stream;

/// On an H100, 200 graphs of 1,000 nodes take about 423 MiB, all of it before their first launch.
const BYTES_PER_NODE: u64 = 2218;

const KERNEL: u32 = 0;
const CHILD: u32 = 4;
const ALLOCATION: u32 = 10;
const FREE: u32 = 11;
const CONDITIONAL: u32 = 13;

#[derive(Clone, Default)]
pub struct Graph {
    /// Launches and copies are only counted.
    pub work: u64,
    nodes: Vec<Handle>,
}

#[derive(Clone, Copy)]
pub enum Node {
    /// A `CUDA_KERNEL_NODE_PARAMS`. Unlike the driver's, it still points to the program's own arguments.
    Kernel([u64; 9]),
    Allocation(Allocation),
    Free(u64),
    /// A graph that was moved in. Like a conditional's body, it ends with its parent.
    Child(Handle),
    Conditional(Handle),
}

pub struct Executable {
    _memory: Charge,
    nodes: Vec<Node>,
}

/// `CUgraphNodeParams`. The words mean what the kind says.
#[repr(C)]
struct NodeParameters {
    kind: u32,
    _reserved: [u32; 3],
    words: [u64; 15],
}

pub fn add_node(state: &mut State, graph: Handle, node: Node) -> Result<Handle> {
    let nodes = &mut state.graphs.get(graph)?.nodes;
    nodes.push(state.nodes.insert(None, node));
    Ok(nodes[nodes.len() - 1])
}

/// `parameters` is a `CUDA_MEM_ALLOC_NODE_PARAMS`.
fn allocation_node(parameters: &mut [u64; 15]) -> Result<Node> {
    let allocation = Allocation::plan(Device::new((parameters[1] >> 32) as i32)?, parameters[13])?;
    parameters[14] = allocation.address;
    Ok(Node::Allocation(allocation))
}

fn flattened(state: &mut State, graph: Handle) -> Result<Vec<Node>> {
    let mut all = Vec::new();
    for node in state.graphs.get(graph)?.nodes.clone() {
        match *state.nodes.get(node)? {
            Node::Child(child) => all.extend(flattened(state, child)?),
            other => all.push(other),
        }
    }
    Ok(all)
}

fn instantiate(graph: Handle) -> Result<Handle> {
    let (context, mut state) = (Context::current()?, state());
    let _memory = context.device.charge(state.graphs.get(graph)?.work * BYTES_PER_NODE)?;
    let nodes = flattened(&mut state, graph)?;
    Ok(state.executables.insert(Some(context), Executable { _memory, nodes }))
}

fn destroy(state: &mut State, graph: Handle) -> Result {
    for node in std::mem::take(&mut state.graphs.get(graph)?.nodes) {
        if let Node::Child(inner) | Node::Conditional(inner) = *state.nodes.get(node)? {
            destroy(state, inner)?;
        }
        state.nodes.remove(node)?;
    }
    state.graphs.remove(graph)
}

fn add_any_node(node: Out<Handle>, graph: Handle, parameters: Option<&mut NodeParameters>) -> Result {
    let (NodeParameters { kind, words, .. }, mut state) = (parameters.ok_or(Error::InvalidValue)?, state());
    let new = match *kind {
        ALLOCATION => allocation_node(words)?,
        FREE => Node::Free(words[0]),
        CHILD => require(words[1] == 1).map(|()| Node::Child(words[0]))?,
        CONDITIONAL => {
            let body = Box::leak(Box::new(state.graphs.insert(None, Graph::default())));
            words[2] = std::ptr::from_ref(body) as u64;
            Node::Conditional(*body)
        }
        _ => return Err(Error::InvalidValue),
    };
    node.fill(|| add_node(&mut state, graph, new))
}

api! {
    fn cuGraphCreate @ 10000 (graph: Out<Handle>, _flags: u32) {
        graph.fill(|| Ok(state().graphs.insert(None, Graph::default())))
    }

    fn cuGraphClone @ 10000 (clone: Out<Handle>, original: Handle) {
        let graphs = &mut state().graphs;
        let original = graphs.get(original)?.clone();
        require(original.nodes.is_empty())?;
        clone.fill(|| Ok(graphs.insert(None, original)))
    }

    fn cuGraphDestroy @ 10000 (graph: Handle) {
        destroy(&mut state(), graph)
    }

    fn cuGraphAddMemAllocNode @ 11040
        (node: Out<Handle>, graph: Handle, _after: usize, _count: usize, parameters: Option<&mut [u64; 15]>)
    {
        node.fill(|| add_node(&mut state(), graph, allocation_node(parameters.ok_or(Error::InvalidValue)?)?))
    }

    fn cuGraphAddNode @ 12020 (node: Out<Handle>, graph: Handle, _after: usize, _count: usize, parameters: Option<&mut NodeParameters>) {
        add_any_node(node, graph, parameters)
    }

    fn cuGraphAddNode_v2 @ 12030 | cuGraphAddNode_v3 @ 13040
        (node: Out<Handle>, graph: Handle, _after: usize, _edges: usize, _count: usize, parameters: Option<&mut NodeParameters>)
    {
        add_any_node(node, graph, parameters)
    }

    fn cuGraphGetNodes @ 10000 (graph: Handle, nodes: *mut Handle, count: Option<&mut usize>) {
        let (count, mut state) = (count.ok_or(Error::InvalidValue)?, state());
        let all = &state.graphs.get(graph)?.nodes;
        *count = if nodes.is_null() { all.len() } else { all.len().min(*count) };
        if !nodes.is_null() {
            // SAFETY: the caller has room for as many as it said.
            unsafe { nodes.copy_from_nonoverlapping(all.as_ptr(), *count) };
        }
        Ok(())
    }

    fn cuGraphNodeGetType @ 10000 (node: Handle, kind: Out<u32>) {
        kind.set(match state().nodes.get(node)? {
            Node::Kernel(_) => KERNEL,
            Node::Allocation(_) => ALLOCATION,
            Node::Free(_) => FREE,
            Node::Child(_) => CHILD,
            Node::Conditional(_) => CONDITIONAL,
        })
    }

    fn cuGraphChildGraphNodeGetGraph @ 10000 | cuGraphMemFreeNodeGetParams @ 11040 (node: Handle, word: Out<u64>) {
        let (Node::Child(value) | Node::Free(value)) = *state().nodes.get(node)? else { return Err(Error::InvalidValue) };
        word.set(value)
    }

    fn cuGraphAddKernelNode_v2 @ 12000 (node: Out<Handle>, graph: Handle, _after: usize, _count: usize, parameters: Option<&[u64; 9]>) {
        node.fill(|| add_node(&mut state(), graph, Node::Kernel(*parameters.ok_or(Error::InvalidValue)?)))
    }

    fn cuGraphKernelNodeGetParams_v2 @ 12000 (node: Handle, parameters: Out<[u64; 9]>) {
        let Node::Kernel(words) = *state().nodes.get(node)? else { return Err(Error::InvalidValue) };
        parameters.set(words)
    }

    fn cuGraphMemAllocNodeGetParams @ 11040 (node: Handle, parameters: Out<[u64; 15]>) {
        let Node::Allocation(allocation) = *state().nodes.get(node)? else { return Err(Error::InvalidValue) };
        let mut words = [0; 15];
        (words[1], words[13], words[14]) = (1 | (allocation.device.index() as u64) << 32, allocation.bytes, allocation.address);
        parameters.set(words)
    }

    /// The variants differ only in later arguments, which change nothing here.
    fn cuGraphInstantiate @ 10000 | cuGraphInstantiate_v2 @ 11000 | cuGraphInstantiateWithFlags @ 11040
        | cuGraphInstantiateWithParams @ 12000 | cuGraphInstantiateWithParams_ptsz @ 12000
        (executable: Out<Handle>, graph: Handle)
    {
        executable.fill(|| instantiate(graph))
    }

    fn cuGraphLaunch @ 10000 | cuGraphLaunch_ptsz @ 10000 (executable: Handle, stream: Handle) {
        let state = &mut *state();
        state.executables.get(executable)?.nodes.iter().try_for_each(|node| match *node {
            Node::Allocation(allocation) => state.graph_memory.allocate(allocation),
            Node::Free(address) => state.graph_memory.free(address),
            _ => Ok(()),
        })?;
        stream::enqueue(state, stream).map(drop)
    }

    fn cuGraphExecDestroy @ 10000 (executable: Handle) {
        state().executables.remove(executable)
    }
}
