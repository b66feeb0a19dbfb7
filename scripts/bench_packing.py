"""Times GPT-2's blocks with and without the packing of core/networks/packed.py, and prints the ratios.

The weights are random, since speed does not depend on them. Run it from the project's root:
python -m scripts.bench_packing
"""

import time
from copy import deepcopy
from statistics import median

import torch
from transformers import GPT2Config, GPT2Model

from core.networks.packed import pack, packable

LAYERS = 4
ROUNDS = 5
# Each case is a name, the number of tokens in a pass, and whether a gradient is sent back.
CASES = (("decoding step", 8, False), ("reading", 128, False), ("gradient step", 8, True), ("training", 128, True))


def seconds(model: GPT2Model, tokens: int, backward: bool) -> float:
    """Returns the CPU time of one pass, which other busy processes disturb less than they do the clock."""
    inputs = torch.randn(1, tokens, model.config.n_embd, requires_grad=backward)
    start = time.process_time()
    states = model(inputs_embeds=inputs, use_cache=False).last_hidden_state
    if backward:
        states.backward(torch.randn_like(states))
    return time.process_time() - start


def main() -> None:
    if not packable(torch.zeros(512, 512)):
        raise SystemExit("Nothing is packed on this machine: packing needs an x86 CPU with AVX2.")
    torch.set_num_threads(1)
    plain = GPT2Model(GPT2Config(n_layer=LAYERS)).eval().requires_grad_(False)
    pack(packed := deepcopy(plain))
    print(f"{LAYERS} GPT-2 blocks, one thread, {torch.backends.cpu.get_cpu_capability()}, median of {ROUNDS} rounds")
    for name, tokens, backward in CASES:
        # The models take turns. The first round is left out, since it includes the packing itself.
        rounds = [[seconds(model, tokens, backward) for model in (plain, packed)] for _ in range(ROUNDS + 1)][1:]
        before, after = (1000 * median(times) for times in zip(*rounds, strict=True))
        print(f"{name}, {tokens} tokens: plain {before:.0f} ms, packed {after:.0f} ms, {before / after:.2f}x as fast")


if __name__ == "__main__":
    main()
