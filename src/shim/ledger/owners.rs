//! Plans and handles. Each owns what its library allocates for it, and what outlives it is the library's own.

use std::io;

use culeak_record::layout::ObjectWords;
use culeak_record::{Kind, PlanShape, Role};

use super::{Account, Key, Map, Objects, Operation, Resource, Resources};
use crate::guest::Lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnerId(u64);

pub struct Owners {
    resources: &'static Resources,
    objects: &'static Objects,
    live: Lock<LiveOwners>,
}

#[derive(Default)]
struct LiveOwners {
    count: u64,
    by_id: Map<OwnerId, Owner>,
    by_key: Map<Key, OwnerId>,
    by_part: Map<Key, OwnerId>,
}

#[derive(Default)]
struct Owner {
    /// `None` while it is being made or destroyed.
    key: Option<Key>,
    parts: Vec<Resource>,
    /// The size of an allocation for it that failed.
    refused_bytes: Option<u64>,
    object: Option<&'static ObjectWords>,
}

impl Owners {
    pub(super) fn new(resources: &'static Resources, objects: &'static Objects) -> Self {
        Self { resources, objects, live: Lock::default() }
    }

    pub fn begin(&self) -> OwnerId {
        let mut owners = self.live.lock();
        owners.count += 1;
        let id = OwnerId(owners.count);
        owners.by_id.insert(id, Owner::default());
        id
    }

    pub fn find(&self, key: Key) -> Option<OwnerId> {
        self.live.lock().by_key.get(&key).copied()
    }

    pub fn bytes_of(&self, id: OwnerId) -> u64 {
        self.live.lock().by_id.get(&id).map_or(0, |owner| owner.parts.iter().map(|part| part.bytes).sum())
    }

    /// From now on the live resource with this key grows and shrinks with the owner's parts.
    pub fn attach(&self, id: OwnerId, key: Key) -> io::Result<()> {
        let mut owners = self.live.lock();
        if let Some(displaced) = owners.by_key.insert(key, id).and_then(|other| owners.by_id.remove(&other)) {
            self.objects.end(displaced.object);
        }
        let (Some(owner), Some((entry, account))) = (owners.by_id.get_mut(&id), self.resources.find(key)) else {
            return Ok(());
        };
        owner.key = Some(key);
        if owner.object.is_none() && account.operation.kind == Kind::FftPlan {
            owner.object = self.objects.begin(account.site, entry.bytes())?;
        }
        Ok(())
    }

    /// Before the real destroy, since handles are reused at once.
    pub fn detach(&self, key: Key) -> Option<OwnerId> {
        let mut owners = self.live.lock();
        let id = owners.by_key.remove(&key)?;
        owners.by_id.get_mut(&id)?.key = None;
        Some(id)
    }

    /// What is left goes to a site of the library's, beside the one that made the owner.
    pub fn end(&self, id: OwnerId, maker: &Account, keeps_object: bool, now: f64) -> io::Result<()> {
        let mut owners = self.live.lock();
        let Some(owner) = owners.by_id.remove(&id) else { return Ok(()) };
        self.objects.end(owner.object.filter(|_| !keeps_object));
        let operation = Operation { kind: Kind::Device, ..maker.operation };
        for part in owner.parts {
            owners.by_part.remove(&part.key);
            let site = self.resources.accounts.book.lock().site_beside(maker.site, operation, Role::Library)?;
            self.resources.make(self.resources.accounts.of_site(site, operation, Role::Library)?, part, now)?;
        }
        Ok(())
    }

    pub fn add_part(&self, id: OwnerId, part: Resource, now: f64) -> io::Result<()> {
        // An earlier part at the same address went with its context.
        self.remove_part(part.key)?;
        let mut owners = self.live.lock();
        owners.by_part.insert(part.key, id);
        let Some(owner) = owners.by_id.get_mut(&id) else { return Ok(()) };
        owner.parts.push(part);
        self.resize_owner(owner, part.bytes as i64, now)
    }

    /// Returns what [`Self::add_part`] needs to undo it.
    pub fn remove_part(&self, key: Key) -> io::Result<Option<(OwnerId, Resource)>> {
        let mut owners = self.live.lock();
        let Some(id) = owners.by_part.remove(&key) else { return Ok(None) };
        let Some(owner) = owners.by_id.get_mut(&id) else { return Ok(None) };
        let Some(position) = owner.parts.iter().rposition(|part| part.key == key) else { return Ok(None) };
        let part = owner.parts.swap_remove(position);
        self.resize_owner(owner, -(part.bytes as i64), (self.resources.accounts.seconds)())?;
        Ok(Some((id, part)))
    }

    /// Sets the size of the owner's latest failed allocation, and returns the one before.
    pub fn replace_refused_bytes(&self, id: OwnerId, bytes: Option<u64>) -> Option<u64> {
        std::mem::replace(&mut self.live.lock().by_id.get_mut(&id)?.refused_bytes, bytes)
    }

    pub fn describe_plan(&self, id: OwnerId, shape: &PlanShape) {
        self.object_of(id).inspect(|object| object.describe(shape));
    }

    pub fn count_execution(&self, id: OwnerId, now: f64) {
        self.object_of(id).inspect(|object| object.count_use(now, self.resources.accounts.header.clock.moments()));
    }

    fn object_of(&self, id: OwnerId) -> Option<&'static ObjectWords> {
        self.live.lock().by_id.get(&id)?.object
    }

    fn resize_owner(&self, owner: &Owner, change: i64, now: f64) -> io::Result<()> {
        let bytes = owner.key.map_or(Ok(None), |key| self.resources.resize(key, change, now))?;
        owner.object.zip(bytes).inspect(|(object, bytes)| object.bytes.set(*bytes));
        Ok(())
    }
}
