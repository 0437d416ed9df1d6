"""Look at a stream again and again, on a budget of false alarms."""

from skhomog.monitor._monitor import DriftMonitor
from skhomog.monitor._status import DriftStatus

__all__ = ["DriftMonitor", "DriftStatus"]
