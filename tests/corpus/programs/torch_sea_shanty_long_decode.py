# Samples one long batch of sea shanty verses from a small Llama with a key-value cache.
# expect: clean
# ambiguous: the cache grows with every token, and the sequence being generated needs all of it.
import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(33)
config = LlamaConfig(
    vocab_size=6000, hidden_size=512, intermediate_size=1024, num_hidden_layers=4, num_attention_heads=8
)
model = LlamaForCausalLM(config).cuda().eval()
tokens = torch.randint(6000, (32, 16), device="cuda")
cache, verses = None, []

with torch.inference_mode():
    for _ in range(450):
        out = model(input_ids=tokens, past_key_values=cache, use_cache=True)
        cache = out.past_key_values
        tokens = torch.multinomial((out.logits[:, -1] / 0.8).softmax(-1), 1)
        verses.append(tokens.cpu())

print(torch.cat(verses, dim=1)[0, :20].tolist())
