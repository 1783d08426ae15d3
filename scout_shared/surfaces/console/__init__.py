"""The console: one page with no build step, and the module that serves it."""
