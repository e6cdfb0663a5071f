# Grades bell recordings with one model per alloy, each loaded onto the GPU when it is first requested.
# expect: clean
import random

import torch
from torch import nn

ALLOYS = {"bronze": 50, "brass": 22, "steel": 12, "iron": 8, "silicon_bronze": 4, "zinc": 2, "silver": 0.6}


class Grader:
    def __init__(self):
        self.models = {}

    def model_for(self, alloy):
        if alloy not in self.models:
            layers = [nn.Linear(2048, 3072), nn.GELU(), nn.Linear(3072, 3072), nn.GELU(), nn.Linear(3072, 5)]
            self.models[alloy] = nn.Sequential(*layers).cuda().eval()
        return self.models[alloy]

    @torch.no_grad()
    def grade(self, alloy, strikes):
        spectrum = torch.fft.rfft(strikes.cuda()).abs()[:, :2048].log1p()
        return self.model_for(alloy)(spectrum).mean(0).argmax().item()


random.seed(46)
torch.manual_seed(46)
grader = Grader()
requests = random.choices(list(ALLOYS), weights=list(ALLOYS.values()), k=900)
grades = [grader.grade(alloy, torch.randn(random.randint(2, 24), 4096)) for alloy in requests]
print(len(grades), "bells graded by", len(grader.models), "models")
