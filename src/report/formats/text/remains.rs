//! What was left at the end of a run that had no growth, by its holders. It finds a model that survived `del`.

use std::cmp::Reverse;
use std::io::{self, Write};

use crate::findings::held_by;
use crate::judge::BYTES_THAT_MATTER;
use crate::tally::group_by;
use crate::words::{MIB, bytes, inert, sum};
use crate::{ProcessReport, Rule, Site};

const HOLDERS_LISTED: usize = 5;

pub fn write(report: &ProcessReport, out: &mut dyn Write) -> io::Result<()> {
    let size = |sites: &[&Site]| sum(sites.iter().map(|site| site.live.bytes));
    let held: Vec<&Site> = report.sites.iter().filter(|site| site.holder.is_some()).collect();
    let is_told = report.findings.iter().any(|finding| matches!(finding.rule, Rule::Growth | Rule::Leak));
    if is_told || size(&held) < BYTES_THAT_MATTER / 8 {
        return Ok(());
    }
    let mut holders = group_by(held, |site| site.holder.as_deref().map(held_by));
    holders.sort_by_key(|same| Reverse(size(same)));
    writeln!(out, "The largest holders of what was left:")?;
    for same in holders.iter().take(HOLDERS_LISTED).filter(|same| size(same) >= MIB) {
        let holder = same[0].holder.as_deref().map(held_by).unwrap_or_default();
        let place =
            same.iter().max_by_key(|site| site.live.bytes).map(|site| report.place_name(site)).unwrap_or_default();
        writeln!(out, "{:>12}  {}", bytes(size(same)), inert(&format!("from {place}, {holder}")))?;
    }
    Ok(())
}
