"""The benchmark driver: runs the workloads natively, under goro and in Go, and reports the results."""
