"""A user's own network, from an ONNX file.

`model` runs in the caller's process, and reaches the rest through `host`: ONNX Runtime and the file
are only ever opened by `server`, in a process of its own.
"""
