"""ROS 2 bags, ROS 1 bags and BlueOS recordings, without ROS."""
