//! Device or host memory that keeps rising while no site accounts for it.

use culeak_record::{Kind, Note, Sample};

use super::{Finding, Scope};
use crate::Verdict;
use crate::verdict::lasting;
use crate::words::{MIB, bytes, duration, sparkline};

const LEAST_ON_DEVICE: u64 = 32 * MIB;
const LEAST_ON_HOST: u64 = 64 * MIB;
const FEWEST_STEPS: usize = 4;
const LONGEST_COMPILING_SECONDS: f64 = 600.0;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    if !scope.filter.admits_without_site(scope.rule) {
        return Vec::new();
    }
    let devices = scope.snapshot.devices.iter().filter(|device| scope.filter.shows_device(Some(device.info.ordinal)));
    let devices = devices.filter_map(|device| finding(scope, Some(device.info.ordinal), &device.samples));
    // Each graph, module, plan, handle or stream costs host memory too, so their growth is the explanation.
    let objects_grow = scope.sites.iter().any(|site| site.verdict == Verdict::Growing && !site.kind.is_memory());
    // So it is on the device, if there was no time to measure them all.
    let devices = devices.filter(|_| !(objects_grow && scope.has_note(&Note::MeasuringSkipped)));
    let (samples, compiled) = (&scope.snapshot.host.samples, end_of_compiling(scope));
    let since_compiling = &samples[samples.iter().take_while(|sample| sample.seconds < compiled).count()..];
    devices.chain(finding(scope, None, since_compiling).filter(|_| !objects_grow)).collect()
}

/// Python and Julia compile kernels as they meet them, which takes host memory for as long as new ones are loaded.
fn end_of_compiling(scope: &Scope<'_>) -> f64 {
    let clock = &scope.snapshot.clock;
    let modules: Vec<_> = scope.sites.iter().filter(|site| site.kind == Kind::Module && !scope.is_native).collect();
    let ticks = scope.tally(&modules).ticks;
    let loading = ticks.iter().enumerate().filter(|(_, tick)| tick.allocations > 0);
    let ends = loading.map(|(tick, _)| clock.tick_starts.get(tick + 1).copied().unwrap_or(clock.last_seconds));
    ends.filter(|&end| end < LONGEST_COMPILING_SECONDS).fold(0.0, f64::max)
}

fn finding(scope: &Scope<'_>, device: Option<u32>, samples: &[Sample]) -> Option<Finding> {
    let levels: Vec<u64> = samples.iter().map(|sample| sample.unexplained_bytes).collect();
    let lasting = lasting(&levels);
    // The first quarter is start-up.
    let start = samples.len() / 4;
    let least = if device.is_some() { LEAST_ON_DEVICE } else { LEAST_ON_HOST };
    let late_gain = sustained_gain(&lasting[start..]).filter(|&gain| gain >= least)?;
    let last = samples.len() - 1;
    let (gain, seconds) = (lasting[last] - lasting[0], samples[last].seconds - samples[0].seconds);
    let late_seconds = samples[last].seconds - samples[start].seconds;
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
        .data("bytes_per_second", if late_seconds > 0.0 { late_gain as f64 / late_seconds } else { 0.0 })
        .data("device", device);
    finding.subject = if device.is_some() { "device" } else { "host" }.to_owned();
    Some(finding.weight(gain))
}

/// The gain of levels that never fall, if it came in several steps and each third has its share.
fn sustained_gain(levels: &[u64]) -> Option<u64> {
    let last = levels.len().checked_sub(1)?;
    let gain = levels[last] - levels[0];
    let steps = levels.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > gain / 200);
    let has_share = |third: usize| levels[last * (third + 1) / 3] - levels[last * third / 3] >= gain / 8;
    let still_rises = levels[last] - levels[last * 3 / 4] > gain / 20;
    let is_even = steps.clone().count() >= FEWEST_STEPS && steps.max() <= Some(gain / 5 * 2);
    (is_even && (0..3).all(has_share) && still_rises).then_some(gain)
}
