//! Device or host memory that keeps rising while no site accounts for it.

mod climb;

use culeak_record::{Kind, Note, Sample};

use self::climb::{Climb, Step};
use super::{Finding, Scope};
use crate::Verdict;
use crate::judge::{BYTES_THAT_MATTER, LARGEST_SET};
use crate::words::{bytes, duration, sparkline, sum};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    if !scope.filter.admits_without_site(scope.rule) {
        return Vec::new();
    }
    let devices = scope.snapshot.devices.iter().filter(|device| scope.filter.shows_device(Some(device.info.ordinal)));
    // The driver counts what is opened from another process, which the books do not.
    let imported = sum(scope.sites.iter().filter(|site| site.kind == Kind::Imported).map(|site| site.peak.bytes));
    let devices = devices.filter_map(|device| finding(scope, Some(device.info.ordinal), &device.samples));
    let devices = devices.filter(|finding| finding.weight / 2 > imported);
    // Each graph, module, plan, handle or stream costs host memory too, so their growth is the explanation.
    let objects_grow = scope.sites.iter().any(|site| site.verdict == Verdict::Growing && !site.kind.is_memory());
    // So it is on the device, if there was no time to measure them all.
    let devices = devices.filter(|_| !(objects_grow && scope.has_note(&Note::MeasuringSkipped)));
    let host = without_loading_of_kernels(scope, &scope.snapshot.host.samples);
    devices.chain(finding(scope, None, &host).filter(|_| !objects_grow)).collect()
}

/// Compiling and loading a kernel takes host memory, so what was gained while any was loaded is explained.
fn without_loading_of_kernels(scope: &Scope<'_>, samples: &[Sample]) -> Vec<Sample> {
    let modules: Vec<_> = scope.sites.iter().filter(|site| site.kind == Kind::Module).collect();
    let (ticks, mut explained, mut rest) = (scope.tally(&modules).ticks, 0_u64, samples.to_vec());
    for (pair, sample) in samples.windows(2).zip(rest.iter_mut().skip(1)) {
        let mut between = ticks.iter().take(tick_of(scope, &pair[1]) + 1).skip(tick_of(scope, &pair[0]));
        if between.any(|tick| tick.allocations > 0) {
            explained = explained.saturating_add(pair[1].unexplained_bytes.saturating_sub(pair[0].unexplained_bytes));
        }
        sample.unexplained_bytes = sample.unexplained_bytes.saturating_sub(explained);
    }
    rest
}

fn tick_of(scope: &Scope<'_>, sample: &Sample) -> usize {
    scope.snapshot.clock.tick_starts.partition_point(|&start| start <= sample.seconds).saturating_sub(1)
}

fn finding(scope: &Scope<'_>, device: Option<u32>, samples: &[Sample]) -> Option<Finding> {
    let clock = &scope.snapshot.clock;
    // What is gained after the last work, as by an interpreter's shutdown, does not keep pace with any.
    let samples = &samples[..samples.partition_point(|sample| sample.seconds <= clock.last_seconds)];
    let levels: Vec<u64> = samples.iter().map(|sample| sample.unexplained_bytes).collect();
    let moment_of = |sample: &Sample| (tick_of(scope, sample) as u64).saturating_mul(clock.moments_per_tick);
    let step = |sample: &Sample| Step { moment: moment_of(sample), level: sample.unexplained_bytes };
    let (climb, _) = Climb::among(&Vec::from_iter(samples.iter().map(step)))?;
    // A library loads its kernels as each operation is first used, so a climb must last for more work than those.
    let is_first_uses = climb.length() <= LARGEST_SET;
    // Samples are few, so one jump among them can pass for a climb.
    let during = samples.windows(2).filter(|pair| moment_of(&pair[1]) >= climb.start.moment);
    let jump = during.map(|pair| pair[1].unexplained_bytes.saturating_sub(pair[0].unexplained_bytes)).max()?;
    let matters = climb.gain() >= BYTES_THAT_MATTER && jump <= climb.gain() / 2;
    if !matters || is_first_uses || climb.is_over_by(clock.moments, clock.moments_per_tick) {
        return None;
    }
    let (last, gain) = (samples.len() - 1, climb.gain());
    let first = samples.iter().rposition(|sample| moment_of(sample) < climb.start.moment).unwrap_or(0);
    let seconds = samples[last].seconds - samples[first].seconds;
    let (memory, advice) = match device {
        Some(device) => (
            format!("the process's memory on GPU {device}"),
            "look for what is made in a loop through another API, such as OpenGL, Vulkan or a video codec",
        ),
        None => {
            ("the process's host memory".to_owned(), "look for it with a heap profiler, such as memray or heaptrack")
        }
    };
    let chart = format!("{} {} {} in {}", bytes(levels[0]), sparkline(&levels), bytes(levels[last]), duration(seconds));
    let mut finding = scope
        .finding(&[], format!("{memory} rose by {}, and no site accounts for it", bytes(gain)))
        .details([chart + ", and still rising at the end"])
        .advice([advice])
        .data("bytes", gain)
        .data("bytes_per_second", if seconds > 0.0 { gain as f64 / seconds } else { 0.0 })
        .data("device", device);
    finding.subject = if device.is_some() { "device" } else { "host" }.to_owned();
    Some(finding.weight(gain))
}
