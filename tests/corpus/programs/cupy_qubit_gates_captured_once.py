# Runs random circuits on 18 qubits, capturing a graph for each of its 54 possible gates when it first comes up.
# expect: quiet
import math
import random

import cupy as cp
import numpy as np

QUBITS = 18
ANGLES = (math.pi / 2, math.pi / 4, math.pi / 8)
rotate = cp.RawKernel(
    """
    extern "C" __global__ void rotate_x(float2 *state, int qubit, float c, float s) {
      int pair = blockIdx.x * blockDim.x + threadIdx.x, low = pair & ((1 << qubit) - 1);
      int i = ((pair - low) << 1) | low, j = i | (1 << qubit);
      float2 a = state[i], b = state[j];
      state[i] = make_float2(c * a.x + s * b.y, c * a.y - s * b.x);
      state[j] = make_float2(c * b.x + s * a.y, c * b.y - s * a.x);
    }
    """,
    "rotate_x",
)
rotate.compile()
random.seed(18)
stream = cp.cuda.Stream(non_blocking=True)
graphs = {}


def gate(state, qubit, angle):
    if (qubit, angle) not in graphs:
        arguments = (state, np.int32(qubit), np.float32(math.cos(angle / 2)), np.float32(math.sin(angle / 2)))
        stream.begin_capture()
        rotate((state.size // 512,), (256,), arguments)
        graphs[qubit, angle] = stream.end_capture()
    graphs[qubit, angle].launch(stream)


with stream:
    amplitudes = cp.empty(1 << QUBITS, dtype=cp.complex64)
    survival = 0.0
    for _ in range(400):
        amplitudes.fill(0)
        amplitudes[:1].fill(1)
        for _ in range(12):
            gate(amplitudes, random.randrange(QUBITS), random.choice(ANGLES))
        survival += abs(amplitudes[:1].get()[0]) ** 2
print(len(graphs), "gates, mean survival", survival / 400)
