//! Host memory that nothing accounts for, which is where a driver's own losses show.

use std::fs;

/// With the free pages, these hold all that processes, files and the kernel's own tables use.
const ACCOUNTED: [&str; 10] =
    ["MemFree", "Active", "Inactive", "Unevictable", "Slab", "KernelStack", "PageTables", "Percpu", "Hugetlb", "Zswap"];

/// Unlike the free memory, it stays level however much other programs allocate or cache.
pub fn unaccounted_host_bytes() -> Option<u64> {
    let read = |path: &str| fs::read_to_string(path).unwrap_or_default();
    // Pages that were just freed wait in a list for each processor, and ZFS keeps a cache apart from the kernel's.
    let just_freed: u64 = figures(&read("/proc/zoneinfo"), "count").sum();
    let zfs_cache: u64 = figures(&read("/proc/spl/kstat/zfs/arcstats"), "size").sum();
    unaccounted(&read("/proc/meminfo"), just_freed * rustix::param::page_size() as u64 + zfs_cache)
}

fn unaccounted(meminfo: &str, unlisted_bytes: u64) -> Option<u64> {
    let accounted: u64 = ACCOUNTED.iter().flat_map(|name| figures(meminfo, name)).sum();
    let kibibytes = figures(meminfo, "MemTotal").next()?.saturating_sub(accounted);
    Some((kibibytes << 10).saturating_sub(unlisted_bytes))
}

/// The last number of each line that starts with `name`.
fn figures<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = u64> + 'a {
    let rests = text.lines().filter_map(move |line| line.trim_start().strip_prefix(name)?.strip_prefix([':', ' ']));
    rests.filter_map(|rest| rest.split_whitespace().rev().find_map(|word| word.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::unaccounted;

    #[test]
    fn what_a_program_takes_is_accounted_for_and_what_a_driver_takes_is_not() {
        let meminfo = |free: u64, active: u64| {
            format!("MemTotal: 1000 kB\nMemFree:  {free} kB\nActive: {active} kB\nActive(anon): {active} kB\n")
        };
        assert_eq!(unaccounted(&meminfo(800, 100), 0), Some(100 << 10));
        assert_eq!(unaccounted(&meminfo(300, 600), 0), Some(100 << 10));
        assert_eq!(unaccounted(&meminfo(770, 100), 1024), Some(129 << 10));
        assert_eq!(unaccounted("", 0), None);
    }
}
