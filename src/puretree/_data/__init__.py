"""The only place that knows frames, dtypes and users' mistakes."""
