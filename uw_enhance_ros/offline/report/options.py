"""Moved; `choices.py` still imports it from here."""

from uw_enhance_ros.offline.report_options import ReportOptions

__all__ = ["ReportOptions"]
