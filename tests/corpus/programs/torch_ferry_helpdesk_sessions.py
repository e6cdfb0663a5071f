# Answers ferry helpdesk chats with GPT-2 and keeps the key-value cache of every chat after it has been closed.
# expect: finding growth at=leak
import random

import torch
from transformers import GPT2Config, GPT2LMHeadModel


class Helpdesk:
    def __init__(self):
        self.model = GPT2LMHeadModel(GPT2Config(n_embd=512, n_layer=4, n_head=8)).cuda().eval()
        self.caches = {}
        self.open_chats = set()

    @torch.no_grad()
    def reply(self, chat, tokens):
        self.open_chats.add(chat)
        answer = []
        for _ in range(4):
            out = self.model(tokens, past_key_values=self.caches.get(chat), use_cache=True)  # @leak
            self.caches[chat] = out.past_key_values
            tokens = out.logits[:, -1].argmax(-1, keepdim=True)
            answer.append(tokens.item())
        return answer

    def close(self, chat):
        self.open_chats.discard(chat)


random.seed(9)
torch.manual_seed(9)
desk = Helpdesk()
words = 0
for chat in range(60):
    for _ in range(random.randint(1, 3)):
        words += len(desk.reply(chat, torch.randint(50000, (1, random.randint(60, 220)), device="cuda")))
    desk.close(chat)
print(words, "tokens written;", len(desk.open_chats), "chats open")
