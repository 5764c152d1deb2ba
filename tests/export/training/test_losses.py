import pytest
import torch

from roombox import Surface
from roombox.engines.maps import FLOOR_MAP, WALL_MAP
from roombox_export.data.classes import LABELS
from roombox_export.network.transfer import Logits
from roombox_export.training.losses import believable_layout, surface_loss


def logits_for(surfaces):
    return Logits(None, None, None, None, 20.0 * torch.eye(len(Surface))[surfaces].permute(2, 0, 1)[None], None)


def batch_of(label="unknown"):
    maps = torch.zeros(1, 8, 48, 64)
    maps[:, WALL_MAP, :36] = maps[:, FLOOR_MAP, 36:] = 1
    classes = torch.full((1, 48, 64), LABELS[label], dtype=torch.uint8)
    return {"maps": maps, "surfaces": torch.full((1, 8, 48, 64), torch.nan), "classes": classes}


def test_a_wall_drawn_across_a_hallway_is_not_learned_but_the_rest_is():
    shown = torch.full((48, 64), Surface.WALL)
    shown[35:] = shown[25:, 28:36] = Surface.FLOOR
    unlearned = believable_layout(logits_for(shown), batch_of()).isnan().all(dim=1)[0]
    assert unlearned[:37, 28:36].all()
    assert not (unlearned[:, :26].any() or unlearned[:, 38:].any() or unlearned[41:].any())


@pytest.mark.parametrize(
    ("label", "costs"), [("unknown", False), ("wall or door", False), ("door", False), ("wall", True), ("bed", True)]
)
def test_a_partial_label_costs_only_what_it_rules_out(label, costs):
    loss = surface_loss(logits_for(torch.full((48, 64), Surface.DOOR)), batch_of(label))
    assert loss > 10 if costs else loss.abs() < 1e-3
