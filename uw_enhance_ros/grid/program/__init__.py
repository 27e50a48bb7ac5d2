"""Running a small network on the CPU as one compiled loop.

Between frames the pixels push torch's own code out of the processor's caches, and its 340 calls
then take twice as long as their arithmetic. torch.compile needs a C++ compiler and many seconds at
each start. So the network runs once under `recording`, which lists its operations as steps for the
loop in `steps`. The model's `forward` stays its only definition.
"""

from uw_enhance_ros.grid.program.recording import recorded

__all__ = ["recorded"]
