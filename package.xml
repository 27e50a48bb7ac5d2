<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>uw_enhance_ros</name>
  <version>0.2.0</version>
  <description>Real-time underwater image enhancement for ROV inspection, as a ROS 2 node</description>
  <maintainer email="maintainers@example.invalid">uw_enhance_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <!-- Optional, for H.264 and H.265 topics: foxglove_msgs, ffmpeg_image_transport_msgs. -->

  <!-- Ubuntu lacks the other libraries, or has them too old: `make venv` installs them. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-pytest</test_depend>
  <test_depend>rosidl_default_generators</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
