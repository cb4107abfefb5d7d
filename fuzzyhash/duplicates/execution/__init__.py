"""Where tasks run and where their results lie: in threads or on a cluster, in memory or on disk."""
