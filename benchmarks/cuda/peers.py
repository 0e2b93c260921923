"""The networks of networks.py in PyTorch, with random weights that keep a trained network's ranges."""

from typing import Any

import networks
import torch
from networks import CLASSES, EPSILON, HEADS, SIDE, TOKENS, WIDTH
from torch import Tensor, nn
from torch.nn import functional


class _Bottleneck(nn.Module):
    def __init__(self, channels: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _layer(channels, width)
        self.conv2, self.bn2 = _layer(width, width, size=3, stride=stride)
        self.conv3, self.bn3 = _layer(width, 4 * width, gain=0.2)
        self.downsample = None
        if stride > 1 or channels != 4 * width:
            self.downsample = nn.Sequential(*_layer(channels, 4 * width, stride=stride))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())).relu_()
        return self.bn3(self.conv3(y)).add_(x if self.downsample is None else self.downsample(x)).relu_()


def _layer(channels: int, filters: int, size: int = 1, stride: int = 1, gain: float = 1.0) -> tuple[Any, Any]:
    conv, norm = nn.Conv2d(channels, filters, size, stride, size // 2, bias=False), nn.BatchNorm2d(filters)
    nn.init.kaiming_normal_(conv.weight, mode="fan_out")
    nn.init.normal_(norm.weight, gain, 0.05)
    nn.init.normal_(norm.bias, 0.0, 0.1)
    return conv, norm


class ResNet(nn.Module):
    memory_formats = (torch.contiguous_format, torch.channels_last)

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = _layer(3, 64, size=7, stride=2)
        channels = 64
        for stage, (width, count) in enumerate(networks.STAGES, 1):
            blocks = [_Bottleneck(channels, width, stride=2 if stage > 1 else 1)]
            blocks += [_Bottleneck(channels := 4 * width, width, stride=1) for _ in range(count - 1)]
            self.add_module(f"layer{stage}", nn.Sequential(*blocks))
        self.fc = nn.Linear(channels, CLASSES)
        torch.optim.swa_utils.update_bn([self.feeds(16)["images"]], self)

    @staticmethod
    def feeds(batch: int) -> dict[str, Tensor]:
        return {"images": torch.randn(batch, 3, SIDE, SIDE)}

    def optimizer(self) -> Any:
        return torch.optim.SGD(self.parameters(), networks.LEARNING_RATE, networks.MOMENTUM, fused=True)

    def forward(self, images: Tensor) -> Tensor:
        x = functional.max_pool2d(self.bn1(self.conv1(images)).relu_(), 3, 2, 1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.join = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        heads = [part(x).view(len(x), TOKENS, HEADS, -1).transpose(1, 2) for part in (self.query, self.key, self.value)]
        attended = functional.scaled_dot_product_attention(*heads, mask)
        x = self.norm1(self.join(attended.transpose(1, 2).reshape(x.shape)) + x)
        return self.norm2(self.narrow(functional.gelu(self.widen(x))) + x)


class Bert(nn.Module):
    memory_formats = (torch.contiguous_format,)

    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(networks.VOCABULARY, WIDTH), nn.Embedding(networks.POSITIONS, WIDTH)
        self.norm, self.fc = nn.LayerNorm(WIDTH, EPSILON), nn.Linear(WIDTH, CLASSES)
        self.blocks = nn.ModuleList(_Block() for _ in range(networks.LAYERS))

    @staticmethod
    def feeds(batch: int) -> dict[str, Tensor]:
        visible = torch.arange(TOKENS) < torch.randint(TOKENS // 2, TOKENS, (batch, 1))
        return {"tokens": torch.randint(networks.VOCABULARY, (batch, TOKENS)), "visible": visible.long()}

    def optimizer(self) -> Any:
        return torch.optim.Adam(self.parameters(), networks.ADAM_RATE, fused=True)

    def forward(self, tokens: Tensor, visible: Tensor) -> Tensor:
        x = self.norm(self.words(tokens) + self.positions.weight[:TOKENS])
        mask = ((1 - visible.to(x.dtype)) * networks.MASKED)[:, None, None]
        for block in self.blocks:
            x = block(x, mask)
        return self.fc(x[:, 0]) if self.training else x
