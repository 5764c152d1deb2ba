"""What each head is asked to match. Labels that an example lacks (NaN, or class 0) cost nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from roombox.engines.maps import EDGES, FACING, REGIONS
from roombox_export.network.transfer import Logits


def class_loss(logits: Logits, classes: Tensor) -> Tensor:
    labelled = (classes > 0).flatten(1).any(dim=1)
    labels = classes[labelled].long() - 1
    total = functional.cross_entropy(logits.classes[labelled].contiguous(), labels, ignore_index=-1, reduction="sum")
    return total / (labels >= 0).sum().clamp(min=1)


def edge_loss(logits: Logits, maps: Tensor) -> Tensor:
    edges = maps[:, EDGES]
    return _soft_cross_entropy(logits.edges, torch.cat([1 - edges.sum(1, keepdim=True), edges], dim=1))


def region_loss(logits: Logits, maps: Tensor) -> Tensor:
    return _soft_cross_entropy(logits.regions, maps[:, REGIONS])


def facing_loss(logits: Logits, maps: Tensor) -> Tensor:
    target = maps[:, FACING]
    return ((logits.facing - target.nan_to_num()) ** 2 * ~target.isnan()).mean()


def _soft_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return -(logits.contiguous().log_softmax(1) * target.nan_to_num()).sum(1).mean()
