"""Scores for pictures, for live frames, and for an enhancer's fitness for inspection."""
