<?xml version="1.0"?>
<package format="3">
  <name>roombox_ros</name>
  <version>0.1.0</version>
  <description>Launches the roombox node and shows its room in RViz. Install roombox itself with pip.</description>
  <maintainer email="roombox@example.org">roombox</maintainer>
  <license>Same as roombox</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
