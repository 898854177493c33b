from .auditing.run import audit as audit
from .comparing.run import compare as compare
from .errors import HeurlibError as HeurlibError
from .heuristics.records import Feature as Feature

__version__: str
