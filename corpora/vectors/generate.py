"""Write the samples in this folder. Each row's label is the formula that generated it."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
POINTS = 16
WAVES = {
    "sine": lambda turns: np.sin(2 * np.pi * turns),
    "square": lambda turns: 0.8 * np.sign(np.sin(2 * np.pi * turns)),
    "sawtooth": lambda turns: 2 * (turns % 1) - 1,
    "pulse": lambda turns: 2.0 * (turns % 1 < 0.25) - 0.5,
}
random = np.random.default_rng(5)

lines = [",".join(["label", *(f"t{i}" for i in range(POINTS))])]
for name in list(WAVES) * 100:
    wave = WAVES[name](np.arange(POINTS) / POINTS + random.random()) * random.uniform(0.8, 1.2)
    lines.append(",".join([name, *(f"{x:.2f}" for x in wave + random.normal(0, 0.3, POINTS))]))
(HERE / "waves.csv").write_text("\n".join(lines) + "\n", newline="\n")

# 50 unrelated rows, and then a noisy copy of each of the first 10.
originals = random.normal(size=(50, 32))
copies = originals[:10] + random.normal(0, 0.1, (10, 32))
np.save(HERE / "embeddings.npy", np.vstack([originals, copies]).astype(np.float32))
