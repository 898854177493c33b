"""One file from the network: retried, shown as it arrives, and never left half written."""

import sys
import time
from pathlib import Path

import pooch
import requests
from tqdm import tqdm
from urllib3.exceptions import MaxRetryError

from heurlib.errors import DataUnavailableError

_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 4, 60
_SECONDS_BETWEEN_TRIES = (1, 4, 15)
_SECONDS_BEFORE_PROGRESS = 2


class _Progress(tqdm):  # type: ignore[misc]
    def __bool__(self) -> bool:
        """Pooch would take a bar that has no total for no bar."""
        return True

    def reset(self, total: float | None = None) -> None:
        """Pooch ends by resetting the bar and filling it at once, which would garble the rate."""
        self.n = self.last_print_n = 0


def _retries(error: requests.RequestException) -> int:
    """How many further tries a failure deserves."""
    if error.response is not None:
        status = error.response.status_code
        return len(_SECONDS_BETWEEN_TRIES) if status >= 500 or status in (408, 429) else 0
    # A host that was never reached most often means no network, which must be quick to learn.
    never_connected = error.args and isinstance(error.args[0], MaxRetryError)
    return 1 if never_connected else len(_SECONDS_BETWEEN_TRIES)


def _transfer(url: str, sha256: str | None, target: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    look = {"unit": "B", "unit_scale": True, "mininterval": 1, "delay": _SECONDS_BEFORE_PROGRESS}
    with _Progress(desc=f"  {target.name}", **look) as progress:
        timeout = (_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE)
        downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16, timeout=timeout)
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader)


def download(url: str, sha256: str | None, target: Path) -> None:
    """Fetch `url` unless `target` is a good copy. A bad or partial transfer leaves nothing."""
    tries = 0
    while True:
        try:
            return _transfer(url, sha256, target)
        except requests.RequestException as error:
            refused = isinstance(error, requests.HTTPError)
            cause = str(error) if refused else "the connection failed or broke off"
            if tries >= _retries(error):
                raise DataUnavailableError(f"Could not download {target.name}: {cause}") from error
        except OSError as error:
            raise DataUnavailableError(f"Could not save {target}: {error.strerror}") from error
        except ValueError as error:
            raise DataUnavailableError(
                f"The download of {target.name} has the wrong SHA-256"
            ) from error
        print(f"  {target.name}: {cause}; trying again", file=sys.stderr, flush=True)
        time.sleep(_SECONDS_BETWEEN_TRIES[tries])
        tries += 1
