//! Graphs. Only an instantiated one takes device memory.

use crate::api::{Handle, Out, Result, api};
use crate::budget::Charge;
use crate::context::Context;
use crate::state::state;
use crate::stream;

/// On an H100, 200 graphs of 1,000 nodes take about 423 MiB, all of it before their first launch.
const BYTES_PER_NODE: u64 = 2218;

pub struct Executable {
    _memory: Charge,
}

fn instantiate(graph: Handle) -> Result<Handle> {
    let (context, mut state) = (Context::current()?, state());
    let _memory = context.device.charge(*state.graphs.get(graph)? * BYTES_PER_NODE)?;
    Ok(state.executables.insert(Some(context), Executable { _memory }))
}

api! {
    fn cuGraphCreate @ 10000 (graph: Out<Handle>, _flags: u32) {
        graph.fill(|| Ok(state().graphs.insert(None, 0)))
    }

    fn cuGraphClone @ 10000 (clone: Out<Handle>, original: Handle) {
        let graphs = &mut state().graphs;
        let nodes = *graphs.get(original)?;
        clone.fill(|| Ok(graphs.insert(None, nodes)))
    }

    fn cuGraphDestroy @ 10000 (graph: Handle) {
        state().graphs.remove(graph)
    }

    /// The variants differ only in later arguments, which change nothing here.
    fn cuGraphInstantiate @ 10000 | cuGraphInstantiate_v2 @ 11000 | cuGraphInstantiateWithFlags @ 11040
        | cuGraphInstantiateWithParams @ 12000 | cuGraphInstantiateWithParams_ptsz @ 12000
        (executable: Out<Handle>, graph: Handle)
    {
        executable.fill(|| instantiate(graph))
    }

    fn cuGraphLaunch @ 10000 | cuGraphLaunch_ptsz @ 10000 (executable: Handle, stream: Handle) {
        let mut state = state();
        state.executables.get(executable)?;
        stream::enqueue(&mut state, stream).map(drop)
    }

    fn cuGraphExecDestroy @ 10000 (executable: Handle) {
        state().executables.remove(executable)
    }
}
