use culeak_record::{Kind, Language, Role};

use super::*;
use crate::pools;
use crate::symbols::installed;
use crate::testing::{MIB, Program};

/// `function@module`, with `@file` if it has a line. The function may be empty.
fn native(text: &str) -> Location {
    let parts: Vec<&str> = text.split('@').collect();
    let is_library = installed::is_installed_module(parts[1])
        || installed::is_library_function(parts[0])
        || parts.get(2).is_some_and(|file| installed::is_installed_source(Language::Native, file));
    Location {
        function: Some(parts[0]).filter(|name| !name.is_empty()).map(Arc::from),
        module: Some(parts[1].into()),
        file: parts.get(2).map(|&file| file.into()),
        line: parts.get(2).map(|_| 1),
        owner: if is_library { Owner::Library } else { Owner::User },
        ..Location::UNKNOWN
    }
}

fn examined(kind: Kind, api: &str, frames: &[&str]) -> Site {
    let mut program = Program::new();
    program.site_at(kind, api, &[]);
    let locations: Vec<Arc<Location>> = frames.iter().map(|frame| Arc::new(native(frame))).collect();
    let facts = KnownFacts::default().of(&locations);
    examine(0, program.snapshot.sites.remove(0), (0..frames.len() as u32).collect(), &locations, &facts)
}

#[test]
fn the_call_and_the_place_are_the_ones_that_the_user_wrote() {
    let header = "cudaMallocHost@/p/app@/usr/local/cuda/include/cuda_runtime.h";
    let stub = "__device_stub__Z5roomyPfi@/p/app@/tmp/tmpxft_1.stub.c";
    for (frames, api, place) in [
        (&["main@/p/app@/p/a.cu"][..], "driver", 0),
        (&["@/p/app", "libcudart_static_3f@/p/app", "cudaMalloc@/p/app", "main@/p/app@/p/a.cu"], "cudaMalloc", 3),
        (&["@/x/libcudart.so.13", "cudaMallocAsync_ptsz@/x/libcudart.so.13", "main@/p/app"], "cudaMallocAsync", 2),
        (&["__cudart602@/p/app", "cudaHostAlloc@/p/app", header, "main@/p/app@/p/a.cu"], "cudaMallocHost", 3),
        (&["cudaMalloc@/p/app", "cudaCheckedAlloc@/p/app", "main@/p/app"], "cudaMalloc", 1),
        (&["cudaAllocate@/p/app@/p/a.cu", "main@/p/app@/p/a.cu"], "driver", 0),
        (&["cudaLaunchKernel@/p/app", stub, "roomy@/p/app@/p/a.cu", "main@/p/app@/p/a.cu"], "cudaLaunchKernel", 3),
        (&["cudaMalloc@/p/app", "thrust::malloc@/p/app", "helper@/p/libx.so", "main@/p/app@/p/a.cu"], "cudaMalloc", 3),
    ] {
        let site = examined(Kind::Device, "driver", frames);
        assert_eq!((&*site.api, site.place, site.role), (api, Some(place), Role::Program), "{frames:?}");
    }
}

#[test]
fn roles_follow_from_the_callers() {
    let (main, runtime) = ("main@/p/app@/p/a.cu", "cudaMalloc@/x/libcudart.so.12");
    for (kind, api, frames, role, pool) in [
        (Kind::Device, "cuMemAlloc", &[runtime, "@/x/libc10_cuda.so", main][..], Role::Segment, Some(&pools::PYTORCH)),
        (Kind::Device, "cuMemAllocAsync", &["@/x/libc10_cuda.so", main], Role::Program, None),
        (
            Kind::Device,
            "cuMemAlloc",
            &[runtime, "kaldi::CuMemoryAllocator::Malloc@/p/app@/k/cu.cc", main],
            Role::Segment,
            Some(&pools::KALDI),
        ),
        (Kind::Device, "cuMemAlloc", &[runtime, main, "@/x/libtensorflow_cc.so"], Role::Program, None),
        (
            Kind::Device,
            "cuMemAlloc",
            &["@/x/libcufft.so.11", "cufftExecC2C@/x/libcufft.so.11", main],
            Role::Library,
            None,
        ),
        (
            Kind::Device,
            "cuMemAlloc",
            &["cudaMalloc@/p/app", "@/p/app", "cublasSgemm_v2@/p/app", main],
            Role::Library,
            None,
        ),
        (Kind::Device, "cuMemAlloc", &["on_log@/p/app@/p/a.cu", "@/x/libcudnn.so.9", main], Role::Program, None),
        (Kind::Module, "cuLibraryLoadData", &["@/x/libcudart.so.12", main], Role::Library, None),
        (Kind::Device, "cuMemAlloc", &["@/x/librmm.so", main], Role::Segment, Some(&pools::RMM)),
        (
            Kind::Device,
            "cuMemAlloc",
            &["rmm::mr::cuda_memory_resource::do_allocate@/x/librmm.so", main],
            Role::Program,
            None,
        ),
        (Kind::Module, "cuModuleLoadData", &[main], Role::Program, None),
        (
            Kind::Event,
            "cuEventCreate",
            &["c10d::ProcessGroupNCCL::allreduce@/x/libtorch_cuda.so", main],
            Role::Library,
            None,
        ),
        (Kind::Stream, "cuStreamCreate", &["@/x/libc10_cuda.so", main], Role::Library, None),
    ] {
        let site = examined(kind, api, frames);
        assert_eq!((site.role, site.closed_pool), (role, pool), "{frames:?}");
    }
}

#[test]
fn an_installed_program_gets_its_most_telling_frame() {
    let kaldi = [
        "kaldi::CuMatrix<float>::Resize@/usr/lib/libkaldi-cudamatrix.so",
        "kaldi::nnet3::Run@/usr/lib/libkaldi-nnet3.so",
    ];
    let site = examined(Kind::Block, "kaldi", &kaldi);
    assert_eq!((site.place, site.place_is_own), (Some(1), false));

    let mut program = Program::new();
    program.site_at(
        Kind::Block,
        "torch",
        &["linear /v/site-packages/torch/nn.py:1", "step /v/site-packages/vllm/run.py:2"],
    );
    assert_eq!(program.report().sites[0].place, Some(1));
}

#[test]
fn a_key_holds_no_folder_or_device() {
    let mut program = Program::new();
    for frame in ["f /a/x.py:1", "f /b/x.py:1", "f /a/x.py:2"] {
        program.site_at(Kind::Block, "torch", &[frame]);
    }
    program.snapshot.sites[1].device = Some(3);
    let keys: Vec<u64> = program.report().sites.iter().map(|site| site.key).collect();
    assert!(keys[0] == keys[1] && keys[0] != keys[2]);
}

#[test]
fn stacks_that_read_the_same_are_one_site() {
    let mut program = Program::new();
    let [first, second] = [(); 2].map(|()| program.site_at(Kind::Device, "cuMemAlloc", &["f /a/x.py:1"]));
    program.churn(first, 3);
    program.churn(second, 4);
    let [site] = &program.report().sites[..] else { panic!("not merged") };
    assert_eq!((site.total.count, site.peak.bytes), (7, MIB));
}
