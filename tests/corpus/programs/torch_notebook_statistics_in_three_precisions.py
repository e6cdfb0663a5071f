# Answers an analyst's queries from a fixed menu of statistics in three precisions, each loading kernels at first use.
# expect: quiet
import random

import torch
import torch.nn.functional as F

random.seed(121)
torch.manual_seed(121)
MENU = [
    lambda table: table.mean(0),
    lambda table: table.std(0),
    lambda table: table.sort(0).values[len(table) // 2],
    lambda table: table.cumsum(0)[-1],
    lambda table: table.topk(10, dim=0).values,
    lambda table: table.T @ table,
    lambda table: table.logsumexp(0),
    lambda table: table.softmax(1).amax(0),
    lambda table: table.erf().sum(0),
    lambda table: table.cummax(0).values - table,
    lambda table: table[table > 1],
    lambda table: table.round().unique(),
    lambda table: F.avg_pool1d(table.T, 30, 1),
    lambda table: torch.bmm(table.view(32, 64, 64), table.view(32, 64, 64).mT),
    lambda table: torch.fft.rfft(table.float(), dim=0).real,
    lambda table: torch.linalg.cholesky(table.double().T.cov()),
]
survey = torch.randn(2048, 64, device="cuda")
popularity = [1 / rank for rank in range(1, len(MENU) + 1)]
for statistic in random.choices(MENU, popularity, k=900):
    precision = random.choice([torch.float16, torch.float32, torch.float64])
    answer = statistic(survey.to(precision)).cpu()
print(answer.shape)
