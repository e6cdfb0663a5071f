# Synthesizes speech in tasks that wait for a receipt with no timeout, so each caller who hangs up strands a waveform.
# expect: finding growth at=leak
import asyncio
import random

import torch
from torch import nn

random.seed(113)
torch.manual_seed(113)
torch.set_grad_enabled(False)
vocoder = nn.Sequential(nn.Linear(80, 512), nn.LeakyReLU(), nn.Linear(512, 256)).cuda()


async def speak(frames, receipt):
    waveform = vocoder(torch.randn(frames, 80, device="cuda")).tanh()  # @leak
    sent = waveform.cpu()
    if await receipt == "resend":
        sent = waveform.cpu()
    return sent.numel()


async def serve():
    loop = asyncio.get_running_loop()
    calls = set()
    for _ in range(1500):
        receipt = loop.create_future()
        call = asyncio.create_task(speak(random.randint(100, 700), receipt))
        calls.add(call)  # @kept
        call.add_done_callback(calls.discard)
        hung_up = random.random() < 0.12
        if not hung_up:
            loop.call_soon(receipt.set_result, "resend" if random.random() < 0.05 else "heard")
        await asyncio.sleep(0)
    print(len(calls), "calls open")


asyncio.run(serve())
# with holders: finding growth at=leak kept=kept
