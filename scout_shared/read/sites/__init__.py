"""Fast paths: sites whose API gives a better reading than their pages do."""
