//! Memory from `cuMemCreate` lives until its handles are all released, its mappings and bindings all removed, and
//! the descriptors that were exported for it all closed.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Key, Map};

/// One reason for a backing to stay alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Handle { handle: u64, backing: Key },
    Mapping { start: u64, bytes: u64, backing: Key },
    Descriptor { descriptor: Descriptor, backing: Key },
    Binding { to: Key, offset: u64, backing: Key },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub number: i32,
    /// Its file's device and inode.
    pub file: (u64, u64),
}

#[derive(Default)]
pub struct Mappings {
    /// A retained handle is there more than once.
    handles: Map<u64, Vec<Key>>,
    ranges: BTreeMap<u64, (u64, Key)>,
    /// The latest last.
    descriptors: Vec<(Descriptor, Key)>,
    bindings: Vec<Link>,
    links: Map<Key, usize>,
}

impl Link {
    pub fn backing(self) -> Key {
        let (Self::Handle { backing, .. }
        | Self::Mapping { backing, .. }
        | Self::Descriptor { backing, .. }
        | Self::Binding { backing, .. }) = self;
        backing
    }
}

impl Mappings {
    pub fn add(&mut self, link: Link) {
        *self.links.entry(link.backing()).or_default() += 1;
        self.attach(link);
    }

    pub fn backing_of_handle(&self, handle: u64) -> Option<Key> {
        self.handles.get(&handle)?.last().copied()
    }

    pub fn backing_at(&self, address: u64) -> Option<Key> {
        self.mapping_at(address).map(|(_, _, backing)| backing)
    }

    /// Where each backing is mapped.
    pub(super) fn addresses(&self) -> Map<Key, u64> {
        self.ranges.iter().map(|(&start, &(_, backing))| (backing, start)).collect()
    }

    /// Its start, its bytes and its backing.
    pub(super) fn mapping_at(&self, address: u64) -> Option<(u64, u64, Key)> {
        let (&start, &(bytes, backing)) = self.ranges.range(..=address).next_back()?;
        (address - start < bytes).then_some((start, bytes, backing))
    }

    /// Before the real call, since another thread may be given the same number at once. The link still counts.
    pub fn detach_handle(&mut self, handle: u64) -> Vec<Link> {
        let backing = self.handles.get_mut(&handle).and_then(Vec::pop);
        if self.handles.get(&handle).is_some_and(Vec::is_empty) {
            self.handles.remove(&handle);
        }
        backing.map(|backing| Link::Handle { handle, backing }).into_iter().collect()
    }

    /// One call may unmap several neighbours.
    pub fn detach_range(&mut self, start: u64, bytes: u64) -> Vec<Link> {
        let inside = self.ranges.extract_if(start..start.saturating_add(bytes), |_, _| true);
        inside.map(|(start, (bytes, backing))| Link::Mapping { start, bytes, backing }).collect()
    }

    pub fn has_descriptors(&self) -> bool {
        !self.descriptors.is_empty()
    }

    /// Those among the latest `count` that are closed.
    pub fn detach_descriptors(&mut self, count: usize, is_closed: impl Fn(Descriptor) -> bool) -> Vec<Link> {
        let first = self.descriptors.len().saturating_sub(count);
        let closed = self.descriptors.extract_if(first.., |(descriptor, _)| is_closed(*descriptor));
        closed.map(|(descriptor, backing)| Link::Descriptor { descriptor, backing }).collect()
    }

    pub fn detach_bindings(&mut self, of: Key, offsets: Range<u64>) -> Vec<Link> {
        let is_meant = |link: &mut Link| matches!(*link, Link::Binding { to, offset, .. } if to == of && offsets.contains(&offset));
        self.bindings.extract_if(.., is_meant).collect()
    }

    pub fn attach(&mut self, link: Link) {
        match link {
            Link::Handle { handle, backing } => self.handles.entry(handle).or_default().push(backing),
            Link::Mapping { start, bytes, backing } => _ = self.ranges.insert(start, (bytes, backing)),
            Link::Descriptor { descriptor, backing } => self.descriptors.push((descriptor, backing)),
            Link::Binding { .. } => self.bindings.push(link),
        }
    }

    /// Ends a detached link, and returns its backing if that was the last.
    pub fn cut(&mut self, link: Link) -> Option<Key> {
        let links = self.links.get_mut(&link.backing())?;
        *links -= 1;
        (*links == 0).then(|| self.links.remove(&link.backing()))?.map(|_| link.backing())
    }
}
