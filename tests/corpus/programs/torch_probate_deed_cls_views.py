# Embeds probate deeds with BERT and keeps each batch's whole hidden state through a view of its first token.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from transformers import BertConfig, BertModel

torch.manual_seed(2)
config = BertConfig(vocab_size=8000, hidden_size=384, num_hidden_layers=3, num_attention_heads=6, intermediate_size=768)
encoder = BertModel(config).cuda().eval()


@torch.no_grad()
def embed(token_ids):
    output = encoder(input_ids=token_ids.cuda())  # @leak
    return output.last_hidden_state[:, 0]


vectors = []
for _ in range(110):
    vectors.append(embed(torch.randint(1, 8000, (32, 256))))

index = F.normalize(torch.cat(vectors), dim=1)
query = F.normalize(embed(torch.randint(1, 8000, (1, 256))), dim=1)
print("closest deeds", (query @ index.T).topk(5).indices.tolist())
