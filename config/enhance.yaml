# Every setting, at its default. Copy this, change what you need, and start with
#   ros2 launch uw_enhance_ros enhance.launch.py params_file:=my.yaml
# All but output_reliability can also be changed live: ros2 param set /uw_enhance strength 0.5
/**/uw_enhance:
  ros__parameters:
    # rovnet, dlrnet, uw_aae, udcp, ulap, fusion or clahe; see `uw-enhance models`.
    model: rovnet
    # A folder of <model>.safetensors files that take precedence over the shipped ones, or
    # "generated" for the rovnet that was trained without LSUI.
    weights: ""
    # auto, cpu, cuda or cuda:N. Only auto moves to the CPU if the GPU fails.
    device: auto
    # grid recolours the camera's own pixels. native gives the method's own output, computed at up
    # to native_size pixels on the long side: slower, softer, and not for inspection.
    render: grid
    native_size: 512

    # 0 to 1. 0 passes the frame through bit for bit.
    strength: 1.0
    # 0 to 1, from the model's own gentle look to a full stretch.
    contrast: 0.25
    # Time constant in seconds; 0 turns smoothing off.
    smoothing: 0.3
    # Overlay text or the vehicle's own arm, as "x,y,width,height; ...", in pixels or in fractions
    # of the frame: "0,0,400,60; 0.4,0.8,0.2,0.2".
    ignore_regions: ""
    # Under this visibility (0 to 1) a frame is not usable, and /diagnostics warns.
    min_visibility: 0.25

    # raw reads the image topic; compressed reads <image topic>/compressed.
    image_transport: raw
    bit_depth: 0
    # auto follows what the camera offers; or reliable, or best_effort.
    input_reliability: auto
    # reliable or best_effort.
    output_reliability: reliable
    # 1 to 100, for the compressed image and the preview.
    jpeg_quality: 90
    # Lower the compressed image's quality as needed to fit this many Mbit/s; 0 for no limit.
    jpeg_mbit: 0.0
    # Size of the transmission and RMT maps relative to the frame, 0.01 to 1.
    map_scale: 1.0
    # Stamp outputs with the arrival time, for cameras that stamp 0.
    restamp: false
