//! Keeps passwords and tokens out of records and reports, because those get shared.
//!
//! No list of what is secret is ever complete, and a secret has no shape: it may be a plain word, or a number. So a value is
//! shown only if it is [plainly harmless](harmless), and every other one becomes `***`. The program's text comes by three ways:
//!
//! ```text
//!  python train.py --epochs 4321 -p hunter2         python train.py --epochs 4321 -p ***
//!  x = load("s3://key@host", device="cuda")  # …    x = load("***", device="cuda")
//!  sessions['sunshine']['loss']                     sessions[…]['loss']
//! ```
//!
//! Each is masked before it is recorded, and again when it is read, since the record may be an earlier release's. Masking
//! twice changes nothing. All of this also runs inside the program, so it keeps no state and takes no lock.

mod command;
mod entries;
mod harmless;
mod holders;
mod source;
#[cfg(test)]
mod tests;
mod tokens;

pub use self::command::mask_command;
pub(crate) use self::entries::masked_tails;
pub use self::holders::mask_holder;
pub use self::source::mask_lines;
pub use self::tokens::Syntax;
use crate::Snapshot;

const MASK: &str = "***";
/// The one label whose value is the program's own text: the names of its modules.
const LAYER: &str = "layer";

pub fn mask_label(key: &str, value: &str) -> String {
    if key == LAYER { harmless::mask_names(value) } else { value.to_owned() }
}

/// All but the command line, which the reader masks even when it reads no further.
pub(crate) fn mask_snapshot(snapshot: &mut Snapshot) {
    for site in &mut snapshot.sites {
        if let Some(sighting) = &mut site.holder {
            sighting.holder = mask_holder(std::mem::take(&mut sighting.holder));
        }
        if let Some(layer) = site.labels.get_mut(LAYER) {
            *layer = mask_label(LAYER, layer).into();
        }
    }
    source::mask_recorded_lines(snapshot);
}
