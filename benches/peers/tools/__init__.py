"""The programs that are timed, each in a sandbox of its own."""
