/**/uw_enhance:
  ros__parameters:
    model: udcp
    weights: generated
    device: auto
    render: grid
    native_size: 512
    strength: 0.8
    contrast: 0.25
    smoothing: 0.3
    ignore_regions: "0,0,400,60; 0.4,0.8,0.2,0.2"
    min_visibility: 0.25
    image_transport: raw
    input_reliability: auto
    output_reliability: reliable
    jpeg_quality: 90
    jpeg_mbit: 0.0
    map_scale: 1.0
    restamp: false
