//! A host that loses some memory for each process that ends.

use culeak_record::State;
use culeak_report::words::{MIB, bytes, counted, sparkline};
use culeak_report::{Finding, ProcessReport, group_by};

const FEWEST_STEPS: usize = 4;
const LEAST_PER_PROCESS: f64 = (4 * MIB) as f64;
const LEAST_IN_ALL: u64 = 64 * MIB;

/// The host's unaccounted bytes as a process began, and how many had ended by then.
#[derive(Clone, Copy)]
struct Reading {
    ended: usize,
    bytes: u64,
}

pub fn find(processes: &[ProcessReport]) -> Vec<Finding> {
    let boots = group_by(processes, |one| (&one.process.host, &one.process.identity.boot));
    boots.iter().filter_map(|boot| finding(&boot[0].process.host, &readings(boot))).collect()
}

/// One for each number of ended processes. The lowest is taken, since what running ones hold is not lost.
fn readings(processes: &[&ProcessReport]) -> Vec<Reading> {
    let ended = processes.iter().filter(|one| matches!(one.state, State::Exited(_) | State::Killed(_)));
    let mut ends: Vec<u64> = ended.map(|one| one.ended_at()).collect();
    ends.sort_unstable();
    let reading = |one: &&ProcessReport| {
        let ended = ends.partition_point(|&end| end < one.process.started_at);
        Some(Reading { ended, bytes: one.process.unaccounted_host_bytes? })
    };
    let mut readings: Vec<Reading> = processes.iter().filter_map(reading).collect();
    readings.sort_unstable_by_key(|reading| (reading.ended, reading.bytes));
    readings.dedup_by_key(|reading| reading.ended);
    readings
}

fn finding(host: &str, readings: &[Reading]) -> Option<Finding> {
    let (first, last) = (readings.first()?, readings.last()?);
    let (lost, count) = (last.bytes.checked_sub(first.bytes)?, (last.ended - first.ended) as u64);
    let each = Some(lost).filter(|_| is_steady_loss(readings))? / count;
    let levels: Vec<u64> = readings.iter().map(|reading| reading.bytes.saturating_sub(first.bytes)).collect();
    let message = format!("{host} lost about {} of host memory for each process that ended", bytes(each));
    let mut finding = super::lost_on_host(message, lost);
    finding.details.insert(0, format!("0 {} {} over {}", sparkline(&levels), bytes(lost), counted(count, "process")));
    Some(finding.data("bytes_per_process", each).data("host", host))
}

/// Nearly every step loses about the same. Other programs cause jumps, in both directions.
fn is_steady_loss(readings: &[Reading]) -> bool {
    let slope = |from: &Reading, to: &Reading| (to.bytes as f64 - from.bytes as f64) / (to.ended - from.ended) as f64;
    let [first, .., last] = readings else { return false };
    // Longer steps, where there are many, rise above the noise of jobs that run side by side.
    let marks: Vec<&Reading> = readings.iter().step_by((readings.len() / 16).max(1)).collect();
    let (steps, mean) = (marks.len() - 1, slope(first, last));
    let alike = marks.windows(2).filter(|pair| (mean / 2.0..mean * 2.0).contains(&slope(pair[0], pair[1]))).count();
    steps >= FEWEST_STEPS
        && alike * 5 >= steps * 4
        && mean >= LEAST_PER_PROCESS
        && last.bytes.saturating_sub(first.bytes) >= LEAST_IN_ALL
}
