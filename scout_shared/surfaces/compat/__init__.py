"""Routes that answer as other services do, so that their clients need only a new URL."""
