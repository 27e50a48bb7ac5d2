"""The renderer: one definition in torch, and its fast paths for the CPU and for CUDA."""
