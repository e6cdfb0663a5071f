//! Finds the site of the call that is being made.

use std::io;

use culeak_record::{Kind, Role};

use super::Recorder;
use crate::guest::{Scope, on_own_stack};
use crate::ledger::{Account, Call, Frame, Stack};
use crate::loader::names;
use crate::stack::{Registers, mix};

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

impl Recorder<'_> {
    /// `function` is the hook's name.
    #[inline(never)]
    pub fn site(&mut self, kind: Kind, function: &'static str, device: Option<u32>) -> io::Result<&'static Account> {
        let start = Registers::here();
        let seed =
            mix(function.as_ptr() as u64, (kind as u64) << 40 | device.map_or(0, |device| u64::from(device) + 1));
        let sources = self.unwinder.source_fingerprint(self.session.settings.depth, seed);
        match self.local.sites.by_trail(sources, start, self.unwinder) {
            Ok(known) => Ok(known),
            Err(has_room) => self.walk_to_site(Call { kind, api: function, device }, start, sources, has_room),
        }
    }

    #[inline(never)]
    fn walk_to_site(
        &mut self,
        call: Call,
        start: Registers,
        sources: u64,
        has_room: bool,
    ) -> io::Result<&'static Account> {
        let depth = self.session.settings.depth;
        if let Some(known) =
            self.unwinder.fingerprint(start, depth, sources).and_then(|seen| self.local.sites.get(seen))
        {
            // Only a stack that comes again is worth a trail.
            if let Some(trail) = has_room.then(|| self.unwinder.trail(start, depth)).flatten() {
                self.local.sites.add_trail(sources, start, trail, known);
            }
            return Ok(known);
        }
        on_own_stack(|| {
            let stack = self.unwinder.capture(start, depth, &self.session.julia_names);
            let role = role(call.kind, self.scope, &stack);
            let account = self.ledger.site(Call { api: names::stem(call.api), ..call }, role, &stack)?;
            if let Some(fingerprint) = self.unwinder.fingerprint(start, depth, sources) {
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
