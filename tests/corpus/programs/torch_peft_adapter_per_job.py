# Scores one LoRA adapter per job on a shared model; finished adapters are never deleted from the model.
# expect: finding growth at=leak
import torch
from peft import LoraConfig, get_peft_model
from transformers import LlamaConfig, LlamaForCausalLM


def lora_config():
    return LoraConfig(r=64, lora_alpha=64, target_modules=["q_proj", "v_proj", "up_proj"], init_lora_weights=False)


def score_job(model, name, tokens):
    model.add_adapter(name, lora_config())  # @leak
    model.set_adapter(name)
    model.eval()
    with torch.no_grad():
        return model(input_ids=tokens, labels=tokens, use_cache=False).loss.item()


def main():
    torch.manual_seed(9)
    config = LlamaConfig(
        vocab_size=1000,
        hidden_size=512,
        intermediate_size=1024,
        num_hidden_layers=2,
        num_attention_heads=8,
        num_key_value_heads=8,
    )
    model = get_peft_model(LlamaForCausalLM(config).cuda(), lora_config())
    tokens = torch.randint(1000, (4, 64), device="cuda")
    for job in range(30):
        print(f"job {job}: loss {score_job(model, f'job_{job}', tokens):.4f}")


if __name__ == "__main__":
    main()
