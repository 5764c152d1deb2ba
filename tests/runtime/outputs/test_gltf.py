import json

import numpy as np
import pytest
import trimesh

from roombox import InputError, OutputError, ScaleError


@pytest.mark.parametrize("name", ["room.glb", "room.GLTF"])
def test_a_room_reads_back_y_up_unmirrored_and_facing_inward(make_room, tmp_path, name):
    room = make_room()
    room.save_gltf(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    scene = trimesh.load_scene(tmp_path / name)
    np.testing.assert_allclose(scene.bounds, [(-1, 0, -2.5), (4, 2.6, 1)], atol=1e-6)
    assert sorted(scene.graph.nodes_geometry) == sorted(face.id for face in room.faces)
    meshes = scene.dump()
    assert sum(mesh.area for mesh in meshes) == pytest.approx(2 * (5 * 3.5 + 5 * 2.6 + 3.5 * 2.6))
    for mesh in meshes:
        assert (((0, 1.4, 0) - mesh.triangles_center) * mesh.face_normals).sum(axis=1).min() > 0.9
    for mesh in scene.geometry.values():
        np.testing.assert_allclose(mesh.vertex_normals, mesh.face_normals[[0] * 4], atol=1e-6)


def test_only_seen_faces_are_written_each_with_its_label(make_room, tmp_path):
    make_room([0, 4]).save_gltf(tmp_path / "room.gltf")
    stored = json.loads((tmp_path / "room.gltf").read_text())
    assert [mesh["extras"]["label"] for mesh in stored["meshes"]] == ["wall", "floor"]
    assert not any(material.get("doubleSided") for material in stored["materials"])


@pytest.mark.parametrize(
    ("options", "name", "error"),
    [({"scale_source": None}, "a.glb", ScaleError), ({"faces": []}, "a.glb", InputError), ({}, "a.obj", OutputError)],
)
def test_a_refusal_keeps_the_old_file(make_room, tmp_path, options, name, error):
    (tmp_path / name).write_text("kept")
    with pytest.raises(error):
        make_room(**options).save_gltf(tmp_path / name)
    assert (tmp_path / name).read_text() == "kept"
