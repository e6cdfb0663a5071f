# Serves audio denoising requests and keeps the spectrogram of every request rejected as silent in its in-flight table.
# expect: finding growth at=leak
import random

import torch
from torch import nn


class Denoiser:
    def __init__(self):
        self.net = nn.Sequential(nn.Conv1d(513, 256, 3, padding=1), nn.GELU(), nn.Conv1d(256, 513, 1)).cuda().eval()
        self.window = torch.hann_window(1024, device="cuda")
        self.in_flight = {}

    @torch.inference_mode()
    def handle(self, request_id, audio):
        spectrum = torch.stft(audio.cuda(), 1024, window=self.window, return_complex=True)  # @leak
        self.in_flight[request_id] = spectrum
        magnitude = spectrum.abs()
        if magnitude.mean() < 0.05:
            return None
        mask = self.net(magnitude[None]).sigmoid()[0]
        cleaned = torch.istft(spectrum * mask, 1024, window=self.window)
        del self.in_flight[request_id]
        return cleaned.cpu()


random.seed(5)
torch.manual_seed(5)
service = Denoiser()
served = 0
for request_id in range(600):
    gain = 1e-4 if random.random() < 0.12 else 0.3
    served += service.handle(request_id, gain * torch.randn(160_000)) is not None
print(f"served {served} of 600")
