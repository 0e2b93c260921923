"""An H100 that exists only as cuDNN's description of one. Plans can be built for it, and not run."""

from pathlib import Path

from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.libraries import load_cudnn


class DescribedCard(Card):
    def cudnn_target(self):
        description = Path(__file__).with_name("h100.json").read_text()
        return {"device_property": load_cudnn().create_device_properties(description)}


H100 = DescribedCard(0, "a described H100", 90)
