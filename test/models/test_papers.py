import cv2
import numpy as np
import pytest
import torch
from support import scene, steel
from torch import nn

from uw_enhance_ros.evaluation.fidelity import as_batch
from uw_enhance_ros.grid.fit import fit_grid
from uw_enhance_ros.models import priors
from uw_enhance_ros.models.colour_spaces import to_hsv, to_lab
from uw_enhance_ros.models.dlrnet import DLRNet
from uw_enhance_ros.models.uw_aae import UWAAE


def test_dlrnet_gives_three_channel_maps_from_three_dilated_stages():
    model, image = DLRNet(width=8), torch.rand(1, 3, 32, 48)
    layers = [
        m for m in model.stages.modules() if isinstance(m, nn.Conv2d) and m.kernel_size == (3, 3)
    ]
    assert [layer.dilation[0] for layer in layers] == [1, 1, 2, 4, 8, 16]
    stages = model.regress(image)
    assert [(a.shape, t.shape) for a, t in stages] == [(image.shape, image.shape)] * 3
    ambient, transmission = stages[-1]
    assert torch.allclose(
        model.native(image) * transmission + ambient * (1 - transmission), image, atol=1e-5
    )


def test_uw_aae_at_the_papers_width_takes_a_training_step():
    torch.manual_seed(0)
    model, image = UWAAE(width=128), torch.rand(2, 3, 16, 16)
    levels, latent = model.encode(image)
    assert [level.shape[1] // 3 for level in levels] == [128, 256, 512]
    assert latent.shape == (2, 128)
    before = model.output.weight.clone()
    model.decode(image, levels, latent).square().mean().backward()
    torch.optim.SGD(model.parameters(), 1e-3).step()
    assert all(parameter.grad is not None for parameter in model.parameters())
    assert not torch.equal(model.output.weight, before)


def test_colour_spaces_agree_with_opencv():
    picture = np.random.default_rng(0).random((16, 16, 3), np.float32)
    image = torch.from_numpy(picture).permute(2, 0, 1)[None]
    hsv, lab = (convert(image)[0].permute(1, 2, 0).numpy() for convert in (to_hsv, to_lab))
    assert np.allclose(hsv * (360, 1, 1), cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), atol=0.01)
    assert np.allclose(lab, cv2.cvtColor(picture, cv2.COLOR_BGR2Lab), atol=0.6)


def test_the_rmt_prior_is_equation_11_with_a_15_pixel_window():
    image = as_batch(cv2.resize(scene(), (256, 256)))
    light = priors.background_light(image)[0]
    patch = image[0, :, 93:108, 43:58]
    expected = ((light - patch).abs() / torch.maximum(light, 1 - light)).max()
    assert priors.prior_transmission(image)[0, 0, 100, 50] == pytest.approx(expected.item())


def test_the_fit_recovers_an_affine_map():
    source = as_batch(steel(64)) + 0.2 * torch.rand(
        1, 3, 64, 64, generator=torch.Generator().manual_seed(0)
    )
    affine = torch.tensor([[1.5, 0.2, 0, -0.1], [0, 1.2, 0, 0], [0, 0.3, 2, 0.1]])
    target = torch.einsum("ij,bjhw->bihw", affine[:, :3], source) + affine[:, 3, None, None]
    assert (fit_grid(source, target)[0] - affine[..., None, None]).abs().max() < 0.02
