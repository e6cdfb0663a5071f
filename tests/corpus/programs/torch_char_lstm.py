# Trains a character LSTM with truncated backpropagation, carrying the detached state between chunks.
# expect: clean
import torch
from torch import nn


class CharModel(nn.Module):
    def __init__(self, letters):
        super().__init__()
        self.embed = nn.Embedding(letters, 48)
        self.lstm = nn.LSTM(48, 256, batch_first=True)
        self.head = nn.Linear(256, letters)

    def forward(self, x, state):
        out, state = self.lstm(self.embed(x), state)
        return self.head(out), state


torch.manual_seed(26)
text = "the river ran past the mill and the miller sang all day. " * 600
alphabet = sorted(set(text))
data = torch.tensor([alphabet.index(c) for c in text[: 32 * 1025]]).view(32, -1).cuda()
model = CharModel(len(alphabet)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)

for epoch in range(4):
    state = None
    for start in range(0, 1024, 32):
        logits, state = model(data[:, start : start + 32], state)
        state = tuple(part.detach() for part in state)
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), data[:, start + 1 : start + 33].flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
    print(f"epoch {epoch}: perplexity {loss.exp().item():.2f}")
