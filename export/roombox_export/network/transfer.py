"""The network: a backbone, a decoder, 37 semantic channels and the layer that turns those into edges."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from roombox.engines.maps import MAP_SIZE
from roombox_export.network.backbones import BACKBONES, Shape

CLASS_COUNT = 37
_DETAIL_WIDTHS = (48, 32)


class Logits(NamedTuple):
    classes: Tensor
    edges: Tensor
    """Background, wall-floor, wall-wall, wall-ceiling."""
    regions: Tensor
    facing: Tensor

    def maps(self) -> Tensor:
        """N x CHANNELS x height x width, as `roombox.engines.maps` lists them."""
        return torch.cat([self.edges.softmax(1)[:, 1:], self.regions.softmax(1), self.facing], dim=1)


def _conv(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def _resize(features: Tensor, size: tuple[int, int]) -> Tensor:
    if features.shape[2:] == size[::-1]:
        return features
    return nn.functional.interpolate(features, size[::-1], mode="bilinear")


class Decoder(nn.Module):
    """Edges behind furniture must be inferred from far away, so it works on the whole picture before the detail."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        self.context_size = shape.context_size
        self.reduce = nn.ModuleList(_conv(channels, width, 1) for channels in shape.context_channels)
        self.position = nn.Parameter(torch.zeros(1, width, *shape.context_size[::-1]))
        self.context = nn.ModuleList(_conv(width, width, 3, dilation) for dilation in (1, 2, 4, 1))
        self.summary = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1)
        )
        coarser = (width, *_DETAIL_WIDTHS[:-1])
        self.narrow = nn.ModuleList(_conv(a, b, 1) for a, b in zip(coarser, _DETAIL_WIDTHS, strict=True))
        self.skip = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(shape.detail_channels, _DETAIL_WIDTHS, strict=True)
        )
        self.blend = nn.ModuleList(_conv(channels, channels, 3) for channels in _DETAIL_WIDTHS)

    def forward(self, context: list[Tensor], detail: list[Tensor]) -> Tensor:
        features: Tensor = self.position
        for reduce, source in zip(self.reduce, context, strict=True):
            features = _resize(reduce(source), self.context_size) + features
        features = features.relu()
        for depth, block in enumerate(self.context):
            if depth == 2:
                features = features + self.summary(features)
            features = (features + block(features)).relu()
        sizes = [(MAP_SIZE[0] // 2, MAP_SIZE[1] // 2), MAP_SIZE]
        for narrow, skip, blend, source, size in zip(self.narrow, self.skip, self.blend, detail, sizes, strict=True):
            features = blend((_resize(narrow(features), size) + _resize(skip(source), size)).relu()).relu()
        return features


class TransferNetwork(nn.Module):
    """uint8 BGR frames, N x height x width x 3, in; `Logits` at MAP_SIZE out."""

    mean: Tensor
    scale: Tensor

    def __init__(self, backbone: str, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone_name = backbone
        self.backbone = BACKBONES[backbone](pretrained)
        self.input_size = self.backbone.shape.input_size
        self.decoder = Decoder(self.backbone.shape)
        self.semantic = nn.Conv2d(_DETAIL_WIDTHS[-1], CLASS_COUNT, 1)
        self.transfer = nn.Conv2d(CLASS_COUNT, 4, 1)
        self.layout = nn.Conv2d(_DETAIL_WIDTHS[-1], 5, 1)
        self.register_buffer("mean", torch.tensor([123.675, 116.28, 103.53]).view(3, 1, 1), persistent=False)
        self.register_buffer("scale", 1 / torch.tensor([58.395, 57.12, 57.375]).view(3, 1, 1), persistent=False)

    def normalise(self, frames: Tensor) -> Tensor:
        # TensorRT wants the cast before anything else touches uint8.
        return (frames.float().permute(0, 3, 1, 2).flip(1) - self.mean) * self.scale

    def forward(self, frames: Tensor, front: Tensor | None = None) -> Logits:
        """`front` is the frozen front's output, where the caller has cached it."""
        images = self.normalise(frames)
        features = self.decoder(*self.backbone(images, self.backbone.front(images) if front is None else front))
        classes = self.semantic(features)
        regions, facing = self.layout(features).split([3, 2], dim=1)
        return Logits(classes, self.transfer(classes), regions, facing)
