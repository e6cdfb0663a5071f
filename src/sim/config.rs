//! The variables that steer the simulator. They are read at the first call.

use std::env;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use crate::MIB;

pub const MAX_DEVICES: usize = 8;

pub struct Config {
    /// The machine's number for each of the process's devices: the first `SIMCUDA_DEVICES` (1), or those of them that
    /// `CUDA_VISIBLE_DEVICES` lists.
    pub devices: Vec<usize>,
    /// `SIMCUDA_CAPACITY`: the bytes on each device (80 GiB).
    pub capacity: u64,
    /// `SIMCUDA_OTHER_BYTES`: what other processes hold, comma-separated by the machine's device number.
    pub other_bytes: Vec<u64>,
    /// `SIMCUDA_OTHER_GROWTH`: the bytes that other processes gain whenever this one asks how much memory is free.
    pub other_growth: u64,
    /// `SIMCUDA_VERSION`: the driver's CUDA version (13000). `cuGetProcAddress` knows nothing newer.
    pub version: i32,
    /// `SIMCUDA_FREE_PAUSE_MS`: how long a free lingers after its address can be given to any other thread.
    pub free_pause: Option<Duration>,
    /// `SIMCUDA_LOG`: a file that gains a line with the name of each function called.
    pub log: Option<String>,
    /// `CUDA_LOG_FILE`: a file that gains each entry of the error log.
    pub error_log: Option<String>,
}

pub fn config() -> &'static Config {
    static CONFIG: LazyLock<Config> = LazyLock::new(|| {
        let count = value("SIMCUDA_DEVICES").unwrap_or(1).min(MAX_DEVICES);
        let visible = list("CUDA_VISIBLE_DEVICES").unwrap_or_else(|| (0..count).collect());
        Config {
            devices: visible.into_iter().take_while(|&device| device < count).take(count).collect(),
            capacity: value("SIMCUDA_CAPACITY").unwrap_or(80 * 1024 * MIB),
            other_bytes: list("SIMCUDA_OTHER_BYTES").unwrap_or_default(),
            other_growth: value("SIMCUDA_OTHER_GROWTH").unwrap_or(0),
            version: value("SIMCUDA_VERSION").unwrap_or(13000),
            free_pause: value("SIMCUDA_FREE_PAUSE_MS").map(Duration::from_millis),
            log: value("SIMCUDA_LOG"),
            error_log: value("CUDA_LOG_FILE"),
        }
    });
    &CONFIG
}

fn value<T: FromStr>(name: &str) -> Option<T> {
    env::var(name).ok()?.parse().ok()
}

/// Like CUDA's own lists, it ends at the first item that makes no sense.
fn list<T: FromStr>(name: &str) -> Option<Vec<T>> {
    Some(env::var(name).ok()?.split(',').map_while(|item| item.trim().parse().ok()).collect())
}
