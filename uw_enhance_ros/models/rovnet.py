"""Our own model: a small U-Net that predicts the grid and the transmission directly."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, TO_YUV, Correction, grid_through
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.blocks import doubled

PATCH = 4
FEATURES = 42
"""Of each patch: see `RovNet._features`."""
ROUNDING = 0.6 / 255
"""Contrast under this is the rounding to whole levels, and is not scaled up."""
PATTERN_DROPOUT = 0.15
NEIGHBOURHOODS = (0.3, 1.5, 5.0)
"""Widths, in cells, of the surroundings whose colour a cell can take for the water's."""
HEADS = (2, 7, 3, 1, 1, len(NEIGHBOURHOODS))
"""Outputs a cell: gains, crosstalk, shift, colour kept, trust, and its neighbourhood."""


class RovNet(Model):
    """Each cell amplifies a pixel's difference from its surroundings, and says what those become.

    An error in a gain of 20 then changes contrast a little, and not brightness a lot.
    """

    summary = "our own: predicts the colour grid directly; the fastest"
    learned = True
    tiny = True
    knows_glare = True
    side = 2 * PATCH * GRID
    limits = Limits(max_gain=20, max_colour_gain=10, keeps_neutral=True)

    to_yuv: Tensor
    to_bgr: Tensor
    blurs: Tensor
    quarters: Tensor
    nearby: Tensor
    rows_to_bgr: Tensor

    def __init__(self, width: int = 32, generation: int = 3) -> None:
        super().__init__(width=width, generation=generation)
        self._glare_power = 2 if generation > 2 else 0
        widths = (width, 3 * width // 2, 2 * width, 3 * width)  # at 32, 16, 8 and 4 a side
        fine, middle, coarse, coarsest = widths
        self.stem = nn.Conv2d(FEATURES, fine, 1)
        self.down = nn.ModuleList(map(_layer, widths, widths[1:], (2, 2, 2)))
        self.refine = nn.ModuleList(map(_layer, widths[1:], widths[1:]))
        self.gather = nn.Linear(sum(widths) + coarse, 6 * width)
        self.decide = nn.Linear(6 * width, 6 * width)
        self.steer = nn.Linear(6 * width, 2 * coarse + middle + fine)
        self.up_to_coarse = nn.Conv2d(coarsest, coarse, 1)
        self.up_to_middle = _layer(coarse, middle)
        self.cells = _layer(middle, fine)
        self.head = nn.Conv2d(fine, sum(HEADS) + 2, 1)
        self.up_to_fine = nn.Conv2d(fine, fine // 2, 1)
        self.skip = nn.Conv2d(fine, fine // 2, 1)
        self.map_head = nn.Conv2d(fine // 2, 2, 1)
        for layer in (self.head, self.steer, self.map_head):  # training starts from a mild stretch
            nn.init.normal_(layer.weight, std=1e-3)
            layer.bias = nn.Parameter(torch.zeros(len(layer.weight)))

        apart = torch.arange(GRID) - torch.arange(GRID)[:, None]
        blurs = (-((apart / torch.tensor(NEIGHBOURHOODS)[:, None, None]) ** 2) / 2).exp()
        quarters = functional.avg_pool1d(torch.eye(self.side), PATCH).T
        coarse_means = functional.avg_pool1d(torch.eye(2 * GRID)[None], PATCH)
        to_bgr = TO_YUV.inverse().contiguous()
        constants = {
            "to_yuv": TO_YUV,
            "to_bgr": to_bgr,
            "rows_to_bgr": torch.kron(to_bgr, TO_YUV.T.contiguous()),
            "blurs": blurs,
            "quarters": quarters,
            "nearby": functional.interpolate(coarse_means, 2 * GRID, mode="linear")[0].T,
        }
        for name, value in constants.items():
            self.register_buffer(name, value.clone().contiguous(), persistent=False)

    @classmethod
    def stored(cls, architecture: dict[str, int]) -> Model:
        if architecture["generation"] == 1:
            from uw_enhance_ros.models.rovnet_1 import FirstRovNet

            return FirstRovNet(**architecture)
        return cls(**architecture)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        """Some files of generation 2 lack the last features, and so give them no weight."""
        if (stem := state.get(key := f"{prefix}stem.weight")) is not None:
            state[key] = functional.pad(stem, (0, 0, 0, 0, 0, max(FEATURES - stem.shape[1], 0)))
        super()._load_from_state_dict(state, prefix, *rest)

    def forward(self, thumbnail: Tensor) -> Correction:
        with torch.autocast(thumbnail.device.type, enabled=False):
            # By products, since pooling planes is several times slower.
            colours = self.quarters @ thumbnail @ self.quarters.T
            features = self._features(thumbnail, colours)
        out, logit = self._network(features)
        with torch.autocast(thumbnail.device.type, enabled=False):
            return self._correction(colours, out, logit)

    def _features(self, thumbnail: Tensor, colours: Tensor) -> Tensor:
        """Pattern and amount apart, since murk leaves a scene a hundredth of its contrast."""
        levels = (self.to_yuv[:1] @ thumbnail.flatten(2)).view_as(thumbnail[:, :1])
        patches = functional.pixel_unshuffle(levels, PATCH)
        level = patches.mean(1, keepdim=True)
        detail = patches - level
        fine = detail.square().mean(1, keepdim=True).add(ROUNDING**2).sqrt()
        if self.training:  # real cameras' grain is not the simulator's, so it must not lean on it
            detail = detail * (torch.rand_like(detail[:, :1, :1, :1]) > PATTERN_DROPOUT)
        local = colours - self._surroundings(colours)
        broad = self._surroundings(local.square().mean(1, keepdim=True)).add(ROUNDING**2).sqrt()
        weight = (1.01 - level) ** self._glare_power  # or a lamp would outweigh a murky scene
        weight = weight / weight.sum((2, 3), keepdim=True)
        mean = (colours * weight).sum((2, 3), keepdim=True)
        extremes = patches.amin(1, keepdim=True), patches.amax(1, keepdim=True)
        relative = torch.cat([colours, *extremes], 1).add(0.02) / (mean.mean(1, True) + 0.02)
        overall = colours - mean
        features = [
            detail / (2 * fine),
            local / broad,
            torch.cat([fine, broad], 1).log() + 4,
            1.5 * relative.log(),
            3 * overall * overall.abs().add(0.01).rsqrt(),
            4 * colours - 1.6,
            (extremes[0] + extremes[1] - 2 * level) / fine,  # specks are brighter than the rest
            *self._texture_colour(_times(self.to_yuv, local)),
            _depth_of_cast(colours, weight),
        ]
        layout = torch.channels_last if self.training else torch.contiguous_format  # the quicker
        return torch.cat(features, 1).contiguous(memory_format=layout)

    def _texture_colour(self, local: Tensor) -> list[Tensor]:
        """The veil is smooth, so the colour of a texture's light and shade is the surface's own."""
        moments = self._surroundings((local[:, :, None] * local[:, None]).flatten(1, 2))
        yy, yu_yv, _, uu, uv, _, vv = moments.split([1, 2, 1, 1, 1, 2, 1], 1)
        power = uu + vv + ROUNDING**2
        return [
            2 * yu_yv / (yy + power),
            local[:, 1:] * power.rsqrt(),
            power.log() / 2 + 4.5,
            torch.cat([2 * uv, uu - vv], 1) / power,
        ]

    def _surroundings(self, values: Tensor) -> Tensor:
        return self.nearby @ values @ self.nearby.T

    def _network(self, features: Tensor) -> tuple[Tensor, Tensor]:
        maps = [self.stem(features).relu_()]
        for down, refine in zip(self.down, self.refine, strict=True):
            smaller = down(maps[-1]).relu_()
            maps.append(smaller + refine(smaller).relu_())
        fine, middle, coarse, coarsest = maps
        pooled = [*(m.mean((2, 3)) for m in maps), coarse.amax((2, 3)) / 4]
        whole = self.gather(torch.cat(pooled, 1)).relu_()
        steering = self.steer(whole + self.decide(whole).relu_())[..., None, None]
        sizes = [coarse.shape[1], coarse.shape[1], middle.shape[1], fine.shape[1]]
        scale, for_coarse, for_middle, for_cells = steering.split(sizes, 1)

        coarse = coarse + doubled(self.up_to_coarse(coarsest))
        coarse = torch.addcmul(coarse + for_coarse, coarse, scale).relu_()
        middle = (middle + doubled(self.up_to_middle(coarse) + for_middle)).relu_()
        cells = (self.cells(middle) + for_cells).relu_()
        edges = self.map_head((doubled(self.up_to_fine(cells)) + self.skip(fine)).relu_())
        with torch.autocast(features.device.type, enabled=False):
            out = self.head(cells.float()).contiguous()
        return out[:, :-2], doubled(out[:, -2:]) + edges.float()

    def _correction(self, colours: Tensor, out: Tensor, logit: Tensor) -> Correction:
        gains, crosstalk, shift, kept, trust, neighbourhood = out.split(HEADS, 1)
        # Weighted by trust, so that a lamp or a caption can be left out of the water's colour.
        trust = trust.clamp(-8, 8).exp()
        weighted = torch.cat([functional.avg_pool2d(colours, 2) * trust, trust], 1)
        spread = self.blurs @ weighted[:, :, None] @ self.blurs
        around = (spread[:, :3] * (neighbourhood.softmax(1)[:, None] / spread[:, 3:])).sum(2)
        level, colour = _times(self.to_yuv, around).split([1, 2], 1)
        target = torch.cat([level, colour * (0.5 + kept / 2)], 1) + shift / 8

        luminance = 1 + gains[:, :1].clamp(max=3.5).exp()
        chroma = luminance.sqrt() * gains[:, 1:].clamp(-3, 2).exp()
        yu, yv, uy, vy, uv, vu, uu = (crosstalk / 3).unbind(1)
        y, c = luminance[:, 0], chroma[:, 0]
        rows = [y, y * yu, y * yv, y * uy, c + c * uu, c * uv, y * vy, c * vu, c - c * uu]
        matrix = _times(self.rows_to_bgr, torch.stack(rows, 1))
        grid = grid_through(matrix.unflatten(1, (3, 3)), around, _times(self.to_bgr, target))
        # Whether there is a surface, and how much of its light gets through if there is.
        return Correction(grid, (logit[:, :1] + 1).sigmoid() * logit[:, 1:].sigmoid())


def _depth_of_cast(colours: Tensor, weight: Tensor) -> Tensor:
    """How much more of the frame's cast a patch has than most: as it is, and in deviations."""
    ratios = (colours + 0.008).log()
    ratios = ratios - ratios.mean(1, keepdim=True)
    cast = (ratios * weight).sum((2, 3), keepdim=True)
    along = ((ratios - cast) * cast).sum(1, keepdim=True)
    along = along * (cast.square().sum(1, keepdim=True) + 0.01).rsqrt()
    variance = (along.square() * weight).sum((2, 3), keepdim=True)
    return torch.cat([3 * along, along * (variance + 4e-4).rsqrt()], 1)


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 3, stride, 1)
    nn.init.kaiming_normal_(layer.weight, a=0.7)
    return layer


def _times(matrix: Tensor, planes: Tensor) -> Tensor:
    return (matrix @ planes.flatten(2)).view_as(planes)
