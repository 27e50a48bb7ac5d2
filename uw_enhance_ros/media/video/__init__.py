"""Video files, and H.264 or H.265 that arrives a packet at a time."""

from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.media.video.packets import PacketDecoder
from uw_enhance_ros.media.video.reader import Video

__all__ = ["Converter", "PacketDecoder", "Video"]
