"""Masks, padding, gather/scatter and index mapping for sequence models.

Operations take NumPy arrays, CPU PyTorch tensors, Arrow arrays, other DLPack or buffer objects
and lists. They return a device `Tensor` if any input is one, else PyTorch tensors if any input is
one, else NumPy arrays. `ctx=` selects the device and `out=` receives the result.

A packed batch is `values` of shape (total, *rest) with `offsets` of length batch + 1.
"""

from ._ragged import *  # noqa: F403
from ._ragged import __version__ as __version__

# isort: split
# The extension has made these modules by now; type checkers read their stubs.
from . import layout as layout
from . import seqlens as seqlens
