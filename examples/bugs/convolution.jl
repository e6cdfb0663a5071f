# A 3×3 convolution of 32×32 images from 3 to 16 channels, for the examples that use cuDNN.
include("../driver.jl")

const libcudnn = first_installed("libcudnn.so.9", "libcudnn.so.8")
const LARGEST_BATCH = 256

function create(what::String)::Handle
    made = Ref{Handle}()
    check(ccall(Libdl.dlsym(Libdl.dlopen(libcudnn), "cudnnCreate$what"), Cint, (Ptr{Handle},), made))
    return made[]
end

struct Convolution
    cudnn::Handle
    input::Handle
    filter::Handle
    settings::Handle
    output::Handle
    input_data::Buffer
    filter_data::Buffer
    output_data::Buffer
end

function Convolution()
    parts = create.(("", "TensorDescriptor", "FilterDescriptor", "ConvolutionDescriptor", "TensorDescriptor"))
    sizes = 4 .* (LARGEST_BATCH * 3 * 32 * 32, 16 * 3 * 3 * 3, LARGEST_BATCH * 16 * 32 * 32)
    layer = Convolution(parts..., Buffer(sizes[1]), Buffer(sizes[2]), Buffer(sizes[3]))
    check(@ccall libcudnn.cudnnSetFilter4dDescriptor(
        layer.filter::Handle, 0::Cint, 0::Cint, 16::Cint, 3::Cint, 3::Cint, 3::Cint)::Cint)
    check(@ccall libcudnn.cudnnSetConvolution2dDescriptor(
        layer.settings::Handle, 1::Cint, 1::Cint, 1::Cint, 1::Cint, 1::Cint, 1::Cint, 1::Cint, 0::Cint)::Cint)
    return layer
end

function set_batch!(layer::Convolution, batch::Int)::Nothing
    for (tensor, channels) in ((layer.input, 3), (layer.output, 16))
        check(@ccall libcudnn.cudnnSetTensor4dDescriptor(
            tensor::Handle, 0::Cint, 0::Cint, batch::Cint, channels::Cint, 32::Cint, 32::Cint)::Cint)
    end
end

function forward(layer::Convolution)::Nothing
    check(@ccall libcudnn.cudnnConvolutionForward(
        layer.cudnn::Handle, 1f0::Ref{Cfloat}, layer.input::Handle, layer.input_data.address::UInt64,
        layer.filter::Handle, layer.filter_data.address::UInt64, layer.settings::Handle, 0::Cint,
        C_NULL::Handle, 0::Csize_t, 0f0::Ref{Cfloat}, layer.output::Handle, layer.output_data.address::UInt64)::Cint)
end
