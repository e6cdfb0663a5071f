# Prepares the sensitivities and samples of 96 MRI coils, reconstructs in preallocated buffers, and frees them.
# expect: quiet
import torch

torch.manual_seed(114)
SIZE = 384
axis = torch.linspace(-1, 1, SIZE, device="cuda")
phantom = (axis[:, None] ** 2 + axis**2 < 0.6).to(torch.complex64)
sampled = (torch.rand(SIZE, 1, device="cuda") < 0.4).to(torch.complex64)
coils = []
for x, y in (torch.rand(96, 2) * 2 - 1).tolist():
    distance = (axis[:, None] - y) ** 2 + (axis - x) ** 2
    sensitivity = torch.polar((-2 * distance).exp(), distance)
    coils.append((sensitivity, torch.fft.fft2(sensitivity * phantom) * sampled))

image, gradient, weighted, spectrum = (torch.zeros_like(phantom) for _ in range(4))
for _ in range(15):
    gradient.zero_()
    for sensitivity, samples in coils:
        torch.mul(sensitivity, image, out=weighted)
        torch.fft.fft2(weighted, out=spectrum)
        spectrum.mul_(sampled).sub_(samples)
        torch.fft.ifft2(spectrum, out=weighted)
        gradient.addcmul_(sensitivity.conj(), weighted)
    image.sub_(gradient, alpha=0.02)
coils.clear()
print(torch.linalg.vector_norm(image - phantom).item())
