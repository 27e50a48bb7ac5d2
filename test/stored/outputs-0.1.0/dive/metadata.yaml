rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1750000000000000000
  duration:
    nanoseconds: 33333336
  message_count: 12
  topics_with_message_count:
  - topic_metadata:
      name: /sonar
      type: acme/msg/Ping
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /camera/image/compressed
      type: sensor_msgs/msg/CompressedImage
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /camera/camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /cmd_vel
      type: geometry_msgs/msg/Twist
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /uw_enhance/image/compressed
      type: sensor_msgs/msg/CompressedImage
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /uw_enhance/camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - dive_0.mcap
  files:
  - path: dive_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1750000000000000000
    duration:
      nanoseconds: 33333336
    message_count: 12
  custom_data:
    uw_enhance: '{"enhanced": "by uw_enhance_ros; not an original", "source": "dive",
      "source_bytes": 8457, "model": "rovnet", "weights_sha256": "4849b3aa5ff5a759ed2cf56230eb11d442c2487897851a84a16bc3b802681928",
      "settings": {"render": "grid", "native_size": 512, "strength": 1.0, "contrast":
      0.25, "smoothing": 0.3, "ignore_regions": [], "min_visibility": 0.25}, "options":
      {}}'
  ros_distro: ''
