# Fine-tunes and exports one LoRA adapter for each vineyard, keeping every finished adapter on the shared GPU model.
# expect: finding growth at=leak
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(23)
config = LlamaConfig(
    vocab_size=4000, hidden_size=512, intermediate_size=1024, num_hidden_layers=3, num_attention_heads=8
)


def lora():
    return LoraConfig(r=64, lora_alpha=64, target_modules=["q_proj", "v_proj", "up_proj", "down_proj"])


model = get_peft_model(LlamaForCausalLM(config).cuda(), lora())
exported = {}
for vineyard in range(24):
    name = f"vineyard_{vineyard:02d}"
    model.add_adapter(name, lora())  # @leak
    model.set_adapter(name)
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3)
    notes = torch.randint(4000, (8, 64), device="cuda")
    for _ in range(5):
        loss = model(input_ids=notes, labels=notes).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    exported[name] = {k: v.cpu() for k, v in get_peft_model_state_dict(model, adapter_name=name).items()}
    print(name, f"{loss.item():.3f}")
