"""What each head is asked to match. Labels that an example lacks (NaN, class 0 or kind -1) cost nothing."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from roombox.engines.maps import EDGES, FACING, REGIONS, WALL_MAP, Surface
from roombox_export.data.classes import ALLOWED_CLASSES, ALLOWED_REGIONS, ALLOWED_SURFACES
from roombox_export.network.transfer import Logits

Batch = dict[str, Tensor]


def class_loss(logits: Logits, batch: Batch) -> Tensor:
    return _partial_cross_entropy(logits.classes, batch["classes"][:, ::2, ::2], ALLOWED_CLASSES)


def surface_loss(logits: Logits, batch: Batch) -> Tensor:
    """Against a teacher's chances where there are any, and elsewhere against the classes."""
    assert logits.surfaces is not None
    return _cross_entropy(logits.surfaces, batch["surfaces"], batch["classes"], ALLOWED_SURFACES)


def kind_loss(logits: Logits, batch: Batch) -> Tensor:
    assert logits.kinds is not None
    return functional.cross_entropy(logits.kinds.flatten(1), batch["kind"], ignore_index=-1, reduction="none").mean()


def edge_loss(logits: Logits, maps: Tensor) -> Tensor:
    edges = maps[:, EDGES]
    return _soft_cross_entropy(logits.edges, torch.cat([1 - edges.sum(1, keepdim=True), edges], dim=1))


def region_loss(logits: Logits, maps: Tensor, classes: Tensor) -> Tensor:
    """Where there is no layout, floor that shows is still floor, and a window is still in a wall."""
    return _cross_entropy(logits.regions, maps[:, REGIONS], classes, ALLOWED_REGIONS)


def facing_loss(logits: Logits, maps: Tensor) -> Tensor:
    target = maps[:, FACING]
    return ((logits.facing - target.nan_to_num()) ** 2 * ~target.isnan()).mean()


@torch.no_grad()
def believable_layout(logits: Logits, batch: Batch) -> Tensor:
    """The layout labels, less each stretch of wall through which floor or ceiling shows.

    Box labels are often drawn across a hallway. Learned, they teach that a corridor is a wall.
    """
    maps = batch["maps"]
    if logits.surfaces is None:
        return maps
    seen = torch.where(batch["surfaces"].isnan(), logits.surfaces.softmax(1), batch["surfaces"])
    wall = maps[:, WALL_MAP].nan_to_num()
    through = (wall > 0.9) & (seen[:, Surface.FLOOR] + seen[:, Surface.CEILING] > 0.6) & (batch["classes"] == 0)
    # A thin strip is only the label's or the network's error at an edge.
    deep = through[:, 2:] & through[:, 1:-1] & through[:, :-2]
    columns = functional.max_pool1d(deep.any(dim=1, keepdim=True).float(), 3, 1, 1) > 0
    near_wall = functional.max_pool2d(wall, (7, 1), 1, (3, 0)) > 0.5
    return maps.masked_fill((columns & near_wall)[:, None], torch.nan)


def _cross_entropy(logits: Tensor, target: Tensor, labels: Tensor, allowed: np.ndarray) -> Tensor:
    return _soft_cross_entropy(logits, target) + _partial_cross_entropy(logits, labels * target[:, 0].isnan(), allowed)


def _soft_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return -(logits.contiguous().log_softmax(1) * target.nan_to_num()).sum(1).mean()


def _partial_cross_entropy(logits: Tensor, labels: Tensor, allowed: np.ndarray) -> Tensor:
    """Minus the log of the chance that it gives to all that each pixel's label allows."""
    rows = labels.flatten(1).amax(dim=1).nonzero()[:, 0]
    sets = functional.embedding(labels[rows].long(), torch.as_tensor(allowed, dtype=logits.dtype, device=logits.device))
    chances = logits.permute(0, 2, 3, 1).index_select(0, rows).softmax(3)
    return -((chances * sets).sum(3) + 1e-9).log().sum() / labels.numel()
