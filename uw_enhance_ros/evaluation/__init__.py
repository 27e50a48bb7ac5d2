"""Measuring an enhancer: fidelity, NIQE, and fitness for inspection."""
