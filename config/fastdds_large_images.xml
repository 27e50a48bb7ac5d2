<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's shared-memory segment is 0.5 MB, less than one frame. This adds a larger one beside the
  built-in transports. Every process that PUBLISHES images needs it: the camera driver and the bag
  player as well as the node.

    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/this/file   # Humble to Jazzy
    export FASTDDS_DEFAULT_PROFILES_FILE=/path/to/this/file    # Kilted and later
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_images</transport_id>
      <type>SHM</type>
      <maxMessageSize>8388608</maxMessageSize>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_images</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
