import cv2
import numpy as np
import pytest
import torch
from support import difference, scene

from uw_enhance_ros import Enhancer
from uw_enhance_ros.models import MODELS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("render", ["grid", "native"])
def test_the_gpu_gives_the_cpus_picture(model, render):
    gpu, cpu = (
        Enhancer(model=model, render=render, device=device, strength=0.9)
        for device in ("cuda", "cpu")
    )
    boxed = np.pad(scene(), ((20, 20), (0, 0), (0, 0)))
    for frame in (scene(), cv2.resize(scene(), (1921, 1079)), boxed, scene()[:1, :1]):
        ours, theirs = gpu(frame), cpu(frame)
        assert difference(ours.image, theirs.image).max() <= 2
        assert np.abs(ours.transmission - theirs.transmission).max() < 0.01


def test_auto_takes_the_gpu_and_results_are_not_reused():
    enhance = Enhancer()
    first = enhance(scene()).image
    kept, out = first.copy(), np.empty_like(first)
    enhance(255 - scene())
    enhance(scene(), out=out)
    assert enhance.device == "cuda:0"
    assert np.array_equal(first, kept)
    assert np.array_equal(out, kept)
