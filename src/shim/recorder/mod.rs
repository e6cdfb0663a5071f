//! Turns what a hook saw into events for the ledger: it finds the stack, the device and the cost.

mod blocks;
mod computations;
mod contexts;
mod costs;
mod descriptors;
mod frees;
mod graphs;
mod known;
mod late_frees;
mod operands;
mod places;
mod resources;
pub mod routine;
mod searches;
mod signatures;
mod sites;
mod thread;

use std::io;

use culeak_record::SiteId;

pub use self::blocks::FRACTIONS;
pub use self::computations::may_delegate;
pub use self::costs::Baseline;
pub use self::frees::Freeing;
pub use self::places::{Place, Placement};
pub use self::searches::Searches;
use self::thread::State;
pub use self::thread::{Engine, Scope, Thread};
use crate::guest::{self, clock, mix, stop};
use crate::ledger::{Account, KnownSegment, Ledger, Map, Operation};
use crate::loader::modules;
use crate::measure::Driver;
use crate::scan;
use crate::session::{self, Session};
use crate::stack::{CodeMap, Runtime, Unwinder};

/// One thread's pass through a hook.
#[derive(Clone, Copy)]
pub struct InHook {
    pub thread: &'static Thread,
    pub scope: Scope,
}

pub struct Recorder<'a> {
    pub session: &'static Session,
    pub ledger: &'static Ledger,
    pub scope: Scope,
    /// Roughly, in seconds. Zero for a free.
    pub now: f64,
    pub local: &'a mut Local,
    thread: &'static Thread,
    unwinder: &'a mut Unwinder,
}

/// A thread's caches, which hold for one session.
#[derive(Default)]
pub struct Local {
    session: usize,
    /// The generation of the modules in which `driver` was found.
    generation: u64,
    pub driver: Driver,
    /// Where NCCL has yet to write a communicator, and the site of the call that asked for it.
    pub awaited_results: Vec<(usize, &'static Account)>,
    pub searches: Searches,
    signatures: signatures::Signatures,
    /// Room for a launch's operands.
    addresses: Vec<u64>,
    sites: known::KnownSites,
    /// The sites of blocks that were made for another thread, by that thread's stack.
    delegated_sites: Map<(SiteId, Operation), &'static Account>,
    /// Those of blocks that were made in a backward pass, by their own site and that of the line that they are for.
    backward_sites: Map<(SiteId, SiteId), &'static Account>,
    /// The sites of the thread's first calls.
    first_sites: Vec<SiteId>,
    latest_context: places::LatestContext,
    latest_segment: Option<KnownSegment>,
    /// The kernels and other handles that have had their first use, by context, each with the unloads until its latest.
    first_uses: Map<u64, u64>,
    /// For how many more blocks to look for a segment, after the thread has taken memory from the driver.
    segment_searches: u32,
    runtime_calls: late_frees::RuntimeCalls,
}

impl InHook {
    /// `None` where a hook should only forward.
    #[inline]
    pub fn enter() -> Option<Self> {
        if stop::has_stopped() {
            return None;
        }
        let thread = Thread::current()?;
        let scope = thread.scope();
        if scope == Scope::Driver {
            thread.has_missed_a_call.set(true);
            return None;
        }
        Some(Self { thread, scope })
    }

    /// For hooks that do no harm when they are reached twice for one call, whatever the scope.
    #[inline]
    pub fn enter_unchecked() -> Option<Self> {
        if stop::has_stopped() {
            return None;
        }
        Thread::current().map(|thread| Self { thread, scope: thread.unchecked_scope() })
    }

    /// A launch is too quick for all that [`Self::record`] does, so this looks only at what the thread already knows.
    #[inline]
    pub fn is_routine(self, function: &'static str, handle: u64, now: f64) -> bool {
        let (Some(session), Ok(state)) = (session::current(), self.thread.state.try_borrow()) else { return true };
        state.local.holds_for(session)
            && state.local.first_uses.get(&state.local.use_key(&session.ledger, function, handle))
                == Some(&session.ledger.contexts.unloads())
            && !session.budgets.is_sample_due(now)
    }

    /// Counts a launch, a copy or a fill. That is nearly always one addition: only the start of a tick takes a lock.
    #[inline]
    pub fn count_work(self, now: f64) {
        let Some(session) = session::current().filter(|_| !self.thread.is_at_our_work()) else { return };
        if session.ledger.accounts.count_work_unstamped(1, now) {
            self.record_untimed(|recorder| {
                recorder.ledger.accounts.stamp();
                Ok(())
            });
        }
    }

    /// For work that only notes a use, and so is needless while nothing is watched.
    #[inline]
    pub fn record_use(self, work: impl FnOnce(&mut Recorder) -> io::Result<()>) {
        if is_watching() && !self.thread.is_at_our_work() {
            self.record_untimed(work);
        }
    }

    /// `None` if this thread is already at our work, or if the work failed, which stops all recording.
    #[inline]
    pub fn record<T>(self, work: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
        self.record_without_sampling(|recorder| {
            let result = work(recorder)?;
            recorder.sample_if_due().map(|()| result)
        })
    }

