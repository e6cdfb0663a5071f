//! The handles of cuBLAS, cuDNN and the other libraries.

use crate::harness::{MIB, Program};

const HANDLES: [(&str, &str, u64); 8] = [
    ("@cublas", "cublasCreate", 64 * MIB),
    ("@cublas_lt", "cublasLtCreate", MIB),
    ("@cudnn", "cudnnCreate", 8 * MIB),
    ("@cusolver", "cusolverDnCreate", 16 * MIB),
    ("@cusparse", "cusparseCreate", 2 * MIB),
    ("@curand", "curandCreateGenerator", 4 * MIB),
    ("@nccl", "ncclCommInitRank", 32 * MIB),
    ("@nccl_aborted", "ncclCommInitRank", 32 * MIB),
];

#[test]
fn a_handle_owns_what_its_library_allocates_for_it() {
    let run = Program::new("handles.c").run();
    for (place, api, bytes) in HANDLES {
        let handle = run.site("handle", place);
        assert_eq!((handle.api.trim_end_matches("_v2"), handle.live()), (api, (1, bytes)));
        assert!(run.sites_at("device", place).iter().all(|site| site.live_bytes == 0), "{place} is counted twice");
        run.finding("leak", place);
    }
}

#[test]
fn destroyed_handles_leave_nothing_to_fix() {
    let run = Program::new("handles.c").arg("destroy").run();
    for (place, ..) in HANDLES {
        let handle = run.site("handle", place);
        assert_eq!((handle.total_count, handle.live()), (1, (0, 0)), "{place}");
    }
    assert_eq!(run.complaints(), [""; 0]);
}
