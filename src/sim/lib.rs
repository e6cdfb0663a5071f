//! A simulated CUDA driver, `libcuda.so.1`, for the tests and for `culeak demo` where there is no GPU.
//!
//! It keeps the books of an H100 and runs no kernels. Addresses and handles are reused at once, memory runs out, and
//! every call answers "deinitialized" once the driver's own `atexit` handler has run. Unlike the real driver, it goes
//! on working in a forked child. The variables that steer it are in [`config`], and the functions in [`control`].

mod api;
mod arena;
mod array;
mod budget;
mod capture;
mod config;
mod context;
mod control;
mod device;
mod graph;
mod graph_memory;
mod host;
mod lifetime;
mod log;
mod lookup;
mod memory;
mod module;
mod pool;
mod sharing;
mod state;
mod stream;
mod virtual_memory;
mod work;

const MIB: u64 = 1 << 20;
