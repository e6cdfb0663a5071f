# What the Julia examples share. They call the driver with ccall, as CUDA.jl does, and need no package.
import Libdl

const FIXED = "--fixed" in ARGS
const MiB = 1 << 20
const Handle = Ptr{Cvoid}
const libcuda = "libcuda.so.1"

function first_installed(names::String...)::String
    for name in names
        Libdl.dlopen(name; throw_error=false) === nothing || return name
    end
    error("none of $names is on the library path")
end

check(status::Cint)::Nothing = status == 0 ? nothing : error("CUDA answered $status")

function open_device()::Nothing
    context = Ref{Handle}()
    check(@ccall libcuda.cuInit(0::Cuint)::Cint)
    check(@ccall libcuda.cuDevicePrimaryCtxRetain(context::Ptr{Handle}, 0::Cint)::Cint)
    check(@ccall libcuda.cuCtxSetCurrent(context[]::Handle)::Cint)
end

function total_bytes(device::Integer)::Int
    bytes = Ref{Csize_t}()
    check(@ccall libcuda.cuDeviceTotalMem_v2(bytes::Ptr{Csize_t}, device::Cint)::Cint)
    return bytes[]
end

"Device memory that a finalizer frees. When the device is full, it collects garbage and tries once more."
mutable struct Buffer
    address::UInt64

    function Buffer(bytes::Int)
        address = Ref{UInt64}()
        for last_try in (false, true)
            status = @ccall libcuda.cuMemAlloc_v2(address::Ptr{UInt64}, bytes::Csize_t)::Cint
            status == 0 && break
            last_try ? check(status) : GC.gc()
        end
        return finalizer(buffer -> @ccall(libcuda.cuMemFree_v2(buffer.address::UInt64)::Cint), new(address[]))
    end
end
