"""Scrapy's moving parts: scheduler, middlewares, base spider and progress."""
