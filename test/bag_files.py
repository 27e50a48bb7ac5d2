"""Generated bags of every storage, in which each frame can be told from the rest."""

import numpy as np
from clips import packets, picture
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from support import EPOCH, STEP, camera_info

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import Frame

BLUEOS = "video/UDPStream0/stream"


def read(path, options=None):
    """The frames of every camera, and the closed recording."""
    source = open_recording(path, options)
    try:
        return [item for item in source.items(source.choose([])) if isinstance(item, Frame)], source
    finally:
        source.close()


def taken(number):
    return EPOCH + number * STEP


def number_of(frame):
    return (frame.stamp - EPOCH) // STEP


def header(number):
    return types.header(taken(number), "cam")


def raw(number):
    return types.image(header(number), picture(number), "bgr8")


def jpeg(number):
    return types.jpeg(header(number), encode_jpeg(picture(number), 95))


def foxglove(number, data, codec="h264"):
    return types.make(
        types.VIDEO, header(number).stamp, "cam", np.frombuffer(data, np.uint8), codec
    )


def ffmpeg(number, data, codec="libx264"):
    data = np.frombuffer(data, np.uint8)
    return types.make(types.FFMPEG, header(number), 160, 96, codec, number, 0, False, data)


def write_mcap(path, messages, **options):
    """`messages` are (topic, log time, message) and optionally a sequence number."""
    with path.open("wb") as file:
        writer, channels = Writer(file, **{"compression": CompressionType.NONE} | options), {}
        writer.start()
        for topic, time, message, *sequence in messages:
            kind = message.__msgtype__
            if topic not in channels:
                name = "foxglove.CompressedVideo" if topic == BLUEOS else kind
                schema = writer.register_schema(name, "ros2msg", types.definition(kind))
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(types.store().serialize_cdr(message, kind))
            writer.add_message(channels[topic], time, data, time, *sequence)
        writer.finish()
    return path


def write_blueos(path, numbers, burst=1, counted=True, **options):
    """H.264 with a key frame every 20, logged `burst` frames at a time."""
    sent = dict(packets())
    messages = [
        (BLUEOS, taken(n - n % burst + burst - 1) + n % burst, foxglove(n, sent[n]), n * counted)
        for n in numbers
    ]
    return write_mcap(path, messages, **options)


def write_transport(path, transport, count=10):
    """H.264 on /cam/image_raw/foxglove or /cam/image_raw/ffmpeg, with camera_info."""
    make, messages = {"foxglove": foxglove, "ffmpeg": ffmpeg}[transport], []
    for n, data in packets()[:count]:
        messages.append(("/cam/camera_info", taken(n), camera_info(header(n))))
        messages.append((f"/cam/image_raw/{transport}", taken(n), make(n, data)))
    return write_mcap(path, messages)


def ros1_images(count):
    """The definition of sensor_msgs/Image, its MD5, and `count` messages."""
    store = get_typestore(Stores.ROS1_NOETIC)
    made = []
    for number in range(count):
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(taken(number), 10**9))
        head = store.types["std_msgs/msg/Header"](number, stamp, "cam")
        image = store.types[types.IMAGE](head, 96, 160, "bgr8", 0, 480, picture(number).ravel())
        made.append(bytes(store.serialize_ros1(image, types.IMAGE)))
    return *store.generate_msgdef(types.IMAGE), made


def write_ros1_bag(path, count, compression=None):
    text, md5, messages = ros1_images(count)
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 100_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/cam/image_raw", types.IMAGE, msgdef=text, md5sum=md5)
        for number, data in enumerate(messages):
            writer.write(connection, taken(number), data)
    return path


def write_ros1_mcap(path, count):
    text, _, messages = ros1_images(count)
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", text.encode())
        channel = writer.register_channel("/cam/image_raw", "ros1", schema)
        for number, data in enumerate(messages):
            writer.add_message(channel, taken(number), data, taken(number))
        writer.finish()
    return path
