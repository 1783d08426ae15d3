"""Renders script-built pages in Chromium, here or in a Lambda function."""
