//! Memory that a pool holds and no live block uses.

use culeak_record::{Device, Role};

use super::{Condition, Finding, Scope, objects};
use crate::pools::{self, Blocks};
use crate::words::{bytes, counted, on_devices, sum};
use crate::{Site, judge};

/// Healthy training has been seen to hold 3.3 times the most that it used.
const TIMES_THE_USE: u64 = 4;
/// A pool of a program's own that has taken fewer segments made a reservation, and did not grow.
const SEGMENTS_OF_GROWTH: u64 = 5;

/// The visible pools of one device, which are nearly always one.
struct Pools<'a> {
    scope: &'a Scope<'a>,
    device: &'a Device,
    /// The largest first.
    segments: Vec<&'a Site>,
    blocks: Vec<&'a Site>,
    api: &'a str,
}

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let pools = scope.snapshot.devices.iter().filter_map(|device| Pools::on(scope, device));
    pools
        .filter_map(|pools| pools.beside_failure().or_else(|| pools.outgrown()).or_else(|| pools.beside_child()))
        .collect()
}

impl<'a> Pools<'a> {
    fn on(scope: &'a Scope<'a>, device: &'a Device) -> Option<Self> {
        let is_here = |site: &Site| site.device == Some(device.info.ordinal) && site.kind.occupies_device();
        let segments = scope.candidates(|site| is_here(site) && site.is_drivers_segment());
        let blocks: Vec<&Site> = scope.sites.iter().filter(|site| is_here(site) && site.is_block_in_use()).collect();
        let api = segments.first()?.labels.get("pool").unwrap_or(&blocks.first()?.api);
        Some(Self { scope, device, segments, blocks, api })
    }

