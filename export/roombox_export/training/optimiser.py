"""Muon for convolution kernels, AdamW for the rest.

Muon (Jordan et al. 2024) replaces a layer's momentum by the nearest orthogonal matrix. PyTorch's own takes only 2D
weights and works in bfloat16, which many CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from roombox_export.network.precision import mixed_precision
from roombox_export.network.transfer import TransferNetwork

_PRETRAINED_RATE = 0.25
_WEIGHT_DECAY = 0.05


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"momentum": 0.9})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                with mixed_precision(weight.device):
                    direction = _orthogonalise(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
                # This scale gives steps the size of AdamW's, so that both can share a learning rate.
                step = 0.2 * max(direction.shape) ** 0.5 * direction.reshape(weight.shape)
                weight.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(step, alpha=group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def make_optimisers(network: TransferNetwork, rate: float) -> list[torch.optim.Optimizer]:
    """Optimisers over the parameters that now require gradients."""
    heads = (network.semantic, network.transfer, network.layout, *network.recogniser.heads)
    kernels = {
        module.weight
        for module in network.modules()
        if isinstance(module, nn.Conv2d) and module.groups == 1 and module not in heads
    }
    matrices: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            pretrained = name.startswith("backbone.stages")
            group = {"params": [parameter], "lr": rate * (_PRETRAINED_RATE if pretrained else 1)}
            (matrices if parameter in kernels else others).append(group)
    return [torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0), *([Muon(matrices)] if matrices else [])]


def rate_factor(step: int, steps: int) -> float:
    """A short warm-up, a plateau, then a straight fall to zero over the last 60%."""
    return min((step + 1) / min(50, 1 + steps / 10), 1.0, (steps - step) / (0.6 * steps))
