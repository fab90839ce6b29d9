"""The classifiers that steerlib trains."""
