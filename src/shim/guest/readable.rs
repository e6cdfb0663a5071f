//! Reads memory that may not be there, without a fault.

use std::ops::Range;

/// The smallest page of any machine that we run on.
const PAGE: usize = 4096;

/// A run of addresses that is known to be readable. It moves to each other page that proves to be.
#[derive(Default)]
pub struct Window {
    start: usize,
    bytes: usize,
}

impl Window {
    /// # Safety
    /// The range must stay readable for as long as the window is used.
    #[inline]
    pub unsafe fn over(range: Range<usize>) -> Self {
        Self { start: range.start, bytes: range.len() }
    }

    /// # Safety
    /// The address must stay readable for as long as the window is used.
    #[inline]
    pub unsafe fn around(address: usize) -> Self {
        Self { start: address & !(PAGE - 1), bytes: PAGE }
    }

    #[inline]
    pub fn word(&mut self, address: usize) -> Option<usize> {
        // SAFETY: windows begin and end at aligned addresses, so the whole word is inside a readable one.
        (address.is_multiple_of(8) && self.reach(address)).then(|| unsafe { (address as *const usize).read_volatile() })
    }

    pub fn byte(&mut self, address: usize) -> Option<u8> {
        // SAFETY: the address is inside a readable window.
        self.reach(address).then(|| unsafe { (address as *const u8).read_volatile() })
    }

    /// Whether all of these bytes can be read.
    #[inline]
    pub fn covers(&mut self, start: usize, bytes: usize) -> bool {
        let Some(end) = start.checked_add(bytes) else { return false };
        let later_pages = ((start | (PAGE - 1)).saturating_add(1)..end).step_by(PAGE);
        std::iter::once(start).chain(later_pages).all(|address| self.reach(address))
    }

    /// The bytes before the NUL. `None` if there are more than `most`, or if some cannot be read.
    pub fn text(&mut self, start: usize, most: usize) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() <= most {
            match self.byte(start.checked_add(text.len())?)? {
                0 => return Some(text),
                byte => text.push(byte),
            }
        }
        None
    }

    #[inline]
    fn reach(&mut self, address: usize) -> bool {
        if address.wrapping_sub(self.start) < self.bytes {
            return true;
        }
        let page = address & !(PAGE - 1);
        let is_readable = is_readable(address & !3);
        if is_readable {
            *self = Self { start: page, bytes: PAGE };
        }
        is_readable
    }
}

/// Has the kernel compare the word with a value and then move no waiters, which fails with `EFAULT` if it cannot be read.
#[cold]
fn is_readable(address: usize) -> bool {
    let (operation, elsewhere) = (libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG, 0_u32);
    super::keep_errno(|| {
        // SAFETY: with no waiter to wake or move, the call changes nothing.
        let status = unsafe { libc::syscall(libc::SYS_futex, address, operation, 0, 0_usize, &raw const elsewhere, 0) };
        status == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_readable_memory_is_read() {
        let words = [0_usize, 42];
        // SAFETY: a fresh anonymous mapping touches nothing else.
        let guard =
            unsafe { libc::mmap(std::ptr::null_mut(), PAGE, 0, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) };
        let mut window = Window::default();
        assert_eq!(window.word(&raw const words[1] as usize), Some(42));
        for unreadable in [0, 8, guard as usize, usize::MAX - 7, &raw const words as usize + 1] {
            assert_eq!(window.word(unreadable), None, "{unreadable:#x}");
        }
    }
}
