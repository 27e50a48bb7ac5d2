"""Pixel encodings, and readers and writers for images, video and bags."""
