"""The benchmark. Every figure is taken beside a reference in the same run."""