    fn description(&self) -> &'static Blocks {
        pools::of_blocks(self.api).map_or(&Blocks::PLAIN, |pool| &pool.blocks)
    }

    fn is_reservation(&self) -> bool {
        match pools::of_blocks(self.api) {
            Some(pool) => pool.blocks.reserves_ahead,
            None => sum(self.segments.iter().map(|site| site.total.count)) < SEGMENTS_OF_GROWTH,
        }
    }

    fn matters(&self, idle: u64) -> bool {
        judge::matters(idle, self.device.info.capacity)
    }

    fn finding(&self, idle: u64, message: String) -> Finding {
        let message = format!("{}{} {message}", pools::title(self.api), on_devices([Some(self.device.info.ordinal)]));
        self.scope
            .finding_across(&self.segments, message)
            .details(self.scope.largest_places(&self.segments, |site| site.peak.bytes))
            .data("idle_bytes", idle)
            .data("pool", pools::of_blocks(self.api).map_or(self.api, |pool| pool.name))
            .weight(idle)
    }

    fn outgrown(&self) -> Option<Finding> {
        // Neither figure is of one moment, so each errs on the pool's side.
        let idle = self.device.held_peak_bytes.saturating_sub(self.device.peak_bytes);
        let contexts = self
            .scope
            .sites
            .iter()
            .filter(|site| site.kind == culeak_record::Kind::Context && site.device == self.segments[0].device);
        let beside_contexts =
            self.device.peak_bytes.saturating_sub(sum(contexts.map(|site| site.at_device_peak.bytes)));
        let in_use = sum(self.blocks.iter().map(|site| site.peak.bytes)).min(beside_contexts);
        if self.is_reservation() || !self.matters(idle) || idle / (TIMES_THE_USE - 1) < in_use {
            return None;
        }
        let used_at_peak = sum(self.blocks.iter().map(|site| site.at_device_peak.bytes));
        let message =
            format!("grew to {}, though at most {} was in use", bytes(idle + used_at_peak), bytes(used_at_peak));
        let taken = objects(self.scope.tally(&self.segments).total, &self.segments, "segment");
        let (cause, advice) = if self.passed_over_what_would_fit() {
            let advice = "wait for the stream that uses them, as with stream.synchronize(), or use fewer streams";
            ("freed blocks of the right size were not reused, as they waited for another stream", vec![advice])
        } else {
            let description = self.description();
            let advice = description.fragmentation_advice.into_iter().chain(description.idle_advice);
            (
                "it keeps a segment for each earlier size",
                advice.chain(["or pad the sizes to a few fixed ones"]).collect(),
            )
        };
        Some(self.finding(idle, message).details([format!("it took {taken}: {cause}")]).advice(advice))
    }

    /// The line that made it grow most always asked for the same size, and held few blocks at once.
    fn passed_over_what_would_fit(&self) -> bool {
        let at_line = |sites: &[&'a Site]| {
            let same = sites.iter().copied().filter(|site| site.place_identity == self.segments[0].place_identity);
            Vec::from_iter(same)
        };
        let (segments, blocks) = (self.scope.tally(&at_line(&self.segments)), at_line(&self.blocks));
        let has_one_size =
            |site: &&Site| site.total.bytes / site.total.count.max(1) == site.peak.bytes / site.peak.count.max(1);
        !blocks.is_empty()
            && blocks.iter().all(has_one_size)
            && segments.peak.count / TIMES_THE_USE >= self.scope.tally(&blocks).peak.count
    }

    /// A request that was not the pool's. One of its own that fails beside idle memory is `fragmentation`.
    fn beside_failure(&self) -> Option<Finding> {
        let (failed, requested, idle) = self.scope.snapshot.failures.iter().find_map(|failure| {
            let (site, idle) = (self.scope.site(failure.site), failure.idle_bytes?);
            let is_others = site.device == self.segments[0].device
                && site.kind.occupies_device()
                && site.role != Role::Segment
                && &*site.api != self.api;
            let would_fit = idle >= failure.requested_bytes.unwrap_or(0) && idle > failure.own_bytes.unwrap_or(0) / 2;
            (is_others && would_fit && !failure.recovered && self.matters(idle)).then_some((
                site,
                failure.requested_bytes,
                idle,
            ))
        })?;
        let request = requested.map_or_else(|| counted(1, failed.noun()), bytes);
        let finding = self
            .finding(idle, format!("had {} idle when a request from outside it failed", bytes(idle)))
            .details([format!("{} asked for {request} at {}", failed.api, self.scope.place_name(failed))])
            .advice([self.description().idle_advice.unwrap_or("have the pool give back what it does not use")]);
        Some(finding.evidence([failed]))
    }

    /// A process that waits for its worker does no work itself, so the wait is its longest tick, or follows the last.
    fn beside_child(&self) -> Option<Finding> {
        let (clock, end) = (&self.scope.snapshot.clock, self.scope.snapshot.seconds);
        let edges: Vec<f64> = clock.tick_starts.iter().copied().chain([clock.last_seconds, end]).collect();
        let (tick, pause) =
            edges.windows(2).enumerate().max_by(|(_, a), (_, b)| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
        let (segments, blocks) = (self.scope.tally(&self.segments), self.scope.tally(&self.blocks));
        let (held, in_use) = match segments.ticks.get(tick).zip(blocks.ticks.get(tick)) {
            Some((segments, blocks)) => (segments.end_bytes, blocks.floor.bytes),
            None => (segments.live.bytes, blocks.live.bytes),
        };
        let idle = Some(held.saturating_sub(in_use)).filter(|&idle| idle > held / 2 && self.matters(idle))?;
        let advice = self.description().idle_advice.unwrap_or("have the pool give back what it does not use");
        let finding =
            self.finding(idle, format!("kept {} idle while a child process worked", bytes(idle))).advice([advice]);
        let (device, must_fail) = (self.device.info.ordinal, self.is_reservation());
        Some(Finding {
            condition: Some(Condition::ChildWorks { device, seconds: pause[0]..pause[1], must_fail }),
            ..finding
        })
    }
}
