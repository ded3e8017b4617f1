"""Whole texts for programs and assistants: a stored page as Markdown, and the MCP server."""
