# Kriges ore grades block by block and keeps each failed block's covariance matrix through the saved exception.
# expect: finding growth at=leak
import torch

torch.manual_seed(17)


def krige(sites, grades, nugget):
    covariance = torch.exp(-torch.cdist(sites, sites) / 0.2)  # @leak
    covariance.diagonal().add_(nugget)
    if not torch.isfinite(grades).all():
        raise ValueError("block has missing assays")
    weights = torch.cholesky_solve(grades[:, None], torch.linalg.cholesky(covariance))
    return (covariance[0] @ weights).item()


estimates, failures = {}, []
for block in range(160):
    sites = torch.rand(1500, 3, device="cuda", dtype=torch.float64)
    grades = torch.rand(1500, device="cuda", dtype=torch.float64)
    # The southern half of the survey comes from an older, patchier drilling campaign.
    if block >= 80 and torch.rand(()) < 0.4:
        grades[::97] = float("nan")
    try:
        estimates[block] = krige(sites, grades, 0.05)
    except ValueError as error:
        failures.append((block, error))

print(len(estimates), "blocks estimated")
for block, error in failures[:5]:
    print("skipped", block, error)
