"""The names of a segment's files, as Whoosh gives them, and the bytes of a posting."""

from collections.abc import Mapping

import numpy as np

Files = Mapping[str, bytes | memoryview]

INDEX_NAME = "MAIN"
POSTINGS, SIDECAR = ".pst", ".vec"
POSTING = np.dtype([("row", "<u4"), ("count", "u1")])


def file_name(segment: str, suffix: str) -> str:
    return f"{INDEX_NAME}_{segment}{suffix}"
