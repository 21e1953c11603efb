"""Stores what the publishers' own code gives for the inputs in this folder, as outputs.npz.

It needs torch, transformers, sentencepiece and Pillow, and no tagfix.
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

HERE = Path(__file__).parent
TEXTS = [
    "A photo of a sailing-boat, Zürich",
    "a puppy on the lawn",
    "stock prices fell",
    "rain in the hills, " * 40 + "then a cat sleeps on a red sofa. " * 40,
]


def pixels(name, mean, deviation):
    """The pictures have the size that tagfix gives the networks, so resizing plays no part."""
    values = (np.asarray(Image.open(HERE / name)) / 255 - mean) / deviation
    return torch.tensor(values).float().permute(2, 0, 1)[None]


def dinov2():
    model = AutoModel.from_pretrained("facebook/dinov2-small")
    tokens = model(pixels("wide.png", [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])).last_hidden_state[0]
    return {"dinov2": torch.cat([tokens[0], tokens[1:].mean(dim=0)])[None]}


def siglip():
    name = "google/siglip-base-patch16-224"
    tokens = AutoTokenizer.from_pretrained(name)(
        TEXTS, padding="max_length", truncation=True, return_tensors="pt"
    )
    output = AutoModel.from_pretrained(name)(
        input_ids=tokens.input_ids, pixel_values=pixels("square.png", 0.5, 0.5)
    )
    return {"siglip": output.image_embeds, "siglip-text": output.text_embeds}


def siglip2():
    """The regions are the head's answers to the plain mean of each 2 × 2 block of patches."""
    name = "google/siglip2-base-patch16-224"
    texts = [text.lower() for text in TEXTS]
    tokens = AutoTokenizer.from_pretrained(name)(
        texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    model = AutoModel.from_pretrained(name)
    output = model(input_ids=tokens.input_ids, pixel_values=pixels("square.png", 0.5, 0.5))
    grid = output.vision_model_output.last_hidden_state.reshape(7, 2, 7, 2, -1)
    regions = model.vision_model.head(grid.mean(dim=(1, 3)).reshape(49, 1, -1))
    return {
        "siglip2": output.image_embeds,
        "siglip2-regions": torch.nn.functional.normalize(regions).half(),
        "siglip2-text": output.text_embeds,
    }


def minilm():
    """The mean over the real tokens, of which sentence-transformers takes 256."""
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(TEXTS, padding=True, truncation=True, max_length=256, return_tensors="pt")
    states = AutoModel.from_pretrained(name)(**tokens).last_hidden_state
    return {"minilm": torch.nn.functional.normalize((states * tokens.attention_mask[..., None]).sum(dim=1))}


if __name__ == "__main__":
    with torch.no_grad():
        outputs = {name: rows.numpy() for name, rows in (dinov2() | siglip() | siglip2() | minilm()).items()}
    np.savez_compressed(HERE / "outputs.npz", texts=TEXTS, **outputs)
