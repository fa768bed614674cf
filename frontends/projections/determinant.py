"""The row-by-row update that diagonal HLDA and MLLT share (Gales 1999)."""

import numpy as np

from asr.arrays import Array


def sweep(matrix: Array, inverses: Array | list[Array]) -> Array:
    """Update each row a_i of A in turn to raise log|A| - sum_i a_i G_i a_i' / 2, and return the new A.

    `inverses` holds the G_i^-1, one for each row of the square `matrix`.
    """
    matrix, inverse = matrix.copy(), np.linalg.inv(matrix)
    for i, g_inverse in enumerate(inverses):
        cofactors = inverse[:, i].copy()
        row = g_inverse @ cofactors
        gain = np.sqrt(row @ cofactors)
        row /= gain
        inverse -= np.outer(cofactors / gain, (row - matrix[i]) @ inverse)  # Sherman-Morrison
        matrix[i] = row
    return matrix
