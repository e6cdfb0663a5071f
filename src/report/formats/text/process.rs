//! How the text report names processes.

use culeak_record::State;

use crate::words::{base_name, counted, duration, inert, shorten};
use crate::{ProcessReport, Report};

const MOST_NAMED: usize = 8;

/// Such as `python train.py (pid 42) exited with status 0 after 4.1 s`.
pub fn headline(report: &ProcessReport) -> String {
    let process = &report.process;
    let program = process.command.first().map_or("a process", |path| base_name(path));
    let words: Vec<&str> = [program].into_iter().chain(process.command.iter().skip(1).map(String::as_str)).collect();
    let rank = process.rank.map_or(String::new(), |rank| format!(", rank {rank}"));
    let state = match report.state {
        State::Running => "is running; its last call came".to_owned(),
        State::Exited(status) => format!("exited with status {status}"),
        State::Killed(Some(signal)) => format!("was killed by signal {signal}"),
        State::Killed(None) => "ended abruptly; its last call came".to_owned(),
        State::Unknown => format!("on {} may be running; its last call came", process.host),
    };
    inert(&format!(
        "{} (pid {}{rank}) {state} after {}",
        shorten(&words.join(" "), 120),
        process.pid,
        duration(report.seconds)
    ))
}

/// Such as `only in rank 3`, or `in 7 of 8 ranks: …`. `None` where there is nothing to choose from.
pub fn spread(report: &Report, indexes: &[usize]) -> Option<String> {
    let all = report.processes.len();
    let ranks =
        report.processes.iter().map(|process| process.process.rank).collect::<Option<std::collections::HashSet<u32>>>();
    let by_rank = ranks.is_some_and(|ranks| ranks.len() == all);
    let (noun, label) = if by_rank { ("rank", "rank") } else { ("process", "pid") };
    let number = |&index: &usize| {
        let process = &report.processes[index].process;
        process.rank.filter(|_| by_rank).unwrap_or(process.pid)
    };
    let shown = indexes.first().map(number).filter(|_| all > 1)?;
    let mut numbers: Vec<u32> = indexes.iter().map(number).collect();
    numbers.sort_unstable();
    let list: Vec<String> = numbers.iter().take(MOST_NAMED).map(u32::to_string).collect();
    let (list, more) = (list.join(", "), if numbers.len() > MOST_NAMED { ", …" } else { "" });
    let whole = counted(all as u64, noun);
    Some(match numbers.len() {
        1 => format!("only {label} {shown}, of {whole}"),
        count if count == all => format!("in all {whole}; the figures are those of {label} {shown}"),
        count => format!("in {count} of {whole} ({list}{more}); the figures are those of {label} {shown}"),
    })
}
