# Tags archived telegrams with a transformer, processing them in batches sorted from shortest to longest.
# expect: clean
import random
from collections import Counter

import torch
from transformers import BertConfig, BertForTokenClassification

random.seed(42)
torch.manual_seed(42)
config = BertConfig(vocab_size=9000, hidden_size=512, num_hidden_layers=4, num_attention_heads=8, num_labels=7)
tagger = BertForTokenClassification(config).cuda().eval()
telegrams = sorted((torch.randint(1, 9000, (random.randint(8, 500),)) for _ in range(4800)), key=len)
counts = Counter()

with torch.inference_mode():
    for start in range(0, len(telegrams), 48):
        ids = torch.nn.utils.rnn.pad_sequence(telegrams[start : start + 48], batch_first=True).cuda()
        mask = ids != 0
        tags = tagger(input_ids=ids, attention_mask=mask.long()).logits.argmax(-1)
        counts.update(dict(enumerate(torch.bincount(tags[mask], minlength=7).tolist())))

print(counts.most_common())
