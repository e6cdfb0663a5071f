# Serves pitch estimates and keeps each request's spectrum in a cache that never evicts.
# expect: finding growth at=leak
import torch

torch.manual_seed(90)


class PitchService:
    def __init__(self):
        self.spectra = {}

    def handle(self, request_id, audio):
        if request_id not in self.spectra:
            self.spectra[request_id] = torch.fft.rfft(audio.cuda())  # @leak
        return self.spectra[request_id].abs().argmax().item() / 2


service = PitchService()
t = torch.arange(96000) / 48000
for i in range(600):
    pitch = service.handle(f"take-{i}", torch.sin(6.2832 * (220 + i) * t))
print("last pitch", pitch)
