//! Who this process is.

use std::time::UNIX_EPOCH;

use culeak_record::{Identity, Process, RUN_VARIABLE, secrets};

use super::Startup;
use crate::guest::clock;

/// A command line can be megabytes long.
const LONGEST_COMMAND: usize = 8 << 10;

pub fn describe() -> Process {
    let _plugs = culeak_record::plug_closed_streams();
    Process {
        parent_pid: std::os::unix::process::parent_id(),
        rank: rank(|name| std::env::var(name).ok()?.trim().parse().ok()),
        command: command(),
        directory: Startup::get().directory.to_string_lossy().into_owned(),
        identity: Identity::of_this_process(),
        unaccounted_host_bytes: culeak_record::unaccounted_host_bytes(),
        ..identify()
    }
}

/// Just enough to sign a run's roll.
pub fn identify() -> Process {
    let run = Startup::get().variables.iter().find(|(name, value)| name == RUN_VARIABLE && !value.is_empty());
    Process {
        pid: std::process::id(),
        host: Process::this_host(),
        started_at: clock::started_at().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64),
        run: run.map(|(_, value)| value.to_string_lossy().into_owned()),
        ..Process::default()
    }
}

fn command() -> Vec<String> {
    let mut line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    if line.len() > LONGEST_COMMAND {
        // Cut between words, since the start of a secret might pass for harmless.
        line.truncate(line[..LONGEST_COMMAND].iter().rposition(|byte| b"\0 ".contains(byte)).unwrap_or(0));
    }
    secrets::mask_command(&Vec::from_iter(String::from_utf8_lossy(&line).split_terminator('\0').map(String::from)))
}

/// Launchers nest, so the innermost one's variable comes first.
fn rank(number: impl Fn(&str) -> Option<u32>) -> Option<u32> {
    let lightning = || match number("NODE_RANK").unwrap_or(0) {
        0 => number("LOCAL_RANK"),
        node => node.checked_mul(number("LOCAL_WORLD_SIZE")?)?.checked_add(number("LOCAL_RANK")?),
    };
    let launched = ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"].into_iter().find_map(&number);
    // Every process of a batch script has Slurm's rank 0, including the workers that Lightning starts.
    launched.or_else(|| number("SLURM_PROCID").filter(|&rank| rank != 0).or_else(lightning).or(number("SLURM_PROCID")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_innermost_launcher_gives_the_rank() {
        let rank = |set: &[(&str, u32)]| super::rank(|name| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1));
        assert_eq!(rank(&[]), None);
        assert_eq!(rank(&[("SLURM_PROCID", 1), ("RANK", 9), ("LOCAL_RANK", 1)]), Some(9));
        assert_eq!(rank(&[("SLURM_PROCID", 1), ("OMPI_COMM_WORLD_RANK", 5)]), Some(5));
        assert_eq!(rank(&[("SLURM_PROCID", 6), ("LOCAL_RANK", 2)]), Some(6));
        assert_eq!(rank(&[("SLURM_PROCID", 0), ("LOCAL_RANK", 2)]), Some(2));
        assert_eq!(rank(&[("SLURM_PROCID", 0)]), Some(0));
        assert_eq!(rank(&[("NODE_RANK", 1), ("LOCAL_RANK", 2), ("LOCAL_WORLD_SIZE", 4)]), Some(6));
        assert_eq!(rank(&[("NODE_RANK", 1), ("LOCAL_RANK", 2)]), None);
    }
}
