"""Pretrained feature extractors. Each has a frozen front, which needs no gradients, and a trainable rest."""

from dataclasses import dataclass
from typing import Any

import timm
import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Shape:
    """What a backbone takes and gives."""

    input_size: tuple[int, int]
    context_size: tuple[int, int]
    """Width and height of the grid on which the decoder reasons about the whole picture."""
    context_channels: tuple[int, ...]
    """Channels of the features that are summed on that grid."""
    detail_channels: tuple[int, ...]
    """Channels of the finer features, coarsest first, that sharpen the result."""
    width: int
    dilations: tuple[int, ...] = (1, 2, 4, 1, 3)
    """Of the decoder's convolutions on the context grid."""


class Backbone(nn.Module):
    shape: Shape
    front: nn.Module
    mostly_frozen = False
    """The front is nearly all of the work, so training caches its output."""

    def freeze_front(self) -> None:
        self.front.requires_grad_(False).eval()
        for module in self.modules():
            # On a CPU, the gradients of these few weights would take a quarter of each step.
            if isinstance(module, nn.Conv2d) and module.groups > 1 and module.kernel_size[0] > 3:
                module.requires_grad_(False)

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        self.front.eval()
        return self

    def forward(self, images: Tensor, front: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Context features and detail features, from normalised RGB images and the front's output on them."""
        raise NotImplementedError


class MobileNet(Backbone):
    shape = Shape((256, 192), (16, 12), (96, 128), (64, 32), 96)

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        net: Any = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained=pretrained)
        # The first layers see the most pixels and have the least to relearn.
        self.front = nn.Sequential(net.conv_stem, net.bn1, net.blocks[0])
        self.stages = nn.ModuleList(net.blocks[1:4])
        self.freeze_front()

    def forward(self, images: Tensor, front: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        eighth = self.stages[0](front)
        sixteenth = self.stages[1](eighth)
        return [sixteenth, self.stages[2](sixteenth)], [eighth, front]


class _DinoLayers(nn.Module):
    def __init__(self, pretrained: bool, size: tuple[int, int]) -> None:
        super().__init__()
        vit: Any = timm.create_model("vit_base_patch14_dinov2.lvd142m", pretrained=pretrained, img_size=size[::-1])
        self.vit = vit
        for block in vit.blocks:
            # At 300 tokens, plain products are faster on a CPU than the fused kernel.
            block.attn.fused_attn = False

    def forward(self, images: Tensor) -> Tensor:
        layers = self.vit.forward_intermediates(images, indices=[5, 8, 11], norm=True, intermediates_only=True)
        return torch.cat(layers, dim=1)


class Dino(Backbone):
    shape = Shape((280, 210), (20, 15), (2304,), (16, 16), 128, (1, 2, 4, 1, 3, 1))
    mostly_frozen = True

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.front = _DinoLayers(pretrained, self.shape.input_size)
        self.dropout = nn.Dropout2d(0.15)
        # Patches are 14 pixels wide; these see where within one an edge runs.
        self.fine = nn.Sequential(nn.Conv2d(3, 16, 4, 4, bias=False), nn.BatchNorm2d(16), nn.ReLU())
        self.coarse = nn.Sequential(nn.Conv2d(16, 16, 4, 2, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU())
        self.freeze_front()

    def forward(self, images: Tensor, front: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        fine = self.fine(nn.functional.interpolate(images, (192, 256), mode="bilinear"))
        return [self.dropout(front)], [self.coarse(fine), fine]


class DilatedResNet(Backbone):
    """The paper's backbone: ResNet-101 with its last two stages dilated, at an eighth of the input's size."""

    shape = Shape((320, 320), (40, 40), (2048,), (512, 256), 256)

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        net: Any = timm.create_model("resnet101.a1h_in1k", pretrained=pretrained, output_stride=8)
        self.front = nn.Sequential(net.conv1, net.bn1, net.act1, net.maxpool)
        self.stages = nn.ModuleList([net.layer1, net.layer2, nn.Sequential(net.layer3, net.layer4)])
        self.freeze_front()

    def forward(self, images: Tensor, front: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        quarter = self.stages[0](front)
        eighth = self.stages[1](quarter)
        return [self.stages[2](eighth)], [eighth, quarter]


BACKBONES: dict[str, type[MobileNet | Dino | DilatedResNet]] = {
    "mobilenet": MobileNet,
    "dinov2": Dino,
    "resnet101": DilatedResNet,
}
