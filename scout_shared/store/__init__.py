"""One small key-value protocol over SQLite and DynamoDB, and what is built on it."""
