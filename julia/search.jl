# Finds the paths by which a Julia program still reaches its GPU memory. libshim.so loads this into a module of its own.
#
# It is a breadth-first search from the user's globals, then from what the user's methods have captured, the exit hooks and the
# tasks, and at exit from the packages' globals too. An object holds an allocation if it has that address in a field. Arrays of bare
# addresses come last, since an address keeps nothing alive.
#
# The program must not notice. So the search collects nothing and runs no finalizer, and it reads objects only with the
# language's built-in functions: those run no method of the program's, and need no compiling for each new type.

const LONGEST_PATH = 12
const MOST_OBJECTS = 2_000_000
const MOST_NUMBERS = 1_000_000
const HAS_MEMORY = VERSION >= v"1.11"
const Storage = HAS_MEMORY ? Union{Array,Core.Memory} : Array
const Span = Tuple{Ptr{UInt64},Int}
const Runtime = Union{Module,Type,Symbol,String,WeakRef,Expr,Method,Core.MethodInstance,Core.CodeInstance,Core.TypeName,
                      Core.MethodTable,Core.CodeInfo,Core.Binding,Core.TypeVar}

"`src/shim/julia/search.rs` has the same layout."
struct Request
    wanted::Ptr{NTuple{2,UInt64}}
    wanted_count::Int
    seconds::Float64
    is_exit::Bool
    read_roots::Ptr{Cvoid}
    tell::Ptr{Cvoid}
    scratch::Ptr{Cvoid}
end

"All the objects that are reached by the same steps share one path. A final one takes no more steps."
mutable struct Path
    const json::String
    const length::Int
    const is_final::Bool
    const longer::Dict{Tuple{Symbol,Symbol},Path}
end

Path(json::String, length::Int, is_final::Bool) = Path(json, length, is_final, Dict{Tuple{Symbol,Symbol},Path}())

struct Search
    "The site of each address that has yet to be found."
    missing::Dict{UInt64,UInt64}
    found::Dict{Tuple{UInt64,Path},Int}
    seen::IdDict{Any,Nothing}
    objects::Vector{Any}
    paths::Vector{Path}
    "The user's functions, whose methods may have captured the variables of a `let`."
    functions::Vector{Pair{Any,Path}}
    "Numbers and arrays of numbers that were items of a container, and may be addresses."
    numbers::Vector{Pair{Any,Path}}
    deadline::Float64
end

Search(missing::Dict{UInt64,UInt64}, seconds::Float64=Inf) =
    Search(missing, Dict{Tuple{UInt64,Path},Int}(), IdDict{Any,Nothing}(), Any[], Path[],
           Pair{Any,Path}[], Pair{Any,Path}[], time() + seconds)

const UNNAMED = Symbol("#")
const SAME = :same

quoted(name::Symbol)::String = string('"', filter(letter -> !(letter in "\"\\" || iscntrl(letter)), String(name)), '"')

step_json(step::Symbol, name::Symbol)::String =
    string("{\"step\":", quoted(step), name === UNNAMED ? "" : ",\"name\":" * quoted(name), "}")

"`SAME` adds no step, and makes the path final."
function extend(path::Path, step::Symbol, name::Symbol=UNNAMED)::Path
    path.is_final && return path
    get!(path.longer, (step, name)) do
        step === SAME && return Path(path.json, path.length, true)
        is_last = path.length == LONGEST_PATH
        Path(string(path.json, ',', is_last ? step_json(:elsewhere, UNNAMED) : step_json(step, name)), path.length + 1, is_last)
    end
end

is_over(search::Search)::Bool = time() > search.deadline || length(search.seen) > MOST_OBJECTS

bits_of(@nospecialize(value))::UInt64 = GC.@preserve value unsafe_load(ccall(:jl_value_ptr, Ptr{UInt64}, (Any,), value))

function find(search::Search, address::UInt64, path::Path)::Nothing
    haskey(search.missing, address) || return
    key = (pop!(search.missing, address), path)
    search.found[key] = get(search.found, key, 0) + 1
    return
