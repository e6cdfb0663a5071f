# Keeps buffers in many ways, beside garbage. Each line with a comment is followed by the holder that it must get.
include("../../../examples/driver.jl")

module Store
const shelf = Ref{Any}([])
end

mutable struct Trainer
    history::Vector{Any}
end

struct Touchy
    payload::Any
end
Base.getproperty(::Touchy, ::Symbol) = println("touched")
Base.hash(::Touchy, seed::UInt) = (println("touched"); seed)
Base.show(io::IO, ::Touchy) = println("touched")

const cache, callbacks, tasks, touchy, sometimes, ring = Dict{Int,Any}(), [], Task[], [], [], []
const trainer = Trainer([])
remember(logits) = () -> logits

function train(steps)
    kept = []
    for step in 1:steps
        push!(trainer.history, (step=step, state=Buffer(MiB)))  # Main.trainer.history[…].state
        cache[step] = Buffer(MiB)  # Main.cache[…]
        push!(callbacks, remember(Buffer(MiB)))  # the closure of Main.callbacks[…], through logits
        push!(Store.shelf[], Buffer(MiB))  # Store.shelf[][…]
        push!(touchy, Touchy(Buffer(MiB)))  # Main.touchy[…].payload
        push!(kept, Buffer(MiB))  # a local Vector[…]
        wait(last(push!(tasks, @async Buffer(MiB))))  # Main.tasks[…].result
        push!(kept, fetch(@async Buffer(MiB)))  # a local Vector[…]
        sample = Buffer(MiB)  # Main.sometimes[…]
        step % 4 == 0 && push!(sometimes, sample)
        push!(ring, Buffer(MiB))  # unknown
        length(ring) > 10 && popfirst!(ring)
        Buffer(16 * MiB)  # unknown
    end
    return length(kept)
end

open_device()
Buffer(MiB)
GC.enable(false)
names_before = names(Main; all=true)
train(200)
@assert issubset(setdiff(names(Main; all=true), names_before), [:names_before])
