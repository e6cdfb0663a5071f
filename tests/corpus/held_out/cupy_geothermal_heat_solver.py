# Diffuses heat through a reservoir, and keeps every checked field although only the last two are compared.
# expect: finding growth at=leak
import cupy as cp

cp.random.seed(4)


class Convergence:
    def __init__(self):
        self.fields = []

    def change(self, field):
        self.fields.append(field.copy())  # @leak
        if len(self.fields) < 2:
            return float("inf")
        return float(cp.abs(self.fields[-1] - self.fields[-2]).max())


heat = 150 + 20 * cp.random.rand(2048, 2048)
monitor = Convergence()
for step in range(1500):
    heat[1:-1, 1:-1] = 0.25 * (heat[2:, 1:-1] + heat[:-2, 1:-1] + heat[1:-1, 2:] + heat[1:-1, :-2])
    heat[1000:1010, 1000:1010] = 40
    if step % 25 == 0 and monitor.change(heat) < 1e-6:
        break
print("mean temperature", float(heat.mean()))
