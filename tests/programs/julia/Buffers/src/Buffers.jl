# A package whose functions are compiled ahead of time, into its package image.
module Buffers

@noinline function reserve(bytes::Int)
    address = Ref{UInt64}()
    status = ccall((:cuMemAlloc_v2, "libcuda.so.1"), Cint, (Ptr{UInt64}, Csize_t), address, bytes)  # @in_image
    status == 0 || error("cuMemAlloc gave $status")
    return address[]
end

@noinline function zeros(count::Int)
    return reserve(4 * count) + 0x1  # @image_caller
end

precompile(zeros, (Int,))

end
