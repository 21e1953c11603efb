"""Random models of one narrow layer, which pass for the published ones."""

import hashlib

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import WhitespaceSplit

from tagfix.encoders import models, pretrained

WIDTH, HIDDEN = 64, 96
WORDS = ["<pad>", "<eos>", "<unk>", "a", "photo", "of", "dog", "cat", "sea", "boat"]
VECTOR, SQUARE = (WIDTH,), (WIDTH, WIDTH)
MLP = {"mlp.fc1": (HIDDEN, WIDTH), "mlp.fc2": (WIDTH, HIDDEN)}


def dinov2(models_folder, monkeypatch):
    block = dict.fromkeys(["norm1", "norm2"], VECTOR) | {"attention.output.dense": SQUARE} | MLP
    block |= {f"attention.attention.{part}": SQUARE for part in ("query", "key", "value")}
    layers = under("encoder.layer.0", block)
    layers |= {"layernorm": VECTOR, "embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14)}
    tensors = {f"encoder.layer.0.layer_scale{number}.lambda1": VECTOR for number in (1, 2)}
    tensors |= {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 26, WIDTH)}
    monkeypatch.setattr(pretrained.Dinov2, "width", 2 * WIDTH)
    return publish(models.DINOV2, models_folder, layers, tensors, monkeypatch)


def siglip2(models_folder, monkeypatch):
    block = dict.fromkeys(["layer_norm1", "layer_norm2"], VECTOR) | MLP
    block = under("encoder.layers.0", block | {f"self_attn.{part}_proj": SQUARE for part in [*"qkv", "out"]})
    vision = {"embeddings.patch_embedding": (WIDTH, 3, 16, 16), "post_layernorm": VECTOR}
    vision |= under("head", {"attention.out_proj": SQUARE, "layernorm": VECTOR} | MLP)
    layers = under("vision_model", block | vision)
    layers |= under("text_model", block | {"final_layer_norm": VECTOR, "head": SQUARE})
    tensors = {
        "vision_model.embeddings.position_embedding.weight": (196, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
        "text_model.embeddings.token_embedding.weight": (len(WORDS), WIDTH),
    }
    for encoder in (pretrained.Siglip2, pretrained.Siglip2Text):
        monkeypatch.setattr(encoder, "width", WIDTH)
        monkeypatch.setattr(encoder, "seconds", 0.001)
    folder = publish(models.SIGLIP2, models_folder, layers, tensors, monkeypatch)
    tokenizer = Tokenizer(WordLevel({word: number for number, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    vouch_for(models.SIGLIP2, folder / "tokenizer.json", monkeypatch)
    return folder


def under(prefix, shapes):
    return {f"{prefix}.{name}": shape for name, shape in shapes.items()}


def publish(model, models_folder, layers, tensors, monkeypatch):
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()} | tensors
    chance = np.random.default_rng(0)
    weights = {name: chance.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    (folder := models_folder / model.repository.partition("/")[2]).mkdir(parents=True)
    save_file(weights, folder / "model.safetensors")
    vouch_for(model, folder / "model.safetensors", monkeypatch)
    return folder


def vouch_for(model, file, monkeypatch):
    content = file.read_bytes()
    published = models.ModelFile(len(content), hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(model.files, file.name, published)


def isolate(folder, monkeypatch):
    """No model is loaded, assembled or downloaded, and none can be downloaded."""
    monkeypatch.setenv("TAGFIX_CACHE", str(folder / "user-cache"))
    monkeypatch.setattr(pretrained, "_loaded", {})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
