//! What a report lacks because a framework is loaded and a hook of ours found nothing to bind to, as in a newer version.

use culeak_record::Note;

use super::Modules;
use crate::guest::{ProcessLock, linked_table};

#[derive(Clone, Copy, PartialEq)]
pub struct Loss {
    pub framework: &'static str,
    /// Follows "so".
    pub consequence: &'static str,
}

/// An export that a framework should have, whenever it uses the GPU.
pub struct Expected {
    /// The start of the soname of a library by which that is known, and of the one that has the export.
    pub gpu_library: &'static str,
    pub library: &'static str,
    /// A part of the name of each hook that would do.
    pub hook: &'static str,
    pub loss: Loss,
}

linked_table! {
    pub static EXPECTED: [&'static [Expected]];
}

/// Those of hooks that are bound in some other way than by an export.
static OTHERS: ProcessLock<Vec<Loss>> = ProcessLock::new(Vec::new());

impl Loss {
    pub fn report(self) {
        let mut others = OTHERS.lock();
        if !others.contains(&self) {
            others.push(self);
        }
    }
}

impl Expected {
    fn is_missed(&self, modules: &Modules) -> bool {
        let named = |start: &str| modules.list.iter().find(|module| module.title().starts_with(start.as_bytes()));
        let (Some(_), Some(library)) = (named(self.gpu_library), named(self.library)) else { return false };
        !library.definitions.iter().any(|export| export.name.hook.is_some() && export.name.text.contains(self.hook))
    }
}

pub fn notes(modules: &Modules) -> Vec<Note> {
    let missed = EXPECTED.iter().copied().flatten().filter(|expected| expected.is_missed(modules));
    let losses = missed.map(|expected| expected.loss).chain(OTHERS.lock().clone());
    losses
        .map(|loss| Note::Unhooked { framework: loss.framework.into(), consequence: loss.consequence.into() })
        .collect()
}
