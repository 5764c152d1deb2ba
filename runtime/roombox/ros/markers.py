"""A room as RViz draws it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from roombox.room.face import FACE_COLOURS, TRIANGLES
from roombox.ros.messages import room_pose_message

if TYPE_CHECKING:
    from roombox.room.room import Room

_OUTLINE = [0, 1, 1, 2, 2, 3, 3, 0]
_LINE_METRES, _FACE_OPACITY = 0.03, 0.15


def markers_message(room: Room | None, header: Any, odom_frame: str = "odom") -> Any:
    """visualization_msgs/MarkerArray: each face's outline and surface, replacing earlier ones. None clears them."""
    from geometry_msgs.msg import Point, Vector3
    from std_msgs.msg import ColorRGBA
    from visualization_msgs.msg import Marker, MarkerArray

    if room is None:
        return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL)])
    placed = room_pose_message(room, header, odom_frame)
    markers = [Marker(header=placed.header, action=Marker.DELETEALL)]
    for name, kind, order, scale, opacity in (
        ("edges", Marker.LINE_LIST, _OUTLINE, Vector3(x=_LINE_METRES), 1.0),
        ("faces", Marker.TRIANGLE_LIST, TRIANGLES, Vector3(x=1.0, y=1.0, z=1.0), _FACE_OPACITY),
    ):
        for number, face in enumerate(room.faces):
            blue, green, red = np.divide(FACE_COLOURS[face.label], 255).tolist()
            marker = Marker(header=placed.header, ns=name, id=number, type=kind, pose=placed.pose, scale=scale)
            marker.color = ColorRGBA(r=red, g=green, b=blue, a=opacity)
            marker.points = [Point(x=x, y=y, z=z) for x, y, z in face.corners[np.ravel(order)].tolist()]
            markers.append(marker)
    return MarkerArray(markers=markers)
