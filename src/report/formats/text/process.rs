//! How the text report names processes.

use std::collections::{BTreeSet, HashSet};

use culeak_record::{Process, State};

use crate::words::{command, counted, duration, inert};
use crate::{ProcessReport, Report};

const MOST_NAMED: usize = 8;

pub fn title(report: &Report) -> String {
    let processes = counted(report.processes.len() as u64, "process");
    let on_hosts = match hosts(report) {
        0 | 1 => String::new(),
        hosts => format!(" on {}", counted(hosts as u64, "host")),
    };
    match &report.launch {
        _ if is_alone(report) => headline(&report.processes[0]),
        Some(launch) => {
            let launch = describe(&launch.process, launch.state, launch.seconds, false);
            let what = if report.has_unrecorded_processes { "left a record" } else { "used CUDA" };
            format!("{launch}; {processes}{on_hosts} {what}")
        }
        None => format!("{processes}{on_hosts}"),
    }
}

/// Whether the whole run is one process.
pub fn is_alone(report: &Report) -> bool {
    let [only] = report.processes.as_slice() else { return false };
    report.launch.as_ref().is_none_or(|launch| launch.process.pid == only.process.pid)
}

pub fn hosts(report: &Report) -> usize {
    report.processes.iter().map(|one| &one.process.host).collect::<HashSet<_>>().len()
}

/// Such as `python train.py (pid 42) exited with status 0 after 4.1 s`.
pub fn headline(report: &ProcessReport) -> String {
    line(report, false)
}

pub fn line(report: &ProcessReport, with_host: bool) -> String {
    describe(&report.process, report.state, report.seconds, with_host)
}

fn describe(process: &Process, state: State, seconds: f64, with_host: bool) -> String {
    let with_host = with_host || state == State::Unknown;
    let host = if with_host { format!(" on {}", inert(&process.host)) } else { String::new() };
    let rank = process.rank.map_or(String::new(), |rank| format!(", rank {rank}"));
    let state = match state {
        State::Running => "is running; its last call came".to_owned(),
        State::Exited(status) => format!("exited with status {status}"),
        State::Killed(Some(signal)) => format!("was killed by signal {signal}"),
        State::Killed(None) => "ended abruptly; its last call came".to_owned(),
        State::Unknown => "may be running; its last call came".to_owned(),
    };
    format!("{} (pid {}{host}{rank}) {state} after {}", command(process), process.pid, duration(seconds))
}

/// Such as `only rank 3, of 8 ranks`, or `in 7 of 8 ranks (…)`. `None` where there is nothing to choose from.
pub fn spread(report: &Report, indexes: &[usize]) -> Option<String> {
    let sharers = || indexes.iter().map(|&index| &report.processes[index].process);
    // A rank may have several processes, and a launcher may use CUDA without having a rank.
    let ranks: HashSet<u32> = report.processes.iter().filter_map(|one| one.process.rank).collect();
    let by_rank = ranks.len() > 1 && sharers().all(|process| process.rank.is_some());
    let (noun, label, all) =
        if by_rank { ("rank", "rank", ranks.len()) } else { ("process", "pid", report.processes.len()) };
    let number = |process: &Process| process.rank.filter(|_| by_rank).unwrap_or(process.pid);
    let first = sharers().next().filter(|_| all > 1)?;
    let host = if hosts(report) > 1 { format!(" on {}", first.host) } else { String::new() };
    let shown = format!("{label} {}{host}", number(first));
    let numbers: BTreeSet<u32> = sharers().map(number).collect();
    let list: Vec<String> = numbers.iter().take(MOST_NAMED).map(u32::to_string).collect();
    let (list, more) = (list.join(", "), if numbers.len() > MOST_NAMED { ", …" } else { "" });
    let whole = counted(all as u64, noun);
    Some(match if by_rank { numbers.len() } else { indexes.len() } {
        1 => format!("only {shown}, of {whole}"),
        count if count == all => format!("in all {whole}; the figures are those of {shown}"),
        count => format!("in {count} of {whole} ({list}{more}); the figures are those of {shown}"),
    })
}
