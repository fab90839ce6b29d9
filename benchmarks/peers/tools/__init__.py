"""One module per peer. Its `create_tools(model, job)` does all setup, which is not timed."""