end

"`owner` is the path of the object that has `value` in a field, or `nothing` for a container's item."
function reach(search::Search, @nospecialize(value), path::Path, owner::Union{Path,Nothing})::Nothing
    if isprimitivetype(typeof(value))
        Core.sizeof(value) == 8 && haskey(search.missing, bits_of(value)) || return
        owner === nothing ? push!(search.numbers, Pair{Any,Path}(value, path)) : find(search, bits_of(value), owner)
    elseif !(value isa Runtime || ismutable(value) && haskey(search.seen, value))
        ismutable(value) && (search.seen[value] = nothing)
        push!(search.objects, value)
        push!(search.paths, path)
    end
    return
end

function keep_numbers(search::Search, @nospecialize(storage), item::DataType, path::Path)::Nothing
    may_be_address = Base.datatype_alignment(item) == 8 && !(item <: Union{AbstractFloat,Complex})
    may_be_address && push!(search.numbers, Pair{Any,Path}(storage, path))
    return
end

"It decides nothing, so a large data set is not worth reading."
function find_addresses(search::Search)::Nothing
    words_left, buffer = MOST_NUMBERS, Vector{UInt64}(undef, 512)
    for (value, owner) in search.numbers
        count = Core.sizeof(value) ÷ 8
        count <= words_left || continue
        words_left -= count
        path = get!(owner.longer, (:address, UNNAMED)) do
            Path(string(owner.json, ',', step_json(:address, UNNAMED)), owner.length + 1, true)
        end
        value isa Storage ? find_among(search, first_word(value), count, buffer, path) : find(search, bits_of(value), path)
    end
end

"An array may wrap memory that has been freed, or that is a device's, so the kernel does the reading."
function find_among(search::Search, words::Ptr{UInt64}, count::Int, buffer::Vector{UInt64}, path::Path)::Nothing
    for done in 0:length(buffer):count-1
        bytes = 8 * min(length(buffer), count - done)
        copied = GC.@preserve buffer ccall(:process_vm_readv, Int, (Cint, Ref{Span}, Int, Ref{Span}, Int, Int),
                                           getpid(), (pointer(buffer), bytes), 1, (words + 8 * done, bytes), 1, 0)
        copied == bytes || return
        for index in 1:bytes÷8
            find(search, buffer[index], path)
        end
    end
end

first_word(@nospecialize(storage))::Ptr{UInt64} =
    @static HAS_MEMORY ? getfield(storage, :ptr)::Ptr{Cvoid} : ccall(:jl_array_ptr, Ptr{UInt64}, (Any,), storage)

function reach_items(search::Search, @nospecialize(storage), path::Path)::Nothing
    @static if HAS_MEMORY
        # Another thread may resize an array meanwhile, but never its memory.
        memory = storage isa Array ? getfield(getfield(storage, :ref), :mem) : storage
        kind = typeof(memory).parameters[2]
        isbitstype(kind) && return keep_numbers(search, memory, kind, path)
        start = Core.memoryrefnew(memory)
        for index in 1:getfield(memory, :length)::Int
            item = Core.memoryrefnew(start, index, true)
            Core.memoryref_isassigned(item, :not_atomic, true) && reach(search, Core.memoryrefget(item, :not_atomic, true), path, nothing)
            index % 4096 == 0 && is_over(search) && return
        end
    else
        kind = typeof(storage).parameters[1]
        isbitstype(kind) && return keep_numbers(search, storage, kind, path)
        for index in 1:Core.Intrinsics.arraylen(storage)::Int
            is_assigned = ccall(:jl_array_isassigned, Cint, (Any, Int), storage, index - 1) != 0
            is_assigned && reach(search, Core.arrayref(true, storage, index), path, nothing)
            index % 4096 == 0 && is_over(search) && return
        end
    end
end

