# A cuDNN log callback stores every message in host memory, after JuliaPluto/Pluto.jl#3183.
#
#     LD_PRELOAD=$(culeak lib) julia examples/bugs/log_callback.jl [--fixed]
include("convolution.jl")

const ERRORS, EVERYTHING = 0b0010, 0b1111
const messages = String[]

function store(::Cint, ::Handle, ::Handle, message::Cstring)::Nothing
    push!(messages, unsafe_string(message))
    return nothing
end

function listen(severities::UInt8)::Nothing
    callback = @cfunction(store, Cvoid, (Cint, Handle, Handle, Cstring))
    check(@ccall libcudnn.cudnnSetCallback(severities::Cuint, C_NULL::Handle, callback::Handle)::Cint)
end

open_device()
const layer = Convolution()
set_batch!(layer, 8)
listen(FIXED ? ERRORS : EVERYTHING)
for _ in 1:20_000
    forward(layer)
end
listen(0x0)
println("stored $(length(messages)) messages")
