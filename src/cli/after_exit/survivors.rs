//! Processes of a run that outlive its command, and so keep their GPU memory.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use culeak_record::{Identity, Kind, Process};
use culeak_report::words::{bytes, command, counted, sum};
use culeak_report::{Finding, ProcessReport, Report, Rule};

use crate::known::Known;
use crate::pid;

/// Workers often end just after their parent.
const GRACE: Duration = Duration::from_secs(1);
const MOST_NAMED: usize = 8;

pub struct Survivor {
    process: Process,
    /// Its own, or that of the process from which it was forked.
    record: PathBuf,
}

/// A forked worker may never call CUDA, and yet the driver frees nothing of its parent's while it lives. Both it and a
/// worker with a record of its own are known by having a record mapped.
pub fn survivors(records: &[Known]) -> Vec<Survivor> {
    let mapped_file = |record: &Known| match &record.process.original {
        // It may be gone by now.
        Some(original) => Some(PathBuf::from(original)),
        None => fs::canonicalize(&record.path).ok(),
    };
    let by_mapped_file = records.iter().filter_map(|record| Some((mapped_file(record)?, record.path.clone())));
    let records: HashMap<PathBuf, PathBuf> = by_mapped_file.collect();
    let (deadline, since) = (Instant::now() + GRACE, Identity::of_this_process().start_ticks);
    loop {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let found: Vec<Survivor> = pids.filter_map(|pid| examine(pid, since, &records)).flatten().collect();
        if found.is_empty() || Instant::now() > deadline {
            return found;
        }
        thread::sleep(GRACE / 20);
    }
}

fn examine(pid: u32, since: u64, records: &HashMap<PathBuf, PathBuf>) -> Option<Vec<Survivor>> {
    let read = |name: &str| Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{name}")).ok()?).into_owned());
    let start_ticks: u64 = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
    let maps = Some(pid).filter(|_| start_ticks >= since).and_then(pid::maps)?;
    let held: BTreeSet<&PathBuf> = pid::mapped_records(&maps).filter_map(|path| records.get(path)).collect();
    if held.is_empty() {
        return None;
    }
    let process = Process { pid, command: pid::command(pid), ..Process::default() };
    Some(held.into_iter().map(|record| Survivor { process: process.clone(), record: record.clone() }).collect())
}

/// With the indexes of the processes whose memory is kept.
pub fn finding(survivors: &[Survivor], report: &Report) -> Option<(Finding, Vec<usize>)> {
    let held = |one: &ProcessReport| {
        sum(one.devices.iter().map(|device| device.books.driver_bytes.unwrap_or(device.books.tracked_bytes)))
    };
    let has_context =
        |one: &ProcessReport| one.sites.iter().any(|site| site.kind == Kind::Context && site.live.count > 0);
    let (mut lines, mut pids, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for Survivor { process, record } in survivors {
        let is_owner = |one: &ProcessReport| one.record.as_ref() == Some(record) && has_context(one);
        let Some(index) = report.processes.iter().position(is_owner) else { continue };
        let (owner, size) = (report.processes[index].process.pid, bytes(held(&report.processes[index])));
        let how = if owner == process.pid {
            format!("holds {size}")
        } else {
            format!("was forked from pid {owner}, and keeps its {size} from being freed")
        };
        lines.push(format!("{} (pid {}) {how}", command(process), process.pid));
        pids.push(process.pid);
        owners.push(index);
    }
    pids.dedup();
    owners.sort_unstable();
    owners.dedup();
    let total = sum(owners.iter().map(|&index| held(&report.processes[index])));
    let verb = if pids.len() == 1 { "holds" } else { "hold" };
    let workers = counted(pids.len() as u64, "process");
    let message = format!("{workers} outlived the command and still {verb} {} of GPU memory", bytes(total));
    let list: Vec<String> = pids.iter().map(u32::to_string).collect();
    let finding = Finding::new(Rule::MemoryAfterExit, &[], message)
        .details(lines.into_iter().take(MOST_NAMED))
        .advice([format!("have the parent wait for its workers or end them; for now: kill {}", list.join(" "))])
        .data("bytes", total)
        .data("pids", pids)
        .weight(total);
    (!owners.is_empty()).then_some((finding, owners))
}
