"""ROS's conventions for a camera's topics and stamps, shared by the node and the recordings."""

TRANSPORTS = ("/compressed", "/foxglove", "/ffmpeg", "/zstd", "/theora", "/compressedDepth")
"""What image_transport appends to a camera's base topic."""


def base_topic(topic: str) -> str:
    """An image topic without its transport's suffix."""
    return next((topic.removesuffix(end) for end in TRANSPORTS if topic.endswith(end)), topic)


def info_topic(topic: str) -> str:
    """The `camera_info` beside an image topic of any transport."""
    return base_topic(topic).rpartition("/")[0] + "/camera_info"


def stamp_seconds(stamp: int, arrival: int) -> float:
    """When a frame was taken. Both are nanoseconds; `arrival` serves a camera that stamps 0."""
    return (stamp or arrival) / 1e9
