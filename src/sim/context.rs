//! Contexts, primary and created, and each thread's stack of current ones.

use std::cell::{Cell, RefCell};
use std::collections::btree_map::{BTreeMap, Entry};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::api::{Error, Handle, Out, Result, api, require};
use crate::budget::Charge;
use crate::config::MAX_DEVICES;
use crate::device::{Device, MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR};
use crate::state::{State, state};
use crate::{MIB, arena};

const CONTEXT_BYTES: u64 = 518 * MIB;
const GREEN_CONTEXT_BYTES: u64 = 4 * MIB;
/// The stack that every device thread has from the start, within [`CONTEXT_BYTES`].
const DEFAULT_STACK_BYTES: u64 = 1024;
const STACK_SIZE: u32 = 0;
const RESIDENT_THREADS: u64 = (MULTIPROCESSORS * THREADS_PER_MULTIPROCESSOR) as u64;
const FIRST_HANDLE: Handle = 0x0c00_0000_0000;
const HANDLE_STEP: u64 = 64;
const VACANT: i32 = -1;

/// The device of each live context, readable without a lock. The first slots are for the primary contexts.
static SLOTS: [AtomicI32; 256] = [const { AtomicI32::new(VACANT) }; 256];

thread_local! {
    static CURRENT: Cell<Handle> = const { Cell::new(0) };
    /// Without a destructor, so that exit handlers can still use it.
    static PUSHED_ASIDE: ManuallyDrop<RefCell<Vec<Handle>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

#[derive(Clone, Copy, PartialEq)]
pub struct Context {
    slot: u8,
    pub device: Device,
}

impl Context {
    pub fn current() -> Result<Self> {
        Self::from_handle(CURRENT.get())
    }

    pub fn from_handle(handle: Handle) -> Result<Self> {
        let slot = u8::try_from(handle.wrapping_sub(FIRST_HANDLE) / HANDLE_STEP).map_err(|_| Error::InvalidContext)?;
        let device = Device::new(SLOTS[usize::from(slot)].load(Relaxed)).map_err(|_| Error::ContextDestroyed)?;
        Ok(Self { slot, device })
    }

    fn primary(ordinal: i32) -> Result<Self> {
        Device::new(ordinal).map(|device| Self { slot: device.index() as u8, device })
    }

    pub fn handle(self) -> Handle {
        FIRST_HANDLE + u64::from(self.slot) * HANDLE_STEP
    }
}

pub struct Contexts {
    live: BTreeMap<u8, Charge>,
    primary_retains: [u32; MAX_DEVICES],
    /// One entry for each `cuCtxAttach` that has not been undone.
    attached: Vec<Handle>,
}

impl Contexts {
    pub const fn new() -> Self {
        Self { live: BTreeMap::new(), primary_retains: [0; MAX_DEVICES], attached: Vec::new() }
    }

    fn start(&mut self, context: Context) -> Result {
        if let Entry::Vacant(vacancy) = self.live.entry(context.slot) {
            vacancy.insert(context.device.charge(CONTEXT_BYTES)?);
            SLOTS[usize::from(context.slot)].store(context.device.ordinal(), Relaxed);
        }
        Ok(())
    }

    /// Gives a stack of this size to every thread that the device can hold, or keeps a larger one unless `may_shrink`.
    pub fn size_stacks(&mut self, context: Context, bytes: u64, may_shrink: bool) -> Result {
        let charge = self.live.get_mut(&context.slot).ok_or(Error::ContextDestroyed)?;
        let needed = CONTEXT_BYTES + bytes.saturating_sub(DEFAULT_STACK_BYTES) * RESIDENT_THREADS;
        charge.resize(if may_shrink { needed } else { charge.bytes.max(needed) })
    }
}

fn end(state: &mut State, context: Context) {
    if state.contexts.live.remove(&context.slot).is_some() {
        SLOTS[usize::from(context.slot)].store(VACANT, Relaxed);
        state.drop_objects_of(context);
        arena::each().for_each(|mut arena| arena.free_all_of(context));
    }
}

fn create(ordinal: i32) -> Result<Handle> {
    let (device, contexts) = (Device::new(ordinal)?, &mut state().contexts);
    let slot = (MAX_DEVICES as u8..=u8::MAX).find(|slot| !contexts.live.contains_key(slot));
    let context = Context { slot: slot.ok_or(Error::OutOfMemory)?, device };
    contexts.start(context)?;
    push(context.handle());
    Ok(context.handle())
}

fn destroy(handle: Handle) -> Result {
    let created = Context::from_handle(handle).ok().filter(|context| usize::from(context.slot) >= MAX_DEVICES);
    end(&mut state(), created.ok_or(Error::InvalidContext)?);
    if CURRENT.get() == handle {
        pop();
    }
    Ok(())
}

fn push(handle: Handle) {
    PUSHED_ASIDE.with(|aside| aside.borrow_mut().push(CURRENT.replace(handle)));
}

fn pop() -> Handle {
    CURRENT.replace(PUSHED_ASIDE.with(|aside| aside.borrow_mut().pop().unwrap_or(0)))
}

api! {
    fn cuDevicePrimaryCtxRetain @ 7000 (handle: Out<Handle>, ordinal: i32) {
        handle.fill(|| {
            let (context, contexts) = (Context::primary(ordinal)?, &mut state().contexts);
            contexts.start(context)?;
            contexts.primary_retains[context.device.index()] += 1;
            Ok(context.handle())
        })
    }

    fn cuDevicePrimaryCtxRelease @ 7000 | cuDevicePrimaryCtxRelease_v2 @ 11000 (ordinal: i32) {
        let (context, mut state) = (Context::primary(ordinal)?, state());
        let retains = &mut state.contexts.primary_retains[context.device.index()];
        *retains = retains.checked_sub(1).ok_or(Error::InvalidContext)?;
        if *retains == 0 {
            end(&mut state, context);
        }
        Ok(())
    }

    /// The retains outlive a reset, and each may still be released.
    fn cuDevicePrimaryCtxReset @ 7000 | cuDevicePrimaryCtxReset_v2 @ 11000 (ordinal: i32) {
        end(&mut state(), Context::primary(ordinal)?);
        Ok(())
    }

    fn cuDevicePrimaryCtxGetState @ 7000 (ordinal: i32, flags: Out<u32>, active: Out<i32>) {
        flags.set(0)?;
        active.set(state().contexts.live.contains_key(&Context::primary(ordinal)?.slot).into())
    }

    fn cuCtxCreate @ 2000 | cuCtxCreate_v2 @ 3020 (handle: Out<Handle>, _flags: u32, ordinal: i32) {
        handle.fill(|| create(ordinal))
    }

    fn cuCtxCreate_v3 @ 11040 (handle: Out<Handle>, _affinities: usize, _count: i32, _flags: u32, ordinal: i32) {
        handle.fill(|| create(ordinal))
    }

    fn cuCtxCreate_v4 @ 12050 (handle: Out<Handle>, _parameters: usize, _flags: u32, ordinal: i32) {
        handle.fill(|| create(ordinal))
    }

    fn cuCtxDestroy @ 2000 | cuCtxDestroy_v2 @ 4000 (handle: Handle) {
        destroy(handle)
    }

    fn cuCtxAttach @ 2000 (handle: Out<Handle>, _flags: u32) {
        state().contexts.attached.push(Context::current()?.handle());
        handle.set(CURRENT.get())
    }

    fn cuCtxDetach @ 2000 (handle: Handle) {
        let undone = state().contexts.attached.extract_if(.., |attached| *attached == handle).next();
        undone.map_or_else(|| destroy(handle), |_| Ok(()))
    }

    fn cuGreenCtxCreate @ 12040 (handle: Out<Handle>, _resources: usize, ordinal: i32, _flags: u32) {
        handle.fill(|| Ok(state().green_contexts.insert(None, Device::new(ordinal)?.charge(GREEN_CONTEXT_BYTES)?)))
    }

    fn cuGreenCtxDestroy @ 12040 (handle: Handle) {
        state().green_contexts.remove(handle)
    }

    fn cuCtxSetCurrent @ 4000 (handle: Handle) {
        CURRENT.set(handle);
        Ok(())
    }

    fn cuCtxGetCurrent @ 4000 (handle: Out<Handle>) {
        handle.set(CURRENT.get())
    }

    fn cuCtxPushCurrent @ 2000 | cuCtxPushCurrent_v2 @ 4000 (handle: Handle) {
        Context::from_handle(handle).map(|_| push(handle))
    }

    fn cuCtxPopCurrent @ 2000 | cuCtxPopCurrent_v2 @ 4000 (handle: Out<Handle>) {
        handle.set_if_wanted(Some(pop()).filter(|&popped| popped != 0).ok_or(Error::InvalidContext)?);
        Ok(())
    }

    fn cuCtxGetDevice @ 2000 (ordinal: Out<i32>) {
        ordinal.set(Context::current()?.device.ordinal())
    }

    fn cuCtxGetDevice_v2 @ 13000 (ordinal: Out<i32>, handle: Handle) {
        ordinal.set(Context::from_handle(if handle == 0 { CURRENT.get() } else { handle })?.device.ordinal())
    }

    fn cuCtxGetLimit @ 3010 (value: Out<u64>, limit: u32) {
        require(limit == STACK_SIZE)?;
        let context = Context::current()?;
        let bytes = state().contexts.live.get(&context.slot).ok_or(Error::ContextDestroyed)?.bytes;
        value.set(DEFAULT_STACK_BYTES + (bytes - CONTEXT_BYTES) / RESIDENT_THREADS)
    }

    fn cuCtxSetLimit @ 3010 (limit: u32, value: u64) {
        let context = Context::current()?;
        if limit == STACK_SIZE { state().contexts.size_stacks(context, value, true) } else { Ok(()) }
    }
}
