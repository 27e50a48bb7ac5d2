"""The survey report: every frame's scores as CSV, and one page that sums them up."""
