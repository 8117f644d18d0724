"""Records ExecuTorch's compiler, pass by pass, for the `dimscope` command to analyse."""

from dimscope._command import CommandError, Finding
from dimscope._session import Trace, capture

__all__ = ["CommandError", "Finding", "Trace", "capture"]
