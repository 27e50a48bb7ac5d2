"""Processing recordings: `uw-enhance process` and its report. Needs no ROS."""
