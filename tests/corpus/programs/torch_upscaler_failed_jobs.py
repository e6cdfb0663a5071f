# Upscales uploaded pictures; saved exceptions keep the frames of failed jobs and the pictures in them.
# expect: finding growth at=leak
import random

import torch
from torch import nn


class Upscaler:
    def __init__(self):
        self.net = nn.Sequential(nn.Conv2d(3, 24, 3, padding=1), nn.ReLU(), nn.Conv2d(24, 12, 3, padding=1))
        self.net.append(nn.PixelShuffle(2)).cuda().eval()
        self.failures = []

    @torch.inference_mode()
    def upscale(self, upload):
        picture = upload.to("cuda", torch.float32)  # @leak
        picture /= 255
        if picture.shape[1] != 3:
            raise ValueError(f"expected RGB, got {picture.shape[1]} channels")
        return self.net(picture).clamp(0, 1).mul(255).byte().cpu()

    def handle(self, job_id, upload):
        try:
            return {"status": 200, "body": self.upscale(upload)}
        except ValueError as error:
            self.failures.append((job_id, error))
            return {"status": 400, "body": str(error)}


random.seed(4)
torch.manual_seed(4)
service = Upscaler()
served = 0
for job in range(160):
    channels = 4 if random.random() < 0.25 else 3
    reply = service.handle(job, torch.randint(0, 256, (1, channels, 384, 384), dtype=torch.uint8))
    served += reply["status"] == 200
print(f"served {served}, failed {len(service.failures)}")
