"""What an ROV's video has besides water. Images are B×3×H×W in [0, 1]."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.simulation.water import chance, coordinates, uniform


def sensor_noise(image: Tensor, deviation: Tensor | float) -> Tensor:
    return (image + deviation * torch.randn_like(image)).clamp(0, 1)


def marine_snow(image: Tensor, density: Tensor | float) -> Tensor:
    """Bright specks; `density` is their number a pixel."""
    draw = torch.rand_like(image[:, :1])
    specks = (draw < density) * torch.rand_like(draw)
    return torch.lerp(
        image, image.new_ones(()), functional.avg_pool2d(specks, 3, 1, 1) * 2 / 3 + specks / 3
    )


def random_box(image: Tensor, width: Tensor, height: Tensor) -> Tensor:
    """B×1×H×W booleans: a rectangle of these shares of the frame, most often near an edge."""
    x, y = coordinates(image)
    centre = uniform(image, -1.4, 1.4, 2).clamp(-0.9, 0.9)
    return ((x - centre[:, :1]).abs() < width) & ((y - centre[:, 1:]).abs() < height)


def overlays(image: Tensor, probability: float) -> Tensor:
    """Up to three burnt-in captions, as text looks once it is too small to read."""
    for _ in range(3):
        box = random_box(image, uniform(image, 0.05, 0.25), uniform(image, 0.015, 0.05))
        ink = box & chance(image, probability) & (torch.rand_like(image[:, :1]) < 0.45)
        colour = torch.where(chance(image, 0.8), 0.95, uniform(image, 0, 1, 3).round())
        image = torch.where(ink, colour, image)
    return image


def borders(image: Tensor, probability: float, widest: float) -> Tensor:
    """Black bars on one pair of sides, each up to `widest` of the frame."""
    x, y = coordinates(image)
    edge = torch.where(chance(image, 0.5), x.abs(), y.abs())
    return image * ~((edge > 1 - 2 * uniform(image, 0, widest)) & chance(image, probability))


def film(image: Tensor) -> Tensor:
    """A random helping of all of these, as the frame path would leave them on a thumbnail."""
    image = marine_snow(image, uniform(image, 0, 0.006) * chance(image, 0.25))
    image = sensor_noise(image, uniform(image, 0, 0.14) ** 2)
    return borders(overlays(image, 0.12), 0.05, 0.01)
