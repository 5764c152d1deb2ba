"""A room as a glTF 2.0 scene: y up, in metres, with one mesh for each face, seen from inside."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from roombox.errors import InputError, OutputError
from roombox.files import replacing
from roombox.room.face import FACE_COLOURS, TRIANGLES

if TYPE_CHECKING:
    from roombox.room.room import Room


def check_gltf_name(path: Path) -> None:
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise OutputError(f"cannot write glTF as {path}: end its name in .glb or .gltf")


def save_gltf(room: Room, path: str | os.PathLike[str]) -> None:
    """One self-contained file: binary for .glb, JSON for .gltf. A failed write leaves an earlier file as it was."""
    path = Path(path)
    check_gltf_name(path)
    room.require_metres("glTF")
    if not room.faces:
        raise InputError("the room has no faces yet: wait for one before saving it as glTF")
    from trimesh import Scene, Trimesh
    from trimesh.exchange.gltf import export_glb, export_gltf
    from trimesh.visual import TextureVisuals
    from trimesh.visual.material import PBRMaterial

    scene = Scene()
    # WebXR's axes are glTF's.
    for anchor in room.anchors("webxr"):
        linear_rgb = (np.array(FACE_COLOURS[anchor.label][::-1]) / 255) ** 2.2
        material = PBRMaterial(anchor.label, baseColorFactor=[*linear_rgb, 1.0], metallicFactor=0.0, doubleSided=False)
        mesh = Trimesh(
            anchor.polygon,
            TRIANGLES,
            vertex_normals=np.tile((0.0, 1, 0), (4, 1)),
            visual=TextureVisuals(material=material),
            metadata={"label": anchor.label, "confidence": anchor.confidence, "seen_edges": list(anchor.seen_edges)},
            process=False,
        )
        scene.add_geometry(mesh, node_name=anchor.id, geom_name=anchor.id, transform=anchor.pose)
    if path.suffix.lower() == ".glb":
        data = export_glb(scene, include_normals=True)
    else:
        data = export_gltf(scene, include_normals=True, embed_buffers=True)["model.gltf"]
    with replacing(path) as scratch:
        scratch.write_bytes(data)
