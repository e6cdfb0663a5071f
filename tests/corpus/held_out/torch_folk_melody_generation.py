# Generates several folk melodies with a small GPT-2.
# expect: clean
import torch
from transformers import GPT2Config, GPT2LMHeadModel

torch.manual_seed(78)


config = GPT2Config(vocab_size=128, n_embd=512, n_layer=4, n_head=8, bos_token_id=0, eos_token_id=0)
model = GPT2LMHeadModel(config).cuda().eval()


@torch.no_grad()
def compose(length):
    note, cache, notes = torch.randint(128, (32, 1), device="cuda"), None, []
    for _ in range(length):
        out = model(note, past_key_values=cache, use_cache=True)
        cache = out.past_key_values
        note = torch.multinomial(out.logits[:, -1].softmax(-1), 1)
        notes.append(note[0].item())
    return notes


for _ in range(5):
    print(compose(80)[:12])
