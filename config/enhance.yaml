# Every setting, at its default. Copy this, change what you need, and start with
#   ros2 launch uw_enhance_ros enhance.launch.py params_file:=my.yaml
# All but output_reliability can also be changed live: ros2 param set /uw_enhance strength 0.5
# scripts/write_config.py makes the original from uw_enhance_ros/settings.py.
/**/uw_enhance:
  ros__parameters:
    # the enhancement model; see `uw-enhance models`
    # (one of rovnet, dlrnet, uw_aae, udcp, ulap, fusion, clahe, or the path of an .onnx file)
    model: "rovnet"

    # generated (the default, also when empty) is the shipped set that is free to use, lsui the set
    # for academic use only; anything else is a folder of <model>.safetensors files
    # (a set's name or a folder's path)
    weights: ""

    # where to run; auto takes CUDA when it is there, and moves to the CPU if the GPU fails
    # (one of auto, cpu, cuda, cuda:N)
    device: "auto"

    # grid recolours the camera's own pixels; native gives the method's own pixels: slower, softer,
    # and not for inspection
    # (one of grid, native)
    render: "grid"

    # the longest side at which native rendering works
    # (a whole number from 32 to 4096)
    native_size: 512

    # how much of the correction to apply; 0 passes the frame through bit for bit
    # (a number from 0 to 1)
    strength: 1.0

    # from the model's own gentle look to a full stretch
    # (a number from 0 to 1)
    contrast: 0.25

    # time constant in seconds; 0 turns smoothing off
    # (a number from 0 to 60)
    smoothing: 0.3

    # parts of the frame left out of estimates and scores, such as overlay text or the vehicle's own
    # arm: '0,0,400,60; 0.4,0.8,0.2,0.2'
    # (rectangles as 'x,y,width,height; ...', in pixels or in fractions of the frame)
    ignore_regions: ""

    # a frame with less visibility is not usable
    # (a number from 0 to 1)
    min_visibility: 0.25

    # raw reads the image topic, and the others <image topic>/<their name>; foxglove and ffmpeg
    # carry H.264 or H.265, and need their message packages
    # (one of raw, compressed, foxglove, ffmpeg)
    image_transport: "raw"

    # significant bits of 16-bit input; 0 or auto finds them from the data
    # (0, auto, or a whole number from 8 to 16)
    bit_depth: 0

    # QoS towards the camera; auto follows what its publishers offer
    # (one of auto, reliable, best_effort)
    input_reliability: "auto"

    # QoS of the outputs; fixed at start
    # (one of reliable, best_effort)
    output_reliability: "reliable"

    # the quality of JPEG outputs
    # (a whole number from 1 to 100)
    jpeg_quality: 90

    # lower ~/image/compressed's quality to fit these Mbit/s; 0 for no limit
    # (a number from 0 to 10000)
    jpeg_mbit: 0.0

    # the most Mbit/s of H.264 output; through reliable DDS, give it half of a thin link
    # (a number from 0.1 to 200)
    video_mbit: 8.0

    # size of the transmission and RMT maps, relative to the frame
    # (a number from 0.01 to 1)
    map_scale: 1.0

    # stamp outputs with the arrival time, for cameras that stamp 0
    # (true or false)
    restamp: false
