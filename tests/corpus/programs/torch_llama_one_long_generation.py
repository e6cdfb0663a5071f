# Generates one long text with a small Llama, whose key-value cache lengthens until the last token.
# expect: clean
import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(18)
config = LlamaConfig(
    vocab_size=2000, hidden_size=512, intermediate_size=1024, num_hidden_layers=2, num_attention_heads=8
)
model = LlamaForCausalLM(config).cuda().eval()
tokens = torch.randint(2000, (8, 16), device="cuda")
cache, text = None, torch.empty(8, 220, dtype=torch.long, device="cuda")
with torch.inference_mode():
    for position in range(text.shape[1]):
        output = model(input_ids=tokens, past_key_values=cache, use_cache=True)
        cache, tokens = output.past_key_values, output.logits[:, -1:].argmax(-1)
        text[:, position] = tokens[:, 0]
print(text[0, -10:].tolist())
