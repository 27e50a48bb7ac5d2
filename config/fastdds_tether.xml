<?xml version="1.0" encoding="UTF-8"?>
<!--
  For compressed images over a lossy link; use it on both hosts, in place of the large-image profile.

  By default Fast DDS sends 64 kB datagrams, of which one in three is lost at 1 % packet loss. Here
  each datagram is one packet. Linux grants the socket buffers only after

    sudo sysctl net.core.rmem_max=4194304 net.core.wmem_max=4194304

  Add no <times>: Fast DDS 2 and 3 spell its elements differently, and each rejects a whole file over
  the other's. With the built-in transports, heartbeats go with the data, so losses are repaired at once.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="tether" is_default_profile="true">
    <rtps>
      <sendSocketBufferSize>4194304</sendSocketBufferSize>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.max_message_size</name><value>1400</value></property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
