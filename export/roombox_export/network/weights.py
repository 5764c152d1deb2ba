"""Trained weights on disk: safetensors, with the format's version and the backbone's name as metadata."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from roombox.engines.models import SHIPPED
from roombox.errors import ModelError
from roombox.files import replacing
from roombox_export.network.backbones import BACKBONES
from roombox_export.network.transfer import TransferNetwork

FORMAT_VERSION = 2
"""Version 1 lacks the recogniser and the decoder's last blocks."""


def trained_state(network: TransferNetwork) -> dict[str, Tensor]:
    """The network's state, less a frozen backbone that the model hub holds."""
    state = network.state_dict()
    if network.backbone.mostly_frozen:
        return {name: tensor for name, tensor in state.items() if not name.startswith("backbone.front.")}
    return state


def restore_state(network: TransferNetwork, state: dict[str, Tensor]) -> None:
    network.load_state_dict(network.state_dict() | state)


def save_weights(network: TransferNetwork, path: Path) -> None:
    # Kernels lose nothing that matters at half precision; normalisation statistics would.
    tensors = {name: (t.half() if t.ndim == 4 else t).cpu().contiguous() for name, t in trained_state(network).items()}
    metadata = {"roombox_weights": str(FORMAT_VERSION), "backbone": network.backbone_name}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata | {"surfaces": "yes" if network.has_surfaces else "no"}))


def find_weights(name: str) -> Path:
    """The file for "fast", "accurate" or a path."""
    return SHIPPED / f"{name}.safetensors" if name in ("fast", "accurate") else Path(name)


def load_weights(path: Path) -> TransferNetwork:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot read weights from {path}: {error}. Give a file from `roombox train`") from error
    version = metadata.get("roombox_weights")
    if version not in ("1", str(FORMAT_VERSION)) or metadata.get("backbone") not in BACKBONES:
        raise ModelError(f"{path} holds no weights that this roombox knows: upgrade, or give a `roombox train` file")
    backbone = metadata["backbone"]
    network = TransferNetwork(backbone, pretrained=BACKBONES[backbone].mostly_frozen)
    state = load_file(path)
    network.has_surfaces = metadata.get("surfaces") == "yes"
    expected = {name for name in trained_state(network) if version != "1" or not network.newer_than_version_1(name)}
    if state.keys() != expected:
        raise ModelError(f"{path} lacks some layers of the {backbone} network: give a file from `roombox train`")
    restore_state(network, state)
    return network.eval()
