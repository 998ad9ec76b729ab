"""What every family stands on. Imports no family."""
