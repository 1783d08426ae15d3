"""`scout deploy`: creates or upgrades a stack from a checkout, through the SAM CLI. `command.py` has the steps."""
