//! Records the memory that a graph's nodes allocate.

use std::io;

use culeak_record::Kind;

use super::operands::addresses_among;
use super::{Place, Placement, Recorder};
use crate::guest::on_own_stack;
use crate::ledger::MemoryNode;
use crate::measure::{AllocationNode, GraphNode};

impl Recorder<'_> {
    /// The call that is being made has added a node that will allocate at this address.
    pub fn plan_allocation(&mut self, function: &'static str, place: Place, address: u64) -> io::Result<()> {
        self.ledger.graphs.plan(address, self.site(Kind::Device, function, place.device)?);
        Ok(())
    }

    pub fn plan_node(&mut self, function: &'static str, node: Option<AllocationNode>) -> io::Result<()> {
        let Some(node) = node else { return Ok(()) };
        let place = self.place(Placement::Ordinal(node.device()))?;
        self.plan_allocation(function, place, node.address)
    }

    /// Notes what each launch of the executable will allocate, free and use.
    pub fn read_nodes(&mut self, function: &'static str, executable: u64, graph: u64) -> io::Result<()> {
        let (mut nodes, mut addresses) = (Vec::new(), Vec::new());
        for node in on_own_stack(|| self.local.driver.nodes(graph)) {
            match node {
                GraphNode::Kernel(kernel, arguments) => self.add_operands(kernel, arguments, &mut addresses)?,
                GraphNode::Copy(words) => addresses.extend(addresses_among(&words)),
                GraphNode::Free(address) => nodes.push(MemoryNode::Free { address }),
                GraphNode::Allocation(node) => {
                    let planned = self.ledger.graphs.site_planned_at(node.address);
                    let site = planned.map_or_else(|| self.site(Kind::Device, function, Some(node.device())), Ok)?;
                    nodes.push(MemoryNode::Allocate { address: node.address, bytes: node.bytes, site });
                }
            }
        }
        self.ledger.graphs.set_nodes(executable, nodes);
        self.ledger.survivors.set_graphs_operands(executable, addresses);
        Ok(())
    }

    pub fn book_launch(&mut self, function: &'static str, place: Place, nodes: &[MemoryNode]) -> io::Result<()> {
        let Some(device) = place.device else { return Ok(()) };
        if !self.ledger.graphs.has_reserve(device) {
            let site = self.site(Kind::Cost, function, place.device)?;
            self.ledger.book.lock().label(site.site, "cause", "graphs")?;
            self.ledger.graphs.open_reserve(device, site, self.now)?;
        }
        self.ledger.graphs.launch(nodes, device, self.now)?;
        self.settle_graph_reserve(device)
    }

    pub fn settle_graph_reserve(&self, device: u32) -> io::Result<()> {
        let reserved =
            self.ledger.graphs.has_reserve(device).then(|| self.local.driver.graph_reserve(device)).flatten();
        reserved.map_or(Ok(()), |bytes| self.ledger.graphs.settle_reserve(device, bytes, self.now))
    }
}
