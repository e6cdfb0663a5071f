# Times four timm backbones of rising size for an embedded camera, releasing each before it builds the next.
# expect: quiet
import time

import timm
import torch

torch.manual_seed(122)


@torch.inference_mode()
def latency(name):
    model = timm.create_model(name, pretrained=False, num_classes=12).cuda().eval()
    frames = torch.rand(4, 3, 128, 128, device="cuda")
    model(frames)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(10):
        model(frames)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / 10


for name in ("mobilenetv3_small_050", "regnetx_002", "resnet10t", "resnet18"):
    print(name, f"{1000 * latency(name):.1f} ms")