    /// For a call that must not be held up.
    #[inline]
    pub fn record_without_sampling<T>(self, work: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
        self.record_untimed(|recorder| {
            recorder.now = clock::rough_seconds();
            work(recorder)
        })
    }

    /// For a free, which has no use for the time, and starts no record.
    #[inline]
    pub fn record_free<T>(self, work: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
        session::current().and_then(|_| self.record_untimed(work))
    }

    #[inline]
    fn record_untimed<T>(self, work: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
        let Ok(mut state) = self.thread.state.try_borrow_mut() else {
            self.thread.has_missed_a_call.set(true);
            return None;
        };
        let work = || match self.recorder(&mut state).and_then(|mut recorder| work(&mut recorder)) {
            Ok(result) => result,
            Err(error) => give_up_on(&error),
        };
        guest::keep_errno(|| guest::contain(work))
    }

    /// Records nothing. Like any recording, it begins by posting the journal and ends with a sample if one is due.
    #[cold]
    #[inline(never)]
    pub fn catch_up() {
        Self::enter().and_then(|in_hook| in_hook.record(|_| Ok(())));
    }

    /// For calls that are no use of CUDA by themselves, and so start no record.
    #[inline]
    pub fn record_if_started<T>(self, work: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
        session::current().and_then(|_| self.record(work))
    }

    #[inline(always)]
    fn recorder(self, state: &mut State) -> io::Result<Recorder<'_>> {
        let current = session::current().filter(|session| state.local.holds_for(session));
        let session = current.filter(|_| state.unwinder.knows_stack()).map_or_else(|| state.renew(), Ok)?;
        session.ledger.catch_up()?;
        Ok(self.recorder_of(session, state))
    }

    #[inline(always)]
    fn recorder_of<'a>(self, session: &'static Session, state: &'a mut State) -> Recorder<'a> {
        let (Self { thread, scope }, State { unwinder, local }) = (self, state);
        Recorder { session, ledger: &session.ledger, scope, now: 0.0, local, thread, unwinder }
    }
}

impl Recorder<'_> {
    /// Looks for pointers to what a native program has yet to free, as its exit begins.
    pub fn scan_for_pointers(&mut self) -> io::Result<()> {
        let code_map = self.unwinder.code_map();
        if !self.session.settings.wants_scan() || code_map.python.is_some() || code_map.julia.is_some() {
            return Ok(());
        }
        let modules = code_map.modules.clone();
        let exit = modules.definer("exit").and_then(|libc| libc.definition("exit"));
        // Once `main` has returned, all that is left on the stack is stale.
        let stack_pointer = exit.and_then(|exit| self.unwinder.call_of(&exit.range));
        guest::on_large_stack(|| scan::run(self.ledger, &modules, stack_pointer))
    }

    pub fn julia_runtime(&mut self) -> Option<Runtime> {
        self.unwinder.code_map().julia.as_ref()?.runtime
    }
}

/// Whether any use of memory or of a handle is to be noted.
#[inline(always)]
pub fn is_watching() -> bool {
    session::current().is_some_and(|session| session.ledger.survivors.is_watching()) && !stop::has_stopped()
}

#[cold]
fn give_up_on(error: &io::Error) -> ! {
    if error.kind() == io::ErrorKind::OutOfMemory {
        stop::give_up(stop::OUT_OF_MEMORY)
    }
    stop::give_up(&error.to_string())
}

impl State {
    #[cold]
    fn renew(&mut self) -> io::Result<&'static Session> {
        let session = session::current().map_or_else(session::start, Ok)?;
        self.local.renew(session, self.unwinder.code_map());
        Ok(session)
    }
}

impl Local {
    #[inline]
    fn holds_for(&self, session: &Session) -> bool {
        self.session == std::ptr::from_ref(session) as usize && self.generation == modules::generation()
    }

    #[inline]
    fn use_key(&self, ledger: &Ledger, function: &'static str, handle: u64) -> u64 {
        let context = ledger.contexts.are_several().then(|| self.driver.current_context()).flatten().unwrap_or(0);
        mix(mix(context, ledger.contexts.generation()) ^ function.as_ptr() as u64, handle)
    }

    fn note_end_of_thread(&mut self) {
        let mut sites = std::mem::take(&mut self.first_sites);
        sites.sort_unstable_by_key(|site| site.0);
        sites.dedup();
        if let Some(session) =
            session::current().filter(|session| self.session == std::ptr::from_ref(*session) as usize)
        {
            // A full record lacks only the label.
            let _ = guest::on_own_stack(|| session.ledger.holders.note_ended_thread(sites.into_iter()));
        }
    }

    fn renew(&mut self, session: &Session, code_map: &CodeMap) {
        if self.session != std::ptr::from_ref(session) as usize {
            *self = Self { session: std::ptr::from_ref(session) as usize, ..Self::default() };
        }
        (self.generation, self.driver) = (code_map.generation, Driver::find(&code_map.modules));
        self.sites.keep_only_if(code_map.validity());
    }
}
