"""The benchmark, the demo and the doctor: rigs that drive the product from outside."""
