# Reads toll images and keeps rejected batches through the tracebacks of stored exceptions.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(35)

model = nn.Sequential(nn.Conv2d(3, 8, 5, stride=4), nn.AdaptiveAvgPool2d(1), nn.Flatten()).cuda()


@torch.no_grad()
def read(frames):
    batch = frames.cuda()  # @leak
    if batch.mean().item() < 0.1:
        raise ValueError("frames too dark")
    return model(batch).argmax(1).tolist()


errors = []
daylight = torch.rand(8, 3, 224, 224)
for i in range(400):
    try:
        read(daylight * 0.1 if i % 9 == 4 else daylight)
    except ValueError as error:
        errors.append(error)
print("rejected", len(errors))
