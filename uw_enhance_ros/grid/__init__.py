"""The Correction that every model ends in: its limits, fitting one, and rendering it."""
