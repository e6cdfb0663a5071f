//! What is worked out once for a location, and not for each stack and each record that it is in.

use std::sync::Arc;

use foldhash::HashMap;

use crate::frameworks::pytorch::{self, Sign};
use crate::pools::{self, Membership};
use crate::symbols::Digest;
use crate::{Location, Owner};

#[derive(Clone, Copy)]
pub struct Facts {
    pub key: Digest,
    pub identity: Digest,
    pub membership: Membership,
    pub sign: Option<Sign>,
    pub is_interpreter: bool,
}

/// By each location's address, which stays its own because the location is kept here too.
#[derive(Default)]
pub struct KnownFacts(HashMap<usize, (Arc<Location>, Facts)>);

impl KnownFacts {
    pub(super) fn of(&mut self, locations: &[Arc<Location>]) -> Vec<Facts> {
        let facts = |at: &Arc<Location>| {
            let learn = || {
                let is_interpreter = at.owner == Owner::Interpreter;
                (
                    at.clone(),
                    Facts {
                        key: at.key(),
                        identity: at.identity(),
                        membership: pools::of_frame(at),
                        sign: pytorch::sign_of(at),
                        is_interpreter,
                    },
                )
            };
            self.0.entry(Arc::as_ptr(at).addr()).or_insert_with(learn).1
        };
        locations.iter().map(facts).collect()
    }
}
