"""The three stages of semantic transfer: what each trains, on what, and toward which loss."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from roombox_export.network.transfer import Logits, TransferNetwork
from roombox_export.training.examples import Feed
from roombox_export.training.losses import class_loss, edge_loss, facing_loss, region_loss

Batch = dict[str, Tensor]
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
    return {"classes": class_loss(logits, batch["classes"])}


def _transfer_losses(logits: Logits, batch: Batch) -> Losses:
    return {"edges": edge_loss(logits, batch["maps"])}


def _layout_losses(logits: Logits, batch: Batch) -> Losses:
    return {
        "edges": 4 * edge_loss(logits, batch["maps"]),
        "regions": region_loss(logits, batch["maps"]),
        "facing": 2 * facing_loss(logits, batch["maps"]),
    }


def _all_losses(logits: Logits, batch: Batch) -> Losses:
    # A little of the first stage's loss keeps the 37 channels meaning what they did.
    return _layout_losses(logits, batch) | {"classes": 0.1 * class_loss(logits, batch["classes"])}


def plan_stages(steps: list[int], rate: float, class_feeds: list[Feed], layout_feeds: list[Feed]) -> list[Stage]:
    """The stages that have steps to take. With no class feeds, the network learns layouts directly."""
    stages = [
        Stage("semantics", steps[0], rate, class_feeds, _semantic_losses),
        Stage("transfer", steps[1], 10 * rate, layout_feeds, _transfer_losses, only_transfer=True),
        Stage("layout", steps[2], rate, layout_feeds, _all_losses if class_feeds else _layout_losses),
    ]
    return [stage for stage in stages if stage.steps]
