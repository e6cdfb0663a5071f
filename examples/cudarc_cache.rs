//! A server whose cache is keyed by the request, when it should be keyed by the document: it never hits, and grows.
//!
//! Rust frees it all at the end, so a list of unfreed pointers would be empty. Building needs no CUDA toolkit.
//!
//! ```sh
//! cargo build --example cudarc_cache
//! LD_PRELOAD=$(culeak lib) target/debug/examples/cudarc_cache [--fixed]
//! ```

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DriverError};

const REQUESTS: u32 = 200;
const DOCUMENTS: u32 = 5;
const EMBEDDING_LENGTH: usize = 1 << 20;

fn embedding(stream: &Arc<CudaStream>) -> Result<CudaSlice<f32>, DriverError> {
    stream.alloc_zeros(EMBEDDING_LENGTH)
}

fn main() -> Result<(), DriverError> {
    let fixed = std::env::args().any(|arg| arg == "--fixed");
    let stream = CudaContext::new(0)?.default_stream();
    let mut cache = HashMap::new();
    for request in 0..REQUESTS {
        let document = request % DOCUMENTS;
        let cached = match cache.entry(if fixed { document } else { request }) {
            Entry::Occupied(hit) => hit.into_mut(),
            Entry::Vacant(miss) => miss.insert(embedding(&stream)?),
        };
        let _reply = stream.clone_dtod(cached)?;
        stream.synchronize()?;
    }
    println!("served {REQUESTS} requests with {} embeddings", cache.len());
    Ok(())
}
