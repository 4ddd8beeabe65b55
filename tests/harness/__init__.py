"""What tests, benchmarks and the soak share: a database, the sandbox, and real processes."""
