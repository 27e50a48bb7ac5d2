# For a thin, lossy link between the node and its camera or its subscribers. On both hosts:
#   export FASTRTPS_DEFAULT_PROFILES_FILE=<this folder>/fastdds_tether.xml
# From Kilted the variable is FASTDDS_DEFAULT_PROFILES_FILE.
# docs/vehicle.md has the set-up, and docs/performance.md the measurements behind these values.
/**/uw_enhance:
  ros__parameters:
    # Subscribe to ~/image/foxglove or ~/image/compressed across the link, never to ~/image.
    image_transport: compressed
    jpeg_quality: 80
    # For a 50 Mbit/s link; the rest is for headers, repairs and the maps.
    jpeg_mbit: 30
    # For a 10 Mbit/s link. Reliable DDS sends part of each large frame twice, so take half.
    video_mbit: 5
    # The model's own map is coarser than this, so nothing is lost.
    map_scale: 0.03
    # A frame is about a hundred packets, so best effort loses most frames at 1 % packet loss.
    output_reliability: reliable
