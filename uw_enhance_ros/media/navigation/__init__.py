"""Where the vehicle was at each frame, from whatever the recording holds."""
