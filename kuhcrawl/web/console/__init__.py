"""The editors' console at /admin. Its pages call the same functions as the commands, and log every change."""
