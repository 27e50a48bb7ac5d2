"""The survey report: every frame as CSV, the track as GeoJSON, and one page that sums them up."""
