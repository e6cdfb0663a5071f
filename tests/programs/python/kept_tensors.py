"""Keeps a tensor at every step, in a list that is gone before the interpreter shuts down."""

import ctypes

MiB = 1 << 20

# PyTorch's libraries are opened locally, so only their own look-ups can find them.
torch = ctypes.CDLL("libc10_cuda.so")
torch.torch_empty.argtypes, torch.torch_empty.restype = [ctypes.c_size_t], ctypes.c_void_p
torch.torch_delete.argtypes = [ctypes.c_void_p]


def main():
    outputs = []
    for step in range(300):
        torch.torch_delete(torch.torch_empty(1024 * MiB if step else 2048 * MiB))  # @innocent
        outputs.append(torch.torch_empty(2 * MiB))  # @guilty
    for output in outputs:
        torch.torch_delete(output)


main()  # @main
