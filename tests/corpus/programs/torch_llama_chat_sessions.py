# A chat back end; logging out forgets the user but leaves the conversation's key-value cache in a table.
# expect: finding growth at=leak
import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(8)
config = LlamaConfig(
    vocab_size=2000,
    hidden_size=256,
    intermediate_size=512,
    num_hidden_layers=3,
    num_attention_heads=4,
    num_key_value_heads=4,
)
model = LlamaForCausalLM(config).cuda().eval()
online = set()
caches = {}


@torch.no_grad()
def reply(user, prompt, length=3):
    tokens, answer = prompt.cuda(), []
    for _ in range(length):
        out = model(input_ids=tokens, past_key_values=caches.get(user), use_cache=True)  # @leak
        caches[user] = out.past_key_values
        tokens = out.logits[:, -1].argmax(-1, keepdim=True)
        answer.append(tokens.item())
    return answer


def logout(user):
    online.discard(user)


for visitor in range(36):
    name = f"guest{visitor}"
    online.add(name)
    reply(name, torch.randint(2000, (1, 300)))
    last = reply(name, torch.randint(2000, (1, 40)))
    logout(name)
print("online:", len(online), "last answer:", last)
