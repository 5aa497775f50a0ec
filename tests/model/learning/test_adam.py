import torch

from hotroute.model.runtime.training import Adam


def test_it_steps_as_torchs_own_optimiser_does():
    start = torch.randn(3, 5, generator=torch.Generator().manual_seed(0))
    ours, theirs = ([row.clone().requires_grad_() for row in start] for _ in range(2))
    adam = Adam((ours[:1], 0.1), (ours[1:], 0.01), epsilon=1e-3)
    groups = [{"params": theirs[:1], "lr": 0.1}, {"params": theirs[1:], "lr": 0.01}]
    reference = torch.optim.Adam(groups, eps=1e-3, fused=True)
    decay = torch.optim.lr_scheduler.LambdaLR(reference, lambda done: 0.5**done)
    for done in range(4):
        reference.zero_grad()
        for first, second, _ in (ours, theirs):  # The third gets no gradient.
            (first * second).square().sum().backward()
        adam.step(0.5**done)
        reference.step()
        decay.step()
    assert torch.equal(torch.stack(ours), torch.stack(theirs))
    assert not torch.equal(ours[1], start[1])
