//! Blocks that live on while their memory is unmapped, as in an inference engine's sleep mode.
//!
//! They take nothing of the device then, so they count as reclaimed. Whatever is later mapped under them is their pool's
//! segment, though no new block is cut from it.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use culeak_record::Amount;

use super::live::LiveResource;
use super::{Account, Key, Resources, Space};
use crate::guest::Lock;

pub struct Sleepers {
    resources: &'static Resources,
    /// Each block's address, and its key's id. One that is freed in its sleep stays until the place is mapped again.
    blocks: Lock<BTreeSet<(u64, u64)>>,
}

impl Sleepers {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, blocks: Lock::default() }
    }

    /// A pool's segments at these addresses have been unmapped.
    pub fn unmapped(&self, addresses: Range<u64>) -> io::Result<()> {
        let (mut blocks, resources) = (self.blocks.lock(), self.resources);
        let mut fallen_asleep = Vec::new();
        resources.live.change_blocks(|entry| {
            let key = entry.key();
            if addresses.contains(&key.address()) && !entry.is_reclaimed() {
                fallen_asleep.push(*entry);
                blocks.insert((key.address(), key.id));
                *entry = entry.reclaimed();
            }
        });
        for block in fallen_asleep {
            let amount = Amount::one(block.bytes());
            resources.accounts.post(resources.account_of(&block)?, |tally, gauge| tally.reclaim(gauge, amount))?;
        }
        Ok(())
    }

    /// Memory of this site's has been mapped at these addresses.
    pub fn mapped(&self, addresses: Range<u64>, memory: &Account) -> io::Result<()> {
        let (mut blocks, resources) = (self.blocks.lock(), self.resources);
        for (_, id) in blocks.extract_if((addresses.start, 0)..(addresses.end, 0), |_| true) {
            let wake = |entry: &mut LiveResource| std::mem::replace(entry, entry.regained());
            let found = resources.live.update(Key { space: Space::Block, id }, wake);
            let Some(block) = found.filter(LiveResource::is_reclaimed) else { continue };
            let account = resources.account_of(&block)?;
            resources.accounts.mark_segment(memory, account.operation.api)?;
            resources.accounts.post(account, |tally, gauge| tally.regain(gauge, Amount::one(block.bytes())))?;
        }
        Ok(())
    }
}
