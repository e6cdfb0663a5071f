//! The record's entries for live contexts and plans, which are used again once their object has ended.

use std::io;

use culeak_record::SiteId;
use culeak_record::layout::ObjectWords;

use super::Accounts;
use crate::guest::Lock;

/// A leak of plans must not make the record grow with the run.
const MOST_OBJECTS: usize = 4096;

pub(super) struct Objects {
    accounts: &'static Accounts,
    stock: Lock<Stock>,
}

#[derive(Default)]
struct Stock {
    spare: Vec<&'static ObjectWords>,
    made: usize,
}

impl Objects {
    pub fn new(accounts: &'static Accounts) -> Self {
        Self { accounts, stock: Lock::default() }
    }

    pub fn begin(&self, site: SiteId, bytes: u64) -> io::Result<Option<&'static ObjectWords>> {
        let mut stock = self.stock.lock();
        let object = match stock.spare.pop() {
            Some(spare) => spare,
            None if stock.made == MOST_OBJECTS => return Ok(None),
            None => {
                stock.made += 1;
                self.accounts.book.lock().writer.object()?
            }
        };
        object.begin(site, bytes, (self.accounts.seconds)(), self.accounts.header.clock.moments());
        Ok(Some(object))
    }

    pub fn end(&self, object: Option<&'static ObjectWords>) {
        if let Some(object) = object {
            object.end();
            self.stock.lock().spare.push(object);
        }
    }
}
