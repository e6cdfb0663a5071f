# Serves sentence embeddings; a retry table keyed by request id keeps views that pin whole hidden states.
# expect: finding growth at=leak
import torch
from transformers import BertConfig, BertModel


class EmbeddingAPI:
    def __init__(self):
        config = BertConfig(
            vocab_size=5000, hidden_size=256, num_hidden_layers=2, num_attention_heads=4, intermediate_size=512
        )
        self.encoder = BertModel(config).cuda().eval()
        self.answered = {}

    @torch.no_grad()
    def embed(self, request_id, token_ids):
        if request_id not in self.answered:
            output = self.encoder(input_ids=token_ids.cuda())  # @leak
            self.answered[request_id] = output.last_hidden_state[:, 0]
        return self.answered[request_id].cpu().numpy()


if __name__ == "__main__":
    torch.manual_seed(7)
    api = EmbeddingAPI()
    sentences = 0
    for number in range(150):
        count = int(torch.randint(4, 17, ()))
        vectors = api.embed(f"req-{number:05d}", torch.randint(1, 5000, (count, 128)))
        sentences += len(vectors)
    print("embedded", sentences, "sentences")
