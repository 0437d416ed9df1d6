"""Store a monitor of each mode in mid-stream, with its last status, in the folder that is named."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from skhomog import DriftMonitor


def batch(number, n=60):
    """Return rows that need no random generator. From the third batch, a shop is renamed."""
    places = np.arange(n) * 37 + number * 11
    shops = np.array(["north", "south", "web" if number >= 3 else "east"])
    return pd.DataFrame({"price": places % 101 / 4, "shop": shops[places % 3]})


def go_on(monitor):
    """Return what a monitor says of two more faulty batches, and of one after it accepts them."""
    statuses = [monitor.update(batch(9)), monitor.update(batch(10))]
    statuses.append(monitor.accept().update(batch(11)))
    history = monitor.history_[["batch", "state", "since", "columns"]]
    return {"states": [each.state for each in statuses], "history": history.to_dict("list")}


if __name__ == "__main__":
    folder = Path(__file__).parent / sys.argv[1]
    folder.mkdir(exist_ok=True)
    reference = pd.concat([batch(-j).assign(week=j) for j in range(26)])
    for mode, options, periods in ("periods", {}, "week"), ("rows", {"exclude": "week"}, None):
        monitor = DriftMonitor(tolerance=0.05, random_state=0, **options).fit(reference, periods)
        status = [monitor.update(batch(number)) for number in range(1, 9)][-1]
        (folder / f"{mode}.monitor").write_bytes(pickle.dumps((monitor, status), protocol=5))
        expected = {"status": status.to_dict(), **go_on(monitor)}
        (folder / f"{mode}.json").write_text(json.dumps(expected))
