//! The live contexts, and what their end does to all that was made in them.

use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};

use culeak_record::layout::ObjectWords;
use culeak_record::{Amount, Kind, Role};

use super::{Account, ContextId, Ending, Key, Objects, Resource, Resources, Space};
use crate::guest::Lock;

#[derive(Clone, Copy)]
pub struct Context {
    pub handle: u64,
    pub device: u32,
    pub id: ContextId,
    /// How often a primary context is retained; `None` for any other.
    pub retains: Option<u32>,
    /// By `cuCtxAttach`, and not yet detached.
    attachments: u32,
    key: Key,
    object: Option<&'static ObjectWords>,
}

pub struct Contexts {
    resources: &'static Resources,
    objects: &'static Objects,
    live: Lock<Vec<Context>>,
    generation: AtomicU64,
    count: AtomicUsize,
    unloads: AtomicU64,
}

impl Context {
    #[inline]
    pub fn mark_used(&self) {
        if let Some(object) = self.object.filter(|object| !object.is_used()) {
            object.count_use(0.0, 0);
        }
    }
}

impl Contexts {
    pub(super) fn new(resources: &'static Resources, objects: &'static Objects) -> Self {
        let (live, generation, count, unloads) = Default::default();
        Self { resources, objects, live, generation, count, unloads }
    }

    /// Changes whenever a context begins or ends.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation.load(Acquire)
    }

    #[inline]
    pub fn are_several(&self) -> bool {
        self.count.load(Relaxed) > 1
    }

    /// Makes every kernel's next launch a first one again.
    pub fn forget_uses(&self) {
        self.generation.fetch_add(1, Release);
    }

    /// Counts the modules that have been unloaded. After each, a known handle may be another kernel's.
    #[inline]
    pub fn unloads(&self) -> u64 {
        self.unloads.load(Relaxed)
    }

    pub fn count_unload(&self) {
        self.unloads.fetch_add(1, Relaxed);
    }

    fn note_change(&self, live: &[Context]) {
        self.count.store(live.len(), Relaxed);
        self.generation.fetch_add(1, Release);
    }

    pub fn all(&self) -> Vec<Context> {
        self.live.lock().clone()
    }

    pub fn find(&self, is_wanted: impl Fn(&Context) -> bool) -> Option<Context> {
        self.live.lock().iter().copied().find(is_wanted)
    }

    pub fn primary(&self, device: u32) -> Option<Context> {
        self.find(|context| context.device == device && context.retains.is_some())
    }

    /// Returns the new count, or `None` if the device has no primary context.
    pub fn change_retains(&self, device: u32, change: i32) -> Option<u32> {
        let mut live = self.live.lock();
        let retains = live.iter_mut().filter(|context| context.device == device).find_map(|c| c.retains.as_mut())?;
        *retains = retains.saturating_add_signed(change);
        Some(*retains)
    }

    /// `None` if there was none to take away.
    pub fn change_attachments(&self, handle: u64, change: i32) -> Option<()> {
        let mut live = self.live.lock();
        let context = live.iter_mut().find(|context| context.handle == handle)?;
        context.attachments = context.attachments.checked_add_signed(change)?;
        Some(())
    }

    /// Two threads may both have thought themselves the first to retain a primary context. The second only counts.
    pub fn begin(&self, site: &'static Account, handle: u64, is_primary: bool, bytes: u64) -> io::Result<()> {
        let (device, mut live) = (site.operation.device.unwrap_or(0), self.live.lock());
        let same = live.iter_mut().find(|other| is_primary && other.handle == handle);
        if let Some(retains) = same.and_then(|context| context.retains.as_mut()) {
            *retains += 1;
            return Ok(());
        }
        let id = (1..ContextId::ENDED.0).map(ContextId).find(|&id| live.iter().all(|other| other.id != id));
        let key = self.resources.fresh_key(Space::Numbered);
        self.resources.make(
            site,
            Resource { key, bytes, context: ContextId::NONE },
            (self.resources.accounts.seconds)(),
        )?;
        let object = self.objects.begin(site.site, bytes)?;
        live.push(Context {
            handle,
            device,
            id: id.unwrap_or_default(),
            retains: is_primary.then_some(1),
            attachments: 0,
            key,
            object,
        });
        self.note_change(&live);
        Ok(())
    }

    /// What the program left in the context stays live. What the driver and libraries kept there for themselves is freed.
    pub fn end(&self, context: &Context, ending: Ending) -> io::Result<()> {
        let mut live = self.live.lock();
        let Some(position) = live.iter().position(|other| other.key == context.key) else { return Ok(()) };
        live.remove(position);
        self.note_change(&live);

        let mut outcome = Ok(());
        self.resources.live.retain(|entry| {
            let is_inside = entry.context() == context.id && context.id != ContextId::NONE;
            let Some(account) = self.resources.account_of(entry).ok().filter(|_| is_inside) else { return true };
            let is_programs = account.role != Role::Library && account.operation.kind != Kind::Cost;
            let posted = match is_programs {
                true => self
                    .resources
                    .accounts
                    .post(account, |tally, gauge| tally.reclaim(gauge, Amount::one(entry.bytes()))),
                false => self.resources.accounts.post_free(account, entry, false),
            };
            outcome = std::mem::replace(&mut outcome, Ok(())).and(posted);
            *entry = entry.reclaimed();
            is_programs
        });
        // One that a shutdown ended is still reported as idle, if it was.
        if ending == Ending::Freed {
            self.objects.end(context.object);
        }
        outcome.and(self.resources.end(context.key, ending))
    }
}
