"""Taking and publishing `sensor_msgs/Image` through ROS's C library, as its C structure.

rclpy copies the pixels between that and a Python message, and holds the GIL throughout. Without
it, taking a frame costs a third as much, and publishing one two thirds.
"""

import ctypes
import weakref
from ctypes import byref, c_char, c_char_p, c_int32, c_size_t, c_uint8, c_uint32, c_void_p
from typing import Any, NamedTuple

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from rclpy.type_support import check_for_type_support
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from uw_enhance_ros.errors import EnhanceError

NOTHING_TO_TAKE = 401
"""RCL_RET_SUBSCRIPTION_TAKE_FAILED."""


class RawImage(NamedTuple):
    """An Image whose `data` is where the middleware put it, for as long as any view of it lives."""

    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: np.ndarray


class _Text(ctypes.Structure):
    _fields_ = (("bytes", c_char_p), ("size", c_size_t), ("capacity", c_size_t))

    @classmethod
    def of(cls, text: str) -> "_Text":
        return cls(encoded := text.encode(), len(encoded), len(encoded) + 1)

    def __str__(self) -> str:
        return str(self.bytes.decode(errors="replace"))


class _Image(ctypes.Structure):
    _fields_ = (
        ("sec", c_int32),
        ("nanosec", c_uint32),
        ("frame_id", _Text),
        ("height", c_uint32),
        ("width", c_uint32),
        ("encoding", _Text),
        ("is_bigendian", c_uint8),
        ("step", c_uint32),
        ("data", c_void_p),
        ("size", c_size_t),
        ("capacity", c_size_t),
        ("spare", c_void_p * 2),  # zeros, should a later ROS add flags to a sequence
    )


class _Error(ctypes.Structure):
    _fields_ = (("text", c_char * 1024),)


def _own_function(name: str, *signature: Any) -> Any:
    """One of those that the message's package gives to rclpy."""
    check_for_type_support(Image)
    opener = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
    address = opener(("PyCapsule_GetPointer", ctypes.pythonapi))(getattr(type(Image), name), None)
    return ctypes.PYFUNCTYPE(*signature)(address)


_create = _own_function("_CREATE_ROS_MESSAGE", c_void_p)
_destroy = _own_function("_DESTROY_ROS_MESSAGE", None, c_void_p)
_rcl = ctypes.CDLL(rclpy_implementation.__file__)  # and so the libraries that it is linked with
_rcl.rcutils_get_error_string.restype = _Error


def publish_image(publisher: Publisher, header: Header, pixels: np.ndarray, encoding: str) -> None:
    """ROS is done with the pixels on return."""
    pixels, stamp = np.ascontiguousarray(pixels), header.stamp
    message = _Image(stamp.sec, stamp.nanosec, _Text.of(header.frame_id), *pixels.shape[:2])
    message.encoding, message.step = _Text.of(encoding), pixels[0].nbytes
    message.data, message.size, message.capacity = pixels.ctypes.data, pixels.nbytes, pixels.nbytes
    with publisher.handle:
        _check(_rcl.rcl_publish(c_void_p(publisher.handle.pointer), byref(message), None))


class TakingImages(ReentrantCallbackGroup):
    """For subscriptions to Images, whose callbacks are then given a `RawImage`."""

    def beginning_execution(self, entity: Subscription) -> bool:
        """Takes the message and calls back, which leaves the executor nothing to do."""
        message = _Image.from_address(address := _create())
        weakref.finalize(message, _destroy, address).atexit = False
        with entity.handle:
            status = _rcl.rcl_take(c_void_p(entity.handle.pointer), byref(message), None, None)
        if status != NOTHING_TO_TAKE:
            _check(status)
            entity.callback(_viewed(message))
        return False


def _viewed(message: _Image) -> RawImage:
    header = Header(frame_id=str(message.frame_id))
    header.stamp.sec, header.stamp.nanosec = message.sec, message.nanosec
    memory: Any = (c_char * message.size).from_address(message.data or ctypes.addressof(message))
    memory.owner = message
    fields = str(message.encoding), message.is_bigendian, message.step
    return RawImage(header, message.height, message.width, *fields, np.frombuffer(memory, np.uint8))


def _check(status: int) -> None:
    if status:
        cause = _rcl.rcutils_get_error_string().text.decode(errors="replace")
        _rcl.rcutils_reset_error()
        raise EnhanceError(f"ROS failed with status {status}: {cause}")
