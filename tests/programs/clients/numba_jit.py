"""Run with NUMBA_ENABLE_PROFILING=1."""
import numba
import numpy as np


@numba.njit(parallel=True)
def total(a):
    s = 0.0
    for i in numba.prange(a.size):
        s += np.sqrt(a[i])
    return s


print(total(np.arange(1e6)), numba.threading_layer())
