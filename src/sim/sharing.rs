//! Memory that another process or API owns. Opening it costs this process nothing.

use crate::api::{Error, Handle, Out, api, require};
use crate::arena::{self, Backing, Range};
use crate::context::Context;
use crate::state::state;

/// `CUipcMemHandle`: 64 bytes that the program passes around by value.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Ticket {
    pid: u64,
    address: u64,
    bytes: u64,
    padding: [u64; 5],
}

/// A ticket that is opened again gives the same address, and must be closed as often.
pub struct Opened {
    pub context: Context,
    ticket: Ticket,
    address: u64,
}

api! {
    fn cuIpcGetMemHandle @ 4010 (ticket: Out<Ticket>, address: u64) {
        let (address, bytes) = arena::surrounding(address).ok_or(Error::InvalidValue)?;
        ticket.set(Ticket { pid: std::process::id().into(), address, bytes, padding: [0; 5] })
    }

    fn cuIpcOpenMemHandle @ 4010 | cuIpcOpenMemHandle_v2 @ 11000 (address: Out<u64>, ticket: Ticket, _flags: u32) {
        let (context, opened) = (Context::current()?, &mut state().opened);
        require(ticket.bytes > 0)?;
        if ticket.pid == u64::from(std::process::id()) {
            return Err(Error::InvalidContext);
        }
        address.fill(|| {
            let address = match opened.iter().find(|earlier| (earlier.ticket, earlier.context) == (ticket, context)) {
                Some(earlier) => earlier.address,
                None => arena::place(Range { bytes: ticket.bytes, context: Some(context), backing: Backing::Opened })?,
            };
            opened.push(Opened { context, ticket, address });
            Ok(address)
        })
    }

    fn cuIpcCloseMemHandle @ 4010 (address: u64) {
        let opened = &mut state().opened;
        opened.swap_remove(opened.iter().position(|one| one.address == address).ok_or(Error::InvalidValue)?);
        if opened.iter().any(|one| one.address == address) { Ok(()) } else { arena::remove(address, |_| true) }
    }

    fn cuMemImportFromShareableHandle @ 10020 (handle: Out<Handle>, _descriptor: usize, _handle_type: u32) {
        handle.fill(|| Ok(state().virtual_memory.adopt(None)))
    }

    fn cuImportExternalMemory @ 10000 (memory: Out<Handle>, description: usize) {
        require(description != 0)?;
        memory.fill(|| Ok(state().external.insert(Some(Context::current()?), ())))
    }

    fn cuExternalMemoryGetMappedBuffer @ 10000 (address: Out<u64>, memory: Handle, part: Option<&[u64; 2]>) {
        let (context, &[_offset, bytes]) = (Context::current()?, part.ok_or(Error::InvalidValue)?);
        state().external.get(memory)?;
        address.fill(|| arena::place(Range { bytes, context: Some(context), backing: Backing::External }))
    }

    fn cuDestroyExternalMemory @ 10000 (memory: Handle) {
        state().external.remove(memory)
    }
}
