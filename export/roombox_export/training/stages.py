"""The three stages of semantic transfer: what each trains, on what, and toward which loss."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from roombox_export.network.transfer import Logits, TransferNetwork
from roombox_export.training.examples import Feed
from roombox_export.training.feeds import Mix
from roombox_export.training.losses import (
    Batch,
    believable_layout,
    class_loss,
    edge_loss,
    facing_loss,
    kind_loss,
    region_loss,
    surface_loss,
)

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    rate: float
    feeds: list[Feed]
    losses: Callable[[Logits, Batch], Losses]
    only_transfer: bool = False

    def unfreeze(self, network: TransferNetwork) -> None:
        network.requires_grad_(not self.only_transfer).train(not self.only_transfer)
        network.transfer.requires_grad_(True)
        network.backbone.freeze_front()


def _semantic_losses(logits: Logits, batch: Batch) -> Losses:
    return {"classes": class_loss(logits, batch), "surfaces": surface_loss(logits, batch)}


def _transfer_losses(logits: Logits, batch: Batch) -> Losses:
    return {"edges": edge_loss(logits, believable_layout(logits, batch))}


def _layout_losses(logits: Logits, batch: Batch) -> Losses:
    maps = believable_layout(logits, batch)
    losses = {
        "edges": 4 * edge_loss(logits, maps),
        "regions": region_loss(logits, maps, batch["classes"]),
        "facing": 2 * facing_loss(logits, maps),
    }
    if logits.surfaces is None:
        return losses
    # A little of the first stage's loss keeps the 37 channels meaning what they did.
    classes = 0.1 * class_loss(logits, batch)
    return losses | {
        "classes": classes,
        "surfaces": 0.6 * surface_loss(logits, batch),
        "kinds": 0.3 * kind_loss(logits, batch),
    }


def plan_stages(steps: list[int], rate: float, mix: Mix) -> list[Stage]:
    """The stages that have steps to take."""
    stages = [
        Stage("semantics", steps[0], rate, mix.classes, _semantic_losses),
        Stage("transfer", steps[1], 10 * rate, mix.layouts, _transfer_losses, only_transfer=True),
        Stage("layout", steps[2], rate, mix.feeds, _layout_losses),
    ]
    return [stage for stage in stages if stage.steps]
