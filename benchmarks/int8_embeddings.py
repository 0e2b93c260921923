"""Check that `precision="int8"` keeps MiniLM's sentence embeddings, on the sentences of this project's documents.

The model is sentence-transformers/all-MiniLM-L6-v2, in Xenova's ONNX export. Needs `pip install huggingface_hub
tokenizers`. The exit status is 1 if some sentence's embedding has a cosine below 0.99 with its float32 one.
"""

import re
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import opgraph as og

MODEL = "Xenova/all-MiniLM-L6-v2"
LEAST_COSINE = 0.99
SENTENCES = 300


def sentences() -> list[str]:
    pages = sorted(Path(__file__).parents[1].glob("docs/*.md"))
    text = " ".join(" ".join(page.read_text().split()) for page in pages)
    found = re.findall(r"(?<=\. )[A-Z][\w ,'-]{15,}\.(?= )", text)
    return found[:: max(len(found) // SENTENCES, 1)][:SENTENCES]


def embedding(session: og.Session, tokens: list[int]) -> np.ndarray:
    ids = np.array([tokens])
    (hidden,) = session.run({"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})
    mean = hidden[0].mean(0)
    return mean / np.linalg.norm(mean)


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    graph = og.load(hf_hub_download(MODEL, "onnx/model.onnx"))
    wide, narrow = og.Session(graph), og.Session(graph, precision="int8")
    encoded = tokenizer.encode_batch(sentences())
    cosines = np.array([embedding(wide, each.ids) @ embedding(narrow, each.ids) for each in encoded])
    print(f"{len(cosines)} sentences: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}")
    sys.exit(0 if cosines.min() >= LEAST_COSINE else 1)


if __name__ == "__main__":
    main()
