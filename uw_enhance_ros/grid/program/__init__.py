"""Running a small network on the CPU as one compiled loop.

The network runs once under `recording`, which lists its operations as steps for the loop in
`steps`. Its `forward` stays its only definition. The architecture page says why.
"""

from uw_enhance_ros.grid.program.recording import recorded

__all__ = ["recorded"]
