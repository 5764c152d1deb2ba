"""The network: a backbone, a decoder, 37 semantic channels and the layer that turns those into edges."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from roombox.engines.maps import MAP_SIZE, PictureKind, Surface
from roombox_export.network.backbones import BACKBONES, Shape

CLASS_COUNT = 37
_DETAIL_WIDTHS = (48, 32)
_HALF_SIZE = (MAP_SIZE[0] // 2, MAP_SIZE[1] // 2)
_VERSION_1_DEPTH = 4


class Logits(NamedTuple):
    classes: Tensor
    """At half of MAP_SIZE."""
    edges: Tensor
    """Background, wall-floor, wall-wall, wall-ceiling."""
    regions: Tensor
    facing: Tensor
    surfaces: Tensor | None = None
    kinds: Tensor | None = None
    """N x kinds x 1 x 1."""

    def float(self) -> "Logits":
        return Logits(*(head.float() for head in self if head is not None))

    def maps(self) -> Tensor:
        """N x channels x height x width, as `roombox.engines.maps` lists them."""
        maps = [self.edges.softmax(1)[:, 1:], self.regions.softmax(1), self.facing]
        if self.surfaces is not None and self.kinds is not None:
            maps += [self.surfaces.softmax(1), self.kinds.softmax(1).expand(-1, -1, *MAP_SIZE[::-1])]
        return torch.cat(maps, dim=1)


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
        self.context = nn.ModuleList(_conv(width, width, 3, dilation) for dilation in shape.dilations)
        for block in self.context[_VERSION_1_DEPTH:]:
            # They start by adding nothing, so weights that lack them give the maps that they always gave.
            nn.init.zeros_(list(block.modules())[-1].get_parameter("weight"))
        self.summary = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1)
        )
        coarser = (width, *_DETAIL_WIDTHS[:-1])
        self.narrow = nn.ModuleList(_conv(a, b, 1) for a, b in zip(coarser, _DETAIL_WIDTHS, strict=True))
        self.skip = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(shape.detail_channels, _DETAIL_WIDTHS, strict=True)
        )
        self.blend = nn.ModuleList(_conv(channels, channels, 3) for channels in _DETAIL_WIDTHS)

    def forward(self, context: list[Tensor], detail: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Features on the context grid, and at MAP_SIZE."""
        features: Tensor = self.position
        for reduce, source in zip(self.reduce, context, strict=True):
            features = _resize(reduce(source), self.context_size) + features
        features = features.relu()
        for depth, block in enumerate(self.context):
            if depth == 2:
                features = features + self.summary(features)
            features = (features + block(features)).relu_()
        coarse, sizes = features, [_HALF_SIZE, MAP_SIZE]
        for narrow, skip, blend, source, size in zip(self.narrow, self.skip, self.blend, detail, sizes, strict=True):
            features = blend((_resize(narrow(features), size) + _resize(skip(source), size)).relu_()).relu_()
        return coarse, features


class Recogniser(nn.Module):
    """What shows at each pixel, and what kind of picture it is.

    It has a path of its own from the backbone, since the decoder learns to look through the furniture.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        middle, fine = _DETAIL_WIDTHS
        self.narrow = _conv(shape.width, middle, 1)
        self.skip = nn.Conv2d(shape.detail_channels[0], middle, 1)
        self.blend = _conv(middle, middle, 3)
        self.surfaces = nn.Conv2d(middle, len(Surface), 1)
        self.outlines = nn.Conv2d(fine, len(Surface), 1)
        self.describe = _conv(shape.width, shape.width, 1)
        self.kinds = nn.Conv2d(shape.width, len(PictureKind), 1)

    @property
    def heads(self) -> tuple[nn.Module, ...]:
        return self.surfaces, self.outlines, self.kinds

    def forward(self, coarse: Tensor, detail: Tensor, fine: Tensor) -> tuple[Tensor, Tensor]:
        features = (_resize(self.narrow(coarse), _HALF_SIZE) + _resize(self.skip(detail), _HALF_SIZE)).relu_()
        surfaces = _resize(self.surfaces(self.blend(features).relu_()), MAP_SIZE) + self.outlines(fine)
        return surfaces, self.kinds(nn.functional.adaptive_avg_pool2d(self.describe(coarse).relu(), 1))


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
        self.recogniser = Recogniser(self.backbone.shape)
        self.has_surfaces = True
        """False where the recogniser was never trained: it then gives nothing."""
        self.register_buffer("mean", torch.tensor([123.675, 116.28, 103.53]).view(3, 1, 1), persistent=False)
        self.register_buffer("scale", 1 / torch.tensor([58.395, 57.12, 57.375]).view(3, 1, 1), persistent=False)

    def newer_than_version_1(self, name: str) -> bool:
        """Whether version 1 weights lack this entry of the state."""
        deeper = (f"decoder.context.{depth}." for depth in range(_VERSION_1_DEPTH, len(self.decoder.context)))
        return name.startswith(("recogniser.", *deeper))

    def normalise(self, frames: Tensor) -> Tensor:
        # TensorRT wants the cast before anything else touches uint8.
        return (frames.float().permute(0, 3, 1, 2).flip(1) - self.mean) * self.scale

    def forward(self, frames: Tensor, front: Tensor | None = None) -> Logits:
        """`front` is the frozen front's output, where the caller has cached it."""
        images = self.normalise(frames)
        context, detail = self.backbone(images, self.backbone.front(images) if front is None else front)
        coarse, fine = self.decoder(context, detail)
        regions, facing = self.layout(fine).split([3, 2], dim=1)
        recognised = self.recogniser(coarse, detail[0], fine) if self.has_surfaces else ()
        return Logits(self.semantic(nn.functional.avg_pool2d(fine, 2)), self._edges(fine), regions, facing, *recognised)

    def _edges(self, features: Tensor) -> Tensor:
        if not self.training:
            return self.transfer(self.semantic(features))
        # The same, without 37 full-size channels and their gradients.
        assert self.semantic.bias is not None and self.transfer.bias is not None
        transfer = self.transfer.weight.flatten(1)
        kernel = (transfer[:, :, None, None, None] * self.semantic.weight).sum(1)
        return nn.functional.conv2d(features, kernel, (transfer * self.semantic.bias).sum(1) + self.transfer.bias)
