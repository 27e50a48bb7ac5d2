<?xml version="1.0" encoding="UTF-8"?>
<!--
  For compressed images over a lossy link; use it on both hosts, in place of the large-image profile.

  By default Fast DDS sends 64 kB datagrams, of which one in three is lost at 1 % packet loss, and
  waits seconds to ask again. Here each datagram is one packet, and losses are repaired at once.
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
  <data_writer profile_name="tether_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>15000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>2000000</nanosec></nackResponseDelay>
    </times>
  </data_writer>
  <data_reader profile_name="tether_reader" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times>
      <heartbeatResponseDelay><sec>0</sec><nanosec>2000000</nanosec></heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
