"""Mixed precision, where the hardware makes it faster."""

from functools import partial

import torch
from torch import Tensor, nn


def working_type(device: torch.device) -> torch.dtype:
    """bfloat16 triples the speed of a processor that has it, and cripples one that must emulate it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=working_type(device) == torch.bfloat16)


def keep_depthwise_in_float(network: nn.Module) -> None:
    """On a CPU, their gradients take several times longer in bfloat16."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.forward = partial(_in_float, module)  # type: ignore[method-assign]


def _in_float(convolution: nn.Conv2d, features: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(convolution, features.float()).to(features.dtype)
