//! Frees by static destructors that run after the driver has shut down.
//!
//! Such a `cudaFree` never reaches the driver's own, and a static runtime cannot be hooked. All that we see is the runtime
//! asking for its context. The stack then names the runtime's function, and its argument is still in a register that calls
//! preserve. Other pointers may be in those too, and a stripped program has no names. So each call that is known to be a free
//! proves one of them freed, and the record says if more were taken to be.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::captured::Frame;
use culeak_report::recording;

use super::Recorder;
use crate::guest::on_own_stack;
use crate::ledger::{Ending, Key, Map, Space};
use crate::stack::Registers;

const FREES: [(&str, Space); 12] = [
    ("cudaFree", Space::Address),
    ("cudaFreeAsync", Space::Address),
    ("cudaFreeHost", Space::Address),
    ("cudaIpcCloseMemHandle", Space::Address),
    ("cudaHostUnregister", Space::Registered),
    ("cudaFreeArray", Space::Array),
    ("cudaFreeMipmappedArray", Space::Array),
    ("cudaStreamDestroy", Space::Stream),
    ("cudaEventDestroy", Space::Event),
    ("cudaGraphDestroy", Space::Graph),
    ("cudaGraphExecDestroy", Space::Graph),
    ("cudaMemPoolDestroy", Space::Pool),
];
/// How far inside the runtime the question is asked.
const RUNTIME_FRAMES: usize = 8;
/// Smaller numbers are as likely to be counters as handles.
const LOWEST_HANDLE: u64 = 1 << 16;

/// By a frame's module and offset, the runtime's function that it is in. Each look-up is a pass over a symbol table.
pub(super) type RuntimeCalls = Map<(String, u64), Option<String>>;

impl Recorder<'_> {
    pub fn note_late_call(&mut self) -> io::Result<()> {
        let values = self.unwinder.preserved_registers();
        let call = self.runtime_call();
        let mut spaces = Vec::from_iter(
            FREES.iter().filter(|(name, _)| call.as_ref().is_none_or(|call| call == name)).map(|&(_, space)| space),
        );
        spaces.dedup();
        if call.is_some() && !spaces.is_empty() {
            self.session.unproven_frees.fetch_sub(1, Relaxed);
        }
        for id in values.into_iter().filter(|&value| value >= LOWEST_HANDLE) {
            for key in spaces.iter().map(|&space| Key { space, id }) {
                let Some((_, account)) = self.ledger.resources.find(key) else { continue };
                self.session.unproven_frees.fetch_add(account.is_programs().into(), Relaxed);
                self.ledger.resources.end(key, Ending::Freed)?;
            }
        }
        Ok(())
    }

    /// The innermost function of the runtime's on the stack, without its variant.
    #[inline(never)]
    fn runtime_call(&mut self) -> Option<String> {
        let start = Registers::here();
        on_own_stack(|| {
            let stack = self.unwinder.capture(start, RUNTIME_FRAMES, &self.session.julia_names);
            stack.frames.iter().find_map(|frame| {
                let Frame::Native { module, offset } = frame else { return None };
                let look_up = || {
                    let _plugs = culeak_record::plug_closed_streams();
                    let symbol = recording::symbols_at(module, &[*offset]).pop()??;
                    symbol.starts_with("cuda").then(|| crate::loader::names::stem(&symbol).to_owned())
                };
                self.local.runtime_calls.entry((module.path.clone(), *offset)).or_insert_with(look_up).clone()
            })
        })
    }
}
