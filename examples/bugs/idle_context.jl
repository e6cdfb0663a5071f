# Loading a package opens a context on every GPU, and fails if one is full, after JuliaGPU/CUDA.jl#398.
# The package only wants to list the devices, which needs no context.
#
#     LD_PRELOAD=$(culeak lib) julia examples/bugs/idle_context.jl [--fixed]
include("../driver.jl")

function total_bytes_from_context(device::Int)::Int
    context, free, total = Ref{Handle}(), Ref{Csize_t}(), Ref{Csize_t}()
    check(@ccall libcuda.cuDevicePrimaryCtxRetain(context::Ptr{Handle}, device::Cint)::Cint)
    check(@ccall libcuda.cuCtxSetCurrent(context[]::Handle)::Cint)
    check(@ccall libcuda.cuMemGetInfo_v2(free::Ptr{Csize_t}, total::Ptr{Csize_t})::Cint)
    return total[]
end

function load_package()::Nothing
    count = Ref{Cint}()
    check(@ccall libcuda.cuInit(0::Cuint)::Cint)
    check(@ccall libcuda.cuDeviceGetCount(count::Ptr{Cint})::Cint)
    for device in 0:count[]-1
        bytes = FIXED ? total_bytes(device) : total_bytes_from_context(device)
        println("GPU $device has $(bytes ÷ MiB) MiB")
    end
end

load_package()
