"""Small jobs that workers and other processes can import."""

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heurlib.models.runner import Runner


@dataclass(frozen=True)
class Square:
    """Logs each time that it runs. At `fatal` it kills its process, if the fuse is still there."""

    packages = ()
    value: int
    folder: str
    fatal: int = -1

    def run(self):
        with Path(self.folder, "log").open("a") as log:
            print(self.value, file=log)
        if self.value == self.fatal and Path(self.folder, "fuse").exists():
            Path(self.folder, "fuse").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"square": np.array(self.value**2)}


@dataclass(frozen=True)
class Greedy:
    packages = ()

    def run(self):
        import torch

        torch.empty(2**60, dtype=torch.uint8)


@dataclass(frozen=True)
class Meeting:
    """Jobs 0 and 1 each finish only once the other has started."""

    packages = ()
    number: int
    folder: str

    def run(self):
        Path(self.folder, str(self.number)).touch()
        for _ in range(1200):
            if Path(self.folder, str(1 - self.number)).exists():
                return {"card": np.array(os.environ["CUDA_VISIBLE_DEVICES"])}
            time.sleep(0.05)
        raise TimeoutError


def five_squares(folder):
    results = Runner(Path(folder, "fits")).run([Square(n, folder, 3) for n in range(5)], "squares")
    return [int(result["square"]) for result in results]


if __name__ == "__main__":
    five_squares(sys.argv[1])
