# Samples one long continuation from a small GPT-2, token by token, with a key-value cache.
# expect: clean
# ambiguous: the memory that grows is one sequence's cache
import torch
from transformers import GPT2Config, GPT2LMHeadModel

torch.manual_seed(18)
config = GPT2Config(vocab_size=3000, n_positions=512, n_embd=384, n_layer=3, n_head=6, bos_token_id=0, eos_token_id=0)
model = GPT2LMHeadModel(config).to("cuda").eval()

tokens = torch.randint(1, 3000, (1, 24), device="cuda")
cache, story = None, []
with torch.no_grad():
    for _ in range(220):
        out = model(input_ids=tokens, past_key_values=cache, use_cache=True)
        cache = out.past_key_values
        best = out.logits[:, -1].topk(40)
        choice = torch.multinomial((best.values / 0.8).softmax(-1), 1)
        tokens = best.indices.gather(1, choice)
        story.append(tokens.item())
print(len(story), "tokens, ending in", story[-8:])
