//! What each framework's frames say of a site, a file for each. A stack goes in, innermost frame first, and labels or advice come
//! out. What its pool is like is in [`crate::pools`].

pub mod julia;
pub mod numba;
pub mod pytorch;
pub mod xla;

use crate::Location;

/// For objects that a framework keeps on the program's behalf.
pub fn growth_advice(stack: &[&Location]) -> Option<&'static str> {
    xla::growth_advice(stack).or_else(|| pytorch::growth_advice(stack)).or_else(|| julia::growth_advice(stack))
}
