"""The frame path: `Enhancer`, and each step from a frame to its Result."""
