"""What a Dask worker calls. It stands apart so that neither scheduler nor worker need import Prefect for it."""

import pickle
from typing import Any


def call_packed(work: bytes) -> Any:
    return pickle.loads(work)()
