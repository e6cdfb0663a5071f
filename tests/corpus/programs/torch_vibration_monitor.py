# Watches machine vibration; a mutable default argument collects the spectrogram of every recording.
# expect: finding growth at=leak
import torch

RATE = 16000


def analyse(signal, window, stages=[]):  # noqa: B006
    spectrum = torch.stft(signal, 512, hop_length=128, window=window, return_complex=True)
    power = torch.view_as_real(spectrum).square().sum(-1)  # @leak
    stages.append(("power", power))
    profile = power.mean(dim=(0, 2))
    return profile.argmax().item() * RATE / 512


def record(frequency):
    t = torch.arange(2 * RATE, device="cuda") / RATE
    return torch.sin(2 * torch.pi * frequency * t) + 0.3 * torch.randn(6, 2 * RATE, device="cuda")


torch.manual_seed(13)
hann = torch.hann_window(512, device="cuda")
for minute in range(90):
    peak = analyse(record(900 + 5 * minute), hann)
    if minute % 15 == 0:
        print(f"minute {minute}: strongest tone {peak:.0f} Hz")
