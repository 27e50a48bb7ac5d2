"""Generated scenes, and the water, lamps and camera that they are seen through."""
