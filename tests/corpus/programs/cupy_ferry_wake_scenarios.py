# Simulates ferry wakes, and keeps each finished scenario's damping map through a listener never unsubscribed.
# expect: finding growth at=leak
import cupy as cp

N = 768
tide_listeners = []


class Harbour:
    def __init__(self, reeds):
        self.damping = cp.full((N, N), 0.999, dtype=cp.float32)  # @leak
        self.damping[:reeds] = 0.95
        self.tide = 0.0
        tide_listeners.append(self.on_tide)

    def on_tide(self, level):
        self.tide = level

    def bank_wave_height(self):
        height = 0.001 * cp.random.standard_normal((N, N), dtype=cp.float32)
        speed = cp.zeros_like(height)
        for t in range(30):
            height[48, 100 + t] += 0.5
            around = cp.roll(height, 1, 0) + cp.roll(height, -1, 0) + cp.roll(height, 1, 1) + cp.roll(height, -1, 1)
            speed += (0.3 + 0.05 * self.tide) * (around - 4 * height)
            speed *= self.damping
            height += speed
        return float(cp.abs(height[38]).max())


cp.random.seed(8)
for reeds in range(10, 58):
    harbour = Harbour(reeds)
    for notify in tide_listeners:
        notify(0.4)
    print(f"reed bed {reeds} m: wave {harbour.bank_wave_height():.4f} m")
