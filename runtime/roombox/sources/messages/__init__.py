"""ROS messages as frames, cameras and poses. Reading them needs no ROS."""
