//! Finds the site of the call that is being made.

use std::io;

use culeak_record::{Kind, Role};
use hashbrown::HashTable;

use super::Recorder;
use crate::guest::{SMALL_STACK, Scope, on_own_stack};
use crate::ledger::{Account, Call, Frame, Stack};
use crate::loader::names;
use crate::stack::{Registers, mix};

/// Code that is compiled again and again has ever new fingerprints, for the same few sites.
const MOST_FINGERPRINTS: usize = 1 << 18;

const NVIDIA_LIBRARIES: [&str; 9] = [
    "libcublas",
    "libcudnn",
    "libcufft",
    "libcufile",
    "libcupti",
    "libcurand",
    "libcusolver",
    "libcusparse",
    "libnccl",
];

#[derive(Default)]
pub(super) struct Sites {
    era: (u64, bool, bool),
    by_fingerprint: HashTable<(u64, &'static Account)>,
}

impl Sites {
    pub fn keep_only_from(&mut self, era: (u64, bool, bool)) {
        if std::mem::replace(&mut self.era, era) != era {
            self.by_fingerprint.clear();
        }
    }

    #[inline]
    fn get(&self, fingerprint: u64) -> Option<&'static Account> {
        self.by_fingerprint.find(fingerprint, |known| known.0 == fingerprint).map(|known| known.1)
    }

    fn insert(&mut self, fingerprint: u64, account: &'static Account) {
        if self.by_fingerprint.len() == MOST_FINGERPRINTS {
            self.by_fingerprint.clear();
        }
        self.by_fingerprint.insert_unique(fingerprint, (fingerprint, account), |known| known.0);
    }
}

impl Recorder<'_> {
    /// `function` is the hook's name.
    #[inline(never)]
    pub fn site(&mut self, kind: Kind, function: &'static str, device: Option<u32>) -> io::Result<&'static Account> {
        let (start, depth) = (Registers::here(), self.session.settings.depth);
        let seed = mix(mix(function.as_ptr() as u64, kind as u64), device.map_or(0, |device| u64::from(device) + 1));
        if let Some(known) = self.unwinder.fingerprint(start, depth, seed).and_then(|seen| self.local.sites.get(seen)) {
            return Ok(known);
        }
        on_own_stack(SMALL_STACK, || {
            let stack = self.unwinder.capture(start, depth, &self.session.julia_names);
            let call = Call { kind, api: names::stem(function), device };
            let account = self.ledger.site(call, role(kind, self.scope, &stack), &stack)?;
            if let Some(fingerprint) = self.unwinder.fingerprint(start, depth, seed) {
                self.local.sites.insert(fingerprint, account);
            }
            Ok(account)
        })
    }
}

/// As far as the names of the calling libraries tell. A report knows more, from their symbols.
fn role(kind: Kind, scope: Scope, stack: &Stack) -> Role {
    let mut callers = stack.frames.iter().map(|frame| match frame {
        Frame::Native { module, .. } => module.soname.as_deref().or(module.path.rsplit('/').next()).unwrap_or_default(),
        Frame::Source(_) => "",
    });
    let is_through_runtime = callers.clone().next().is_some_and(|name| name.starts_with("libcudart"));
    let caller = callers.find(|name| !name.starts_with("libcudart")).unwrap_or_default();
    match kind {
        Kind::Context | Kind::Block => Role::Program,
        _ if kind.is_call() => Role::Program,
        _ if matches!(scope, Scope::Owner(_)) => Role::Library,
        _ if NVIDIA_LIBRARIES.iter().any(|library| caller.starts_with(library)) => Role::Library,
        _ if scope == Scope::Pool && kind.is_memory() => Role::Segment,
        // The runtime loads each of the program's kernels by itself, and PyTorch makes a fixed set of streams.
        Kind::Module if is_through_runtime => Role::Library,
        Kind::Stream if caller.starts_with("libc10_cuda") => Role::Library,
        _ => Role::Program,
    }
}
