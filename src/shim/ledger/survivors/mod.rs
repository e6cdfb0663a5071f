//! Watches what the program does with the objects that last. A leak is memory that it never touches again.
//!
//! Nearly all objects die young, and reading a launch's arguments is dear. So as each tick begins, a [survey] picks the objects
//! that have outlived one, and launches are read only while some site has those from several ticks:
//!
//! ```text
//!  weights     ███·····     all from one tick: no launch is read, as in most of a healthy run
//!  a leak      ·▂·▂·▂·▂     from several: each launch, copy and graph is matched against the survivors
//! ```
//!
//! A survivor that has been freed stays in the list until the next survey, so each match is checked against the live table.
//! That leaves the making and freeing of objects as quick as without any of this.

mod survey;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use culeak_record::layout::{Survivor, UseWords};

use super::{Account, Key, Map, Resources, Space, stream};
use crate::guest::{Lock, on_own_stack};

pub struct Survivors {
    resources: &'static Resources,
    is_watching: AtomicBool,
    /// The number of moments with which the next tick begins, and the least for a survey before then.
    next_survey: AtomicU64,
    earliest_survey: AtomicU64,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// By the index of the site's account.
    sites: Map<u32, Site>,
    watched: Vec<Watched>,
    /// The addresses of the watched memory, lowest first, each with its position in `watched`.
    extents: Vec<(Range<u64>, usize)>,
    /// The positions of the watched plans, graphs and communicators.
    handles: Map<Key, usize>,
    /// What a table of pointers on the device leads to, with the low bits of its birth.
    in_tables: Map<Key, u32>,
    /// By executable graph.
    graphs: Map<u64, Graph>,
}

struct Site {
    account: &'static Account,
    words: &'static UseWords,
    /// What piled up until a clean-up still piled up. So the freed survivors count until the site makes another object.
    freed: Vec<Survivor>,
    found_freed_at: u64,
    /// The record has no survivors of it.
    is_blank: bool,
}

struct Watched {
    key: Key,
    account: u32,
    words: &'static UseWords,
    survivor: Survivor,
}

struct Graph {
    addresses: Vec<u64>,
    /// It may have thousands of operands, and be launched thousands of times in a tick.
    has_been_counted: bool,
}

impl Survivors {
    pub(super) fn new(resources: &'static Resources) -> Self {
        let (is_watching, next_survey, earliest_survey, state) = Default::default();
        Self { resources, is_watching, next_survey, earliest_survey, state }
    }

    /// Otherwise no use need be noted.
    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        stream::IS_RECORDED || self.is_watching.load(Relaxed)
    }

    #[inline]
    pub(super) fn survey_if_due(&self) -> io::Result<()> {
        if self.is_survey_due() { on_own_stack(|| self.survey()) } else { Ok(()) }
    }

    /// A pile that is young beside the process does not wait for the next tick.
    #[inline]
    fn is_survey_due(&self) -> bool {
        let has_doubled = self.resources.accounts.has_doubled.load(Relaxed);
        self.moments() >= self.next_survey.load(Relaxed)
            || has_doubled && self.moments() >= self.earliest_survey.load(Relaxed)
    }

    /// Any word that points into a survivor is a use of it.
    pub fn note_addresses(&self, words: &[u64]) {
        self.count_addresses(&mut self.state.lock(), words);
    }

    pub fn note_handle(&self, key: Key) {
        stream::log(format_args!("use {key}"));
        let mut state = self.state.lock();
        if let Some(&position) = state.handles.get(&key) {
            self.count_use(&mut state.watched[position]);
        }
    }

    /// Kernels can reach these from now on without being given them, so they are never taken to be unused.
    pub fn note_table(&self, entries: impl Iterator<Item = Key>) {
        let mut state = self.state.lock();
        for (entry, _) in entries.filter_map(|key| self.resources.find(key)) {
            stream::log(format_args!("table {}", entry.key()));
            state.in_tables.insert(entry.key(), entry.born);
        }
    }

    pub fn set_graphs_operands(&self, executable: u64, mut addresses: Vec<u64>) {
        addresses.sort_unstable();
        addresses.dedup();
        self.state.lock().graphs.insert(executable, Graph { addresses, has_been_counted: false });
    }

    pub fn note_graph(&self, executable: u64) {
        self.note_handle(Key { space: Space::Graph, id: executable });
        let mut state = self.state.lock();
        let Some(mut graph) = state.graphs.remove(&executable) else { return };
        if !std::mem::replace(&mut graph.has_been_counted, true) {
            self.count_addresses(&mut state, &graph.addresses);
        }
        state.graphs.insert(executable, graph);
    }

    fn count_addresses(&self, state: &mut State, words: &[u64]) {
        stream::log_addresses(words);
        for word in words {
            let after = state.extents.partition_point(|(extent, _)| extent.start <= *word);
            if let Some((extent, position)) = state.extents[..after].last()
                && extent.contains(word)
            {
                self.count_use(&mut state.watched[*position]);
            }
        }
    }

    fn count_use(&self, watched: &mut Watched) {
        if self.is_live(watched.key, watched.survivor.born as u32) {
            watched.words.count_use(&mut watched.survivor, self.moments().saturating_sub(1));
        }
    }

    fn is_live(&self, key: Key, born: u32) -> bool {
        self.resources.live.update(key, |entry| entry.born) == Some(born)
    }

    #[inline]
    fn moments(&self) -> u64 {
        self.resources.accounts.header.clock.moments()
    }
}
