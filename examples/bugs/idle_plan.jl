# All cuFFT plans are dropped, yet one of 1 GiB stays alive, after JuliaGPU/CUDA.jl#2400.
# A released plan goes to a cache that nothing empties.
#
#     LD_PRELOAD=$(culeak lib) julia examples/bugs/idle_plan.jl [--fixed]
include("../driver.jl")

const libcufft = first_installed("libcufft.so.12", "libcufft.so.11")
const R2C = 0x2a
const spare_plans = Cint[]

function make_plan(points::Int)::Cint
    plan = Ref{Cint}()
    check(@ccall libcufft.cufftPlan1d(plan::Ptr{Cint}, points::Cint, R2C::Cint, 1::Cint)::Cint)
    return plan[]
end

destroy(plan::Cint)::Nothing = check(@ccall libcufft.cufftDestroy(plan::Cint)::Cint)

release(plan::Cint) = isempty(spare_plans) ? push!(spare_plans, plan) : destroy(plan)

open_device()
foreach(release, [make_plan(1 << 28) for _ in 1:3])
FIXED && destroy(pop!(spare_plans))
finalize(Buffer(64 * MiB))
