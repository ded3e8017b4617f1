"""The web on loopback, which the tests share with the benchmarks."""

from benchmarks.webs.loopback import Hit, Reply, Site, Web, html, redirect

__all__ = ["Hit", "Reply", "Site", "Web", "html", "redirect"]
