"""Footage sent through the real node, and shown before and after."""
