"""Every public operation beside its peers, at any shape. Importing a topic registers its cases."""

from . import blocks, boundary, chunking, elementwise, indexing, packed, sampling, selection
from .base import OPERATIONS, WORKLOADS, Case, Data, Implementation, Shape

__all__ = [
    "OPERATIONS",
    "WORKLOADS",
    "Case",
    "Data",
    "Implementation",
    "Shape",
    "blocks",
    "boundary",
    "chunking",
    "elementwise",
    "indexing",
    "packed",
    "sampling",
    "selection",
]
