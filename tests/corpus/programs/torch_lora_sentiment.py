# Fine-tunes BERT with LoRA on batches of varying length, accumulating gradients over four batches.
# expect: clean
import random

import torch
from peft import LoraConfig, get_peft_model
from transformers import BertConfig, BertForSequenceClassification

random.seed(23)
torch.manual_seed(23)
config = BertConfig(
    vocab_size=4000, hidden_size=192, num_hidden_layers=3, num_attention_heads=3, intermediate_size=384, num_labels=2
)
lora = LoraConfig(task_type="SEQ_CLS", r=8, lora_alpha=16, lora_dropout=0.05, target_modules=["query", "value"])
model = get_peft_model(BertForSequenceClassification(config), lora).cuda()
optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3)

model.train()
total = 0.0
for step in range(1, 65):
    ids = torch.randint(1, 4000, (16, random.randint(24, 160)), device="cuda")
    loss = model(input_ids=ids, labels=ids[:, 0] % 2).loss / 4
    loss.backward()
    total += loss.item()
    if step % 4 == 0:
        optimizer.step()
        optimizer.zero_grad()
        print(f"update {step // 4}: {total:.4f}")
        total = 0.0
