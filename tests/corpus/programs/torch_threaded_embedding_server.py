# Serves embeddings of variable batch and length from four threads, and is still running when it is read.
# read: record
# expect: quiet
import os
import random
from concurrent.futures import ThreadPoolExecutor

import torch
from transformers import BertConfig, BertModel

random.seed(7)
torch.manual_seed(7)
config = BertConfig(vocab_size=5000, hidden_size=256, num_hidden_layers=2, num_attention_heads=4, intermediate_size=512)
model = BertModel(config).cuda().eval()


@torch.inference_mode()
def handle(tokens):
    return model(input_ids=tokens.cuda()).last_hidden_state.mean(1).cpu()


requests = [torch.randint(5000, (random.randint(1, 16), random.randint(8, 256))) for _ in range(160)]
workers = ThreadPoolExecutor(4)
print(sum(len(reply) for reply in workers.map(handle, requests)), flush=True)
os._exit(0)
