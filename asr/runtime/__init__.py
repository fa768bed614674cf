"""Workers, the cluster, the cache, output folders, progress bars, digests and kernel compilation."""
