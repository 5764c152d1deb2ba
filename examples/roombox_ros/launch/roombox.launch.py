"""The roombox node and RViz, on a live camera or on a bag."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.actions import Node

RVIZ_CONFIG = Path(__file__).parents[1] / "rviz" / "roombox.rviz"
NODE_ARGUMENTS = {
    "image_topic": ("/image_raw", "Image, or CompressedImage if it ends in /compressed"),
    "camera_info_topic": ("", "by default, camera_info beside the image"),
    "depth_topic": ("", "depth registered to the image"),
    "camera_file": ("", "a calibration to use in place of camera_info"),
    "camera_height": ("0.0", "metres above the floor"),
    "odom_frame": ("odom", "the fixed frame of the robot's poses"),
    "reliability": ("best_effort", "or reliable, for large frames from a reliable publisher"),
}
OWN_ARGUMENTS = {"bag": ("", "a bag to play"), "rviz": ("true", "whether to start RViz")}


def processes(context):
    given = context.launch_configurations
    clock = {"use_sim_time": bool(given["bag"])}
    rviz = given["rviz"].lower() == "true"
    parameters = {name: given[name] for name in NODE_ARGUMENTS if given[name]}
    parameters |= {"camera_height": float(given["camera_height"]), "overlay": rviz}
    actions = [Node(package="roombox_ros", executable="node", parameters=[parameters, clock], output="screen")]
    if rviz:
        actions.append(
            Node(package="rviz2", executable="rviz2", arguments=["-d", str(RVIZ_CONFIG)], parameters=[clock])
        )
    if given["bag"]:
        # The delay lets the node load its model first.
        actions.append(ExecuteProcess(cmd=["ros2", "bag", "play", given["bag"], "--delay", "3", "--clock"]))
    return actions


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in (NODE_ARGUMENTS | OWN_ARGUMENTS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=processes)])
