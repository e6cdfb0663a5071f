//! Numba, which queues the arrays that it is told to free.

use crate::Location;

/// It empties the queue at so many entries, or at one such part of the device.
pub const LONGEST_QUEUE: u64 = 10;
pub const PARTS_OF_A_DEVICE: u64 = 5;

pub fn is_array(stack: &[&Location]) -> bool {
    stack.iter().any(|frame| frame.file().ends_with("/cudadrv/driver.py"))
}
