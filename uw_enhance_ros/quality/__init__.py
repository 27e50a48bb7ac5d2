"""One frame's scores, whether it is usable, and the preview."""
