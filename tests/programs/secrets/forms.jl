# A test puts a secret in place of each SECRET, and a number in place of each 1234567.
include(ENV["DRIVER"])

const kept = Buffer[]
const sessions = Dict("SECRET" => Buffer[])

@noinline keep(ignored...; named...) = (push!(kept, Buffer(MiB)); nothing)

"""
SECRET
"""
function step()
    keep(4, "cuda")
    ENV["DB_PASSWORD"] = "SECRET"; keep()
    auth = ("admin", "SECRET"); keep()
    keep()  # The key is SECRET.
    #= SECRET
    #= SECRET =# SECRET
    SECRET =# keep(#= SECRET =#)
    keep(raw"SECRET", b"SECRET", raw"\"SECRET", "\\", "SECRET", "a \" SECRET")
    keep('"', "SECRET", '\'', "SECRET", '#', "SECRET")
    keep([1 2]', "SECRET", [1 2]', "'SECRET")
    keep("SECRET $(string("SECRET", ")", "$("SECRET")")) SECRET")
    keep(`curl -u 'admin:SECRET'`, ```echo 'SECRET'```)
    keep(1234567; code=1234567)
    keep("a
    SECRET
    SECRET", keep())
    keep("""
    " SECRET $(keep()) SECRET
    """)
    push!(sessions["SECRET"], Buffer(MiB))
end

open_device()
foreach(_ -> step(), 1:40)
