# Keeps buffers for good in places that no variable of the program's names.
include("../../../examples/driver.jl")

let cache = Dict()
    global remember(key, buffer) = (cache[key] = buffer)
end

function hoard(inbox)
    kept = []
    for buffer in inbox
        push!(kept, buffer)
    end
    return length(kept)
end

function save_at_exit()
    results = []
    atexit(() -> empty!(results))
    return WeakRef(results)
end

# Only a finalizer's function refers to the list, and the search has no way there.
function hide()
    kept = []
    finalizer(_ -> empty!(kept), anchor)
    return WeakRef(kept)
end

function raw(bytes)
    address = Ref{UInt64}()
    check(@ccall libcuda.cuMemAlloc_v2(address::Ptr{UInt64}, bytes::Csize_t)::Cint)
    return address[]
end

@noinline add(list::WeakRef, buffer) = (push!(list.value, buffer); nothing)

function simulate(saved, hidden)
    near, far = Channel(0), Channel(0)
    @async hoard(near)
    Threads.@spawn hoard(far)
    for step in 1:200
        remember(step, Buffer(8MiB))  # @let
        put!(near, Buffer(8MiB))  # @async
        put!(far, Buffer(8MiB))  # @spawned
        add(saved, Buffer(8MiB))  # @atexit
        push!(addresses, raw(8MiB))  # @raw
        push!(seen, Buffer(8MiB).address)  # @logged
        add(hidden, Buffer(8MiB))  # @unseen
        sleep(0.001)
    end
end

const addresses, seen, anchor = UInt64[], [], Ref(0)
const unmapped = unsafe_wrap(Array, Ptr{UInt64}(4096), 100)
open_device()
Buffer(MiB)
GC.enable(false)
simulate(save_at_exit(), hide())
