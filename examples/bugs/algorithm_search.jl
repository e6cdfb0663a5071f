# Each new batch size starts a cuDNN algorithm search, until memory runs out, after JuliaGPU/CUDA.jl#1461.
# The search holds a lock, and while a lock is held Julia runs no finalizer, so old workspaces cannot be freed.
#
#     LD_PRELOAD=$(culeak lib) julia examples/bugs/algorithm_search.jl [--fixed]
include("convolution.jl")

const searched = Set{Int}()
const search_lock = ReentrantLock()

function search(layer::Convolution)::Nothing
    bytes = total_bytes(0) ÷ 50
    workspace = Buffer(bytes)
    found, results = Ref{Cint}(), zeros(UInt8, 4096)
    status = GC.@preserve workspace @ccall libcudnn.cudnnFindConvolutionForwardAlgorithmEx(
        layer.cudnn::Handle, layer.input::Handle, layer.input_data.address::UInt64, layer.filter::Handle,
        layer.filter_data.address::UInt64, layer.settings::Handle, layer.output::Handle,
        layer.output_data.address::UInt64, 8::Cint, found::Ptr{Cint}, results::Ptr{UInt8},
        workspace.address::UInt64, bytes::Csize_t)::Cint
    check(status)
end

function run_batch(layer::Convolution, batch::Int)::Nothing
    set_batch!(layer, batch)
    @lock search_lock if !(batch in searched)
        search(layer)
        push!(searched, batch)
    end
    forward(layer)
end

open_device()
const layer = Convolution()
for batch in 1:LARGEST_BATCH
    # The cure is to pad the batches to one size.
    run_batch(layer, FIXED ? LARGEST_BATCH : batch)
end
