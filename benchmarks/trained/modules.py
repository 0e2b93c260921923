"""MiniLM-L6 and a two-layer LSTM, each with a classifier on top, in PyTorch's fastest eager layers."""

import torch
from torch import nn
from trained.exported import CLASSES, FEATURES, VOCABULARY

WIDTH, HEADS, LAYERS, POSITIONS, HIDDEN = 384, 12, 6, 512, 256


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.query, self.key, self.value, self.mixed = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.feed_forward = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x):
        in_heads = (x.shape[0], x.shape[1], HEADS, WIDTH // HEADS)
        parts = (layer(x).view(in_heads).transpose(1, 2) for layer in (self.query, self.key, self.value))
        attended = nn.functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
        x = self.first_norm(x + self.mixed(attended))
        return self.second_norm(x + self.feed_forward(x))


class MiniLm(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(POSITIONS, WIDTH)
        self.layers = nn.Sequential(nn.LayerNorm(WIDTH), *(Layer() for _ in range(LAYERS)))
        self.classify = nn.Linear(WIDTH, CLASSES)

    def forward(self, tokens):
        x = self.words(tokens) + self.positions(torch.arange(tokens.shape[1]))
        return self.classify(self.layers(x).mean(1))


class Lstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers, self.classify = nn.LSTM(FEATURES, HIDDEN, 2, batch_first=True), nn.Linear(HIDDEN, CLASSES)

    def forward(self, x):
        return self.classify(self.layers(x)[0].mean(1))


def build(name):
    torch.manual_seed(0)
    return {"minilm": MiniLm, "lstm": Lstm}[name]()
