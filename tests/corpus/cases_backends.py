"""Small models with what ExecuTorch's own operator suite lacks: whole layers, integers, masks and odd windows."""

import torch
import torch.nn.functional as F
from torch import nn


class Calls(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


def image(channels=4):
    return torch.randn(1, channels, 9, 10)


def integers(*sizes, low=-99, high=99):
    return torch.randint(low, high, sizes, dtype=torch.int32)


def normed(channels):
    norm = nn.BatchNorm2d(channels)
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.2, 3.0)
    return norm


def inverted_residual():
    layers = [nn.Conv2d(4, 12, 1), normed(12), nn.ReLU6(), nn.Conv2d(12, 12, 3, 1, 1, groups=12), nn.Hardswish(), nn.Conv2d(12, 4, 1)]
    return Calls(lambda block, x: block(x) + x, nn.Sequential(*layers))


def squeeze_and_excite(first, second, x):
    return x * torch.sigmoid(second(F.relu(first(F.adaptive_avg_pool2d(x, 1)))))


CASES = {
    "inverted_residual": lambda: (inverted_residual(), (image(),)),
    "squeeze_and_excite": lambda: (Calls(squeeze_and_excite, nn.Conv2d(4, 2, 1), nn.Conv2d(2, 4, 1)), (image(),)),
    "encoder": lambda: (nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu", batch_first=True), (torch.randn(2, 5, 8),)),
    "classifier": lambda: (nn.Sequential(nn.Conv2d(4, 6, 3, 2), nn.ReLU(), nn.Flatten(), nn.Linear(96, 5), nn.Softmax(1)), (image(),)),
    "channels_last": lambda: (Calls(lambda conv, x: conv(x).relu() + 1, nn.Conv2d(4, 6, 3)), (image().to(memory_format=torch.channels_last),)),
    "grouped": lambda: (nn.Sequential(nn.Conv2d(4, 8, 3, 2, 1, groups=2), nn.Conv2d(8, 16, 3, 1, 2, 2, groups=8)), (image(),)),
    "transposed": lambda: (nn.ConvTranspose2d(4, 3, 3, 2, 1, 1), (image(),)),
    "volume": lambda: (nn.Conv3d(2, 3, 2, (1, 2, 1), 1), (torch.randn(1, 2, 4, 5, 6),)),
    "pools": lambda: (Calls(lambda x: (F.avg_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 2, ceil_mode=True), F.max_pool2d(x, 3, 2, 1))), (image(),)),
    "resizes": lambda: (Calls(lambda x: tuple(F.interpolate(x, (18, 15), mode=mode) for mode in ("nearest", "bilinear"))), (image(),)),
    "aligned_resize": lambda: (nn.UpsamplingBilinear2d((17, 19)), (image(),)),
    "norms": lambda: (nn.Sequential(nn.GroupNorm(2, 4), nn.LayerNorm(10)), (image(),)),
    "movement": lambda: (Calls(lambda x: torch.cat([x.flip(1), x.roll(2, 3)], 2).repeat(2, 1, 1, 1)[:, 1:, ::2].permute(3, 0, 2, 1)), (image(),)),
    "padding": lambda: (Calls(lambda x: F.pad(x, (1, 2, 0, 3), value=0.5) * 2), (image(),)),
    "join": lambda: (Calls(lambda x, y: torch.cat([x.tanh(), y * 5], 1)), (image(), image(2))),
    "masks": lambda: (Calls(lambda x, y: torch.where(((x > y) & ~(x >= 1)) | (x == y), x, y.clamp(-0.5, 0.5))), (image(), image())),
    "extremes": lambda: (Calls(lambda x, y: torch.maximum(x, y * 3) - torch.minimum(x, y).amax(2, True)), (image(), image())),
    "sums": lambda: (Calls(lambda x: (x.sum((1, 3)), x.cumsum(2), x.var(3), x[..., :3].prod(3))), (image(),)),
    "products": lambda: (Calls(lambda x, y: (x @ y).softmax(-1) @ y.mT), (torch.randn(2, 3, 4, 5), torch.randn(2, 3, 5, 6))),
    "waves": lambda: (Calls(lambda x: x.sin() + x.cos() * x.erf() - x.neg().exp().reciprocal()), (image(),)),
    "bits": lambda: (Calls(lambda a, b: (a << b, a >> b, (a & b) ^ (a | ~b), a * b - a.abs(), a // (b + 1))), (integers(3, 7), integers(3, 7, low=0, high=9))),
    "clipped_gate": lambda: (Calls(lambda x: F.hardtanh(x * x.sigmoid(), 0.1, 0.9)), (image(),)),
    "casts": lambda: (Calls(lambda x, a: ((x * 9).to(torch.int32) + a, a.float() * x, (a > 0).any(1), x.argmax(1).int())), (torch.randn(3, 7), integers(3, 7))),
    "lookups": lambda: (Calls(lambda x, i: (x[i], x.index_select(1, i), x.index_put((i[:1],), x[:1] * 2))), (torch.randn(6, 6), integers(4, low=0, high=6))),
}
