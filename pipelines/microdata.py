"""Adds a page's structured data: JSON-LD and microdata items, hCards and postal addresses.

With this step off, extruct runs only for the few pages whose items give coordinates or an age.
"""

from kuhcrawl.extract.page import add_microdata
from kuhcrawl.visit import Visit


class MicrodataPipeline:
    def process_item(self, item: object) -> object:
        if isinstance(item, Visit) and item.page:
            add_microdata(item.page)
        return item
