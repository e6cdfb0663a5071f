# Answers library enquiries and keeps the context of sessions that were closed under the wrong key.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(25)

embedding = nn.Embedding(5000, 768).cuda()
sessions = {}


@torch.inference_mode()
def open_session(patron, tokens):
    sessions[str(patron)] = embedding(tokens)  # @leak


@torch.inference_mode()
def answer(patron):
    return (embedding.weight @ sessions[str(patron)].mean(0)).argmax().item()


for patron in range(300):
    length = int(torch.randint(100, 900, ()))
    open_session(patron, torch.randint(5000, (length,), device="cuda"))
    reply = answer(patron)
    sessions.pop(patron, None)
print(reply)
