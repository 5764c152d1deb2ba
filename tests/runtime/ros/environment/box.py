"""`box.py ROOM.json` prints that room's box message. The wheels have no vision_msgs, so it gets plain stand-ins."""

import json
import sys
from types import SimpleNamespace

from geometry_msgs.msg import Vector3
from std_msgs.msg import Header

import roombox
from roombox import ros

sys.modules["vision_msgs.msg"] = SimpleNamespace(
    Detection3D=lambda **fields: SimpleNamespace(bbox=SimpleNamespace(size=Vector3()), **fields),
    ObjectHypothesisWithPose=lambda: SimpleNamespace(hypothesis=SimpleNamespace()),
)
box = ros.box_message(roombox.Room.load(sys.argv[1]), Header(frame_id="lens"))
size, centre = box.bbox.size, ros.matrix_from_message(box.bbox.center)
print(json.dumps([box.header.frame_id, box.results[0].hypothesis.class_id, [size.x, size.y, size.z], centre.tolist()]))