"The insides of a dictionary, a set or a channel are all one step."
function reach_contents(search::Search, @nospecialize(container), path::Path)::Nothing
    for index in 1:nfields(container)
        isdefined(container, index) || continue
        part = getfield(container, index)
        if part isa Storage
            reach_items(search, part, path)
        else
            part isa Dict ? reach_contents(search, part, path) : reach(search, part, path, path)
        end
    end
end

function expand(search::Search, @nospecialize(value), path::Path)::Nothing
    value isa Storage && return reach_items(search, value, extend(path, :item))
    value isa Union{AbstractDict,AbstractSet,Channel} && return reach_contents(search, value, extend(path, :item))
    # A CuArray's insides would tell a user nothing more.
    value isa AbstractArray && (path = extend(path, SAME))
    # What GPUArrays has freed keeps its old address, which another array may have by now.
    isdefined(value, :freed) && getfield(value, :freed) === true && return
    for index in 1:nfields(value)
        isdefined(value, index) || continue
        name = value isa Tuple ? UNNAMED : fieldname(typeof(value)::DataType, index)::Symbol
        value isa Task && !(name in (:result, :code, :storage)) && continue
        longer = value isa Tuple ? extend(path, :item) :
                 value isa Core.Box ? path :
                 value isa Base.RefValue ? extend(path, :item, Symbol("")) :
                 extend(path, value isa Function ? :closure : :attribute, name)
        reach(search, getfield(value, index), longer, path)
    end
end

"Returns whether it got to the end of what has been reached."
function explore(search::Search)::Bool
    while !isempty(search.objects) && !isempty(search.missing)
        expand(search, popfirst!(search.objects), popfirst!(search.paths))
        is_over(search) && return false
    end
    return true
end

global_path(home::Module, name::Symbol)::Path =
    Path("{\"step\":\"global\",\"module\":$(quoted(nameof(home))),\"name\":$(quoted(name))}", 1, false)

function reach_globals(search::Search, home::Module)::Nothing
    for name in names(home; all=true)
        (startswith(String(name), '#') || Base.isdeprecated(home, name) || !isdefined(home, name)) && continue
        value = getglobal(home, name)
        if value isa Module
            value !== home && parentmodule(value) === home && value !== Base && value !== Core && reach_globals(search, value)
        elseif value isa Function && nfields(value) == 0
            is_users = Base.moduleroot(home) === Main && typeof(value).name.module === home
            is_users && push!(search.functions, Pair{Any,Path}(value, global_path(home, name)))
        elseif !(value isa Runtime)
            path = global_path(home, name)
            reach(search, value, path, path)
        end
    end
end

"A global method that is defined inside a `let` has the variables that it uses among its constants."
function reach_captured(search::Search)::Nothing
    for (callable, path) in search.functions, method in methods(callable)
        isdefined(method, :roots) || continue
        for root in method.roots::Vector{Any}
            reach(search, root, extend(path, :cache), nothing)
        end
    end
end

function live_tasks()::Vector{Task}
    tasks = Task[current_task()]
    for task in ccall(:jl_live_tasks, Any, ())::Vector{Any}
        task === tasks[1] || istaskdone(task::Task) || push!(tasks, task)
    end
    return tasks
end

function roots_of(request::Request, task::Task)::Vector{Ptr{Cvoid}}
    offset, count = ccall(:jl_get_pgcstack, Ptr{Cvoid}, ()) - pointer_from_objref(current_task()), Ref{Int}()
    roots = ccall(request.read_roots, Ptr{Ptr{Cvoid}}, (Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Int}),
                  request.scratch, pointer_from_objref(task) + offset, count)
    return Ptr{Cvoid}[unsafe_load(roots, index) for index in 1:count[]]
end

