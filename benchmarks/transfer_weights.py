"""Plot the 37x4 transfer layer, and print the mean IoU of the 37 channels on held-out renders.

python benchmarks/transfer_weights.py WEIGHTS [PICTURE]
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from roombox_export.network.weights import load_weights
from roombox_export.render import CLASSES
from roombox_export.training.validation import Validation

LABELS = ("background", "wall-floor", "wall-wall", "wall-ceiling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("picture", type=Path, nargs="?")
    args = parser.parse_args()
    network = load_weights(args.weights)
    print(f"mIoU on 200 held-out renders: {100 * Validation(200, None).mean_iou(network):.1f}%")
    if args.picture:
        weights = network.transfer.weight.detach()[:, :, 0, 0].numpy()
        # Softmax ignores whatever the four labels share.
        weights = weights - weights.mean(axis=0)
        figure = Figure(figsize=(10, 2.6), layout="constrained")
        axes = figure.subplots()
        limit = abs(weights).max()
        figure.colorbar(axes.imshow(weights, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto"), label="weight")
        axes.set_xticks(range(len(CLASSES)), CLASSES, rotation=90)
        axes.set_yticks(range(len(LABELS)), LABELS)
        figure.savefig(args.picture, dpi=90)


if __name__ == "__main__":
    main()
