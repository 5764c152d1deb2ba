from setuptools import setup

setup(
    name="roombox_ros",
    version="0.1.0",
    packages=[],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/roombox_ros"]),
        ("share/roombox_ros", ["package.xml"]),
        ("share/roombox_ros/launch", ["launch/roombox.launch.py"]),
        ("share/roombox_ros/rviz", ["rviz/roombox.rviz"]),
    ],
    entry_points={"console_scripts": ["node = roombox.ros.node:main"]},
)
