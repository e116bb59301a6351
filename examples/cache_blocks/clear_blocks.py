"""An inference server clears the same blocks of every layer's cache, in one launch.

All layers share one allocation, so each block has other layers' blocks as its neighbours.
"""

import torch

import fillgen

LAYERS, BLOCKS, BLOCK_ELEMENTS = 8, 64, 2048
device = "cuda" if torch.cuda.is_available() else "cpu"
packed = torch.ones(2, BLOCKS, LAYERS, BLOCK_ELEMENTS, dtype=torch.float16, device=device)  # keys and values
caches = [packed[:, :, layer] for layer in range(0, LAYERS, 2)]  # the layers of one group
blocks = [3, 17, 40]

fillgen.fill(caches, 0, where=fillgen.at(blocks, axis=1))

expected = torch.ones_like(packed)
expected[:, blocks, ::2] = 0
assert torch.equal(packed, expected)
