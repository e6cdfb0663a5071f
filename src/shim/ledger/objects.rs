//! The record's entries for live contexts and plans, which are used again once their object has ended.

use std::io;

use culeak_record::SiteId;
use culeak_record::layout::ObjectWords;

use super::Ledger;

/// A leak of plans must not make the record grow with the run.
const MOST_OBJECTS: usize = 4096;

#[derive(Default)]
pub(super) struct Objects {
    spare: Vec<&'static ObjectWords>,
    made: usize,
}

impl Ledger {
    pub(super) fn begin_object(&self, site: SiteId, bytes: u64) -> io::Result<Option<&'static ObjectWords>> {
        let mut objects = self.objects.lock();
        let object = match objects.spare.pop() {
            Some(spare) => spare,
            None if objects.made == MOST_OBJECTS => return Ok(None),
            None => {
                objects.made += 1;
                self.with_writer(|writer| writer.object())?
            }
        };
        object.begin(site, bytes, (self.seconds)(), self.header.clock.moments());
        Ok(Some(object))
    }

    pub(super) fn end_object(&self, object: Option<&'static ObjectWords>) {
        if let Some(object) = object {
            object.end();
            self.objects.lock().spare.push(object);
        }
    }
}
