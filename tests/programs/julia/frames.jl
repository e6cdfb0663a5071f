# Allocates from every sort of frame, and leaves one buffer to a finalizer that runs at exit.
push!(LOAD_PATH, @__DIR__)
import Buffers

const libcuda = "libcuda.so.1"
const MiB = 1 << 20

check(status) = status == 0 || error("the driver answered $status")

function open_device()
    context = Ref{Ptr{Cvoid}}()
    check(@ccall libcuda.cuInit(0::Cuint)::Cint)
    check(@ccall libcuda.cuDevicePrimaryCtxRetain(context::Ptr{Ptr{Cvoid}}, 0::Cint)::Cint)
    check(@ccall libcuda.cuCtxSetCurrent(context[]::Ptr{Cvoid})::Cint)
end

@inline function take(bytes)
    address = Ref{UInt64}()
    check(@ccall libcuda.cuMemAlloc_v2(address::Ptr{UInt64}, bytes::Csize_t)::Cint)  # @take
    return address[]
end

@noinline function layer()
    return take(MiB) + 0x1  # @layer
end

@noinline function model()
    return layer() + 0x1  # @model
end

@noinline function use_package()
    return Buffers.zeros(MiB) + 0x1  # @package
end

@noinline function in_task()
    yield()
    return take(2 * MiB)  # @task
end

@noinline function on_thread()
    open_device()
    for _ in 1:100
        take(3 * MiB)  # @thread
    end
end

function release(owner)
    check(@ccall libcuda.cuMemFree_v2(owner[]::UInt64)::Cint)
    @ccall puts("freed"::Cstring)::Cint
end

@noinline function keep()
    return finalizer(release, Ref(take(5 * MiB)))  # @kept
end

@noinline function drop()
    finalizer(release, Ref(take(7 * MiB)))  # @collected
    return nothing
end

open_device()
model()  # @top_level
use_package()
wait(@async in_task())
Threads.@threads :static for _ in 1:2
    on_thread()
end
const kept = keep()
# Enough frees from one stack that the library comes to know it.
foreach(_ -> check(@ccall libcuda.cuMemFree_v2(take(MiB)::UInt64)::Cint), 1:100)
drop()
GC.gc()
