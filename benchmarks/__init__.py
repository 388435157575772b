"""Quality and speed against the peers. Run ``python -m benchmarks --help`` in the checkout."""