"None, if the task may be running."
function steady_roots_of(request::Request, task::Task)::Vector{Ptr{Cvoid}}
    is_bound_here = task.sticky && Threads.threadid(task) == Threads.threadid()
    is_bound_here && return roots_of(request, task)
    # A task is in a queue while it waits. It may wake at any time, so it must be found twice in the same state.
    is_waiting() = getfield(task, :queue) !== nothing
    is_waiting() || return Ptr{Cvoid}[]
    roots = roots_of(request, task)
    return is_waiting() && roots == roots_of(request, task) && is_waiting() ? roots : Ptr{Cvoid}[]
end

function reach_locals(search::Search, task::Task, roots::Vector{Ptr{Cvoid}}, paths::Dict{Symbol,Path})::Nothing
    # The outermost function's come first, since the inner ones are mostly a package's.
    for root in push!(reverse!(roots), pointer_from_objref(task))
        value = unsafe_pointer_to_objref(root)
        name = value isa Vector ? :Vector : nameof(typeof(value)::DataType)
        path = get!(() -> Path(step_json(:stack, name), 1, false), paths, name)
        reach(search, value, path, path)
    end
end

function search_all(search::Search, request::Request, own_roots::Vector{Ptr{Cvoid}})::Bool
    reach_globals(search, Main)
    explore(search) || return false
    isempty(search.missing) && return true
    reach_captured(search)
    hooks = global_path(Base, :atexit_hooks)
    reach(search, Base.atexit_hooks, hooks, hooks)
    explore(search) || return false
    paths = Dict{Symbol,Path}()
    for task in live_tasks()
        isempty(search.missing) && return true
        reach_locals(search, task, task === current_task() ? own_roots : steady_roots_of(request, task), paths)
        explore(search) || return false
    end
    # The packages have so many globals that reading them would bring the next collection forward.
    for package in (request.is_exit ? Base.loaded_modules_array() : Module[])
        (package === Base || package === Core || package === Main || isempty(search.missing)) && continue
        reach_globals(search, package)
        explore(search) || return false
    end
    isempty(search.missing) || find_addresses(search)
    return true
end

function answer(request::Request)::Bool
    request.wanted_count == 0 && return true
    # Before 1.11, an array that another thread resizes may give back the memory that we are reading.
    HAS_MEMORY || request.is_exit || Threads.nthreads(:default) + Threads.nthreads(:interactive) == 1 || return false
    # Before the stack has any of our own tables, which are full of addresses.
    own_roots = roots_of(request, current_task())
    missing = Dict{UInt64,UInt64}(unsafe_load(request.wanted, index) for index in 1:request.wanted_count)
    search = Search(missing, request.seconds)
    is_whole = search_all(search, request, own_roots)
    for ((site, path), count) in search.found
        ccall(request.tell, Cvoid, (Ptr{Cvoid}, UInt64, UInt64, Cstring), request.scratch, site, count, "[$(path.json)]")
    end
    return is_whole
end

function entry(request::Ptr{Request})::Bool
    was_enabled = GC.enable(false)
    try
        return answer(unsafe_load(request))
    catch error
        # A Ctrl-C is meant for the program.
        error isa InterruptException && ccall(:kill, Cint, (Cint, Cint), getpid(), Base.SIGINT)
        return false
    finally
        GC.enable(was_enabled)
    end
end

"Returns the search as a C function. `at_exit` is one that calls it."
function start(at_exit::Ptr{Cvoid})::Ptr{Cvoid}
    v"1.10" <= VERSION < v"1.13-" || error("this Julia's stacks may be laid out differently")
    # Compiles now what the first search would.
    trial = Search(Dict(UInt64(1) => UInt64(1)))
    expand(trial, Any[Dict(1 => Ref(UInt64(2))), (UInt64(1),)], Path("", 1, false))
    explore(trial)
    reach_globals(trial, Main)
    reach_captured(trial)
    find_addresses(trial)
    live_tasks()
    atexit(() -> ccall(at_exit, Cvoid, ()))
    search = @cfunction(entry, Bool, (Ptr{Request},))
    ccall(search, Bool, (Ref{Request},), Request(C_NULL, 0, 0.0, false, C_NULL, C_NULL, C_NULL))
    return search
end
