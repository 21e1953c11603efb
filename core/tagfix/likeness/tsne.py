"""A program that replaces the points in a .npy file by their t-SNE positions.

It runs in a process of its own: scikit-learn's OpenMP library aborts on macOS beside that of faiss.
"""

import sys

import numpy as np

PERPLEXITY = 20
ITERATIONS = 400
BARNES_HUT_ANGLE = 1.0


def positions(points: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(points) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=ITERATIONS, angle=BARNES_HUT_ANGLE, random_state=0)
    return np.asarray(tsne.fit_transform(points))


if __name__ == "__main__":
    np.save(sys.argv[1], positions(np.load(sys.argv[1])))
