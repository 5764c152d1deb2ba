"""How often a picture that is no ordinary view of a room comes back as a confident one, and how often it is named.

python benchmarks/refusals.py NOT_ROOMS PANORAMAS... [--model MODEL]

It takes the not-rooms that training holds out. Give panoramas that were not trained on.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import roombox
from roombox.engines.maps import PictureKind
from roombox_export.data.not_rooms import read_not_rooms
from roombox_export.data.odd_pictures import OddPictures
from roombox_export.data.panoramas import PanoramaViews

DRAWS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("not_rooms", type=Path)
    parser.add_argument("panoramas", type=Path, nargs="+")
    parser.add_argument("--model", default="fast")
    args = parser.parse_args()
    views = PanoramaViews(args.panoramas)
    spheres = [panorama.image for panorama in views.panoramas]
    pictures = defaultdict(
        list, not_a_room=[load().image for load in read_not_rooms(args.not_rooms, True)], panorama=spheres
    )
    for sample in map(OddPictures(views, spheres), map(np.random.default_rng, range(DRAWS))):
        if sample.kind in (PictureKind.SIDE_BY_SIDE, PictureKind.FISHEYE):
            pictures[sample.kind.name.lower()].append(sample.image)
    for reason, images in pictures.items():
        results = [roombox.estimate(image, model=args.model) for image in images]
        tracking, named = sum(r.state == "tracking" for r in results), sum(r.reason == reason for r in results)
        print(f"{reason}: of {len(images)}, {tracking} are tracking and {named} get that reason")


if __name__ == "__main__":
    main()
