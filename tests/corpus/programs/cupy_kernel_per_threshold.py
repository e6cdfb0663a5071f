# Pastes each input's threshold into the source of a RawKernel, so every input compiles and keeps another module.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: finding growth at=leak
import cupy as cp
import numpy as np

SOURCE = """
extern "C" __global__ void gate(const float *in, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] > THRESHOLD ? in[i] : 0.0f;
}
"""

rng = np.random.default_rng(5)
for _ in range(100):
    host = rng.random(1 << 18, dtype=np.float32)
    signal = cp.asarray(host)
    gated = cp.empty_like(signal)
    source = SOURCE.replace("THRESHOLD", f"{host.mean():.9f}f")
    cp.RawKernel(source, "gate")((1024,), (256,), (signal, gated))  # @leak
    gated.get()
