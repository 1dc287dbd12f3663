"""The array types that all parts share."""

import numpy as np
from numpy.typing import NDArray

NEVER = -1e30  # finite, so that sums and gradients stay numbers

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
